package testenv

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// A query may examine twice what it returns or writes, and this many more.
const spareDocuments = 10

// CheckQueryPlans has MongoDB's profiler explain every query that reaches db during run, from any
// process. It fails on a collection scan, or on documents examined out of proportion.
func CheckQueryPlans(t testing.TB, db *mongo.Database, run func()) {
	t.Helper()
	for _, problem := range queryProblems(t, db, run) {
		t.Error(problem)
	}
}

func queryProblems(t testing.TB, db *mongo.Database, run func()) (problems []string) {
	t.Helper()
	ctx, profile := t.Context(), db.Collection("system.profile")
	require.NoError(t, profile.Drop(ctx))
	require.NoError(t, db.CreateCollection(ctx, profile.Name(), options.CreateCollection().SetCapped(true).SetSizeInBytes(512<<20)))
	require.NoError(t, db.RunCommand(ctx, bson.D{{Key: "profile", Value: 2}}).Err())
	run()
	require.NoError(t, db.RunCommand(ctx, bson.D{{Key: "profile", Value: 0}}).Err())

	cursor, err := profile.Find(ctx, bson.M{"planSummary": bson.M{"$exists": true}})
	require.NoError(t, err)
	var queries []struct {
		Collection string   `bson:"ns"`
		Plan       string   `bson:"planSummary"`
		Examined   int      `bson:"docsExamined"`
		Returned   int      `bson:"nreturned"`
		Matched    int      `bson:"nMatched"`
		Deleted    int      `bson:"ndeleted"`
		Command    bson.Raw `bson:"command"`
	}
	require.NoError(t, cursor.All(ctx, &queries))
	require.NotEmpty(t, queries, "the profiler saw no query")
	for _, q := range queries {
		if useful := q.Returned + q.Matched + q.Deleted; strings.Contains(q.Plan, "COLLSCAN") || q.Examined > 2*useful+spareDocuments {
			problems = append(problems, fmt.Sprintf("%s: %s examined %d documents for %d: %.600s", q.Collection, q.Plan, q.Examined, useful, q.Command))
		}
	}
	return problems
}
