package testenv

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
)

func TestWastefulMongoQueriesAreFound(t *testing.T) {
	db := Mongo(t)
	things := db.Collection("things")
	var documents []bson.M
	for i := range 100 {
		documents = append(documents, bson.M{"_id": i, "n": i})
	}
	_, err := things.InsertMany(t.Context(), documents)
	require.NoError(t, err)
	problemsOf := func(filter bson.M) []string {
		return queryProblems(t, db, func() { require.NoError(t, things.FindOne(t.Context(), filter).Err()) })
	}
	require.Empty(t, problemsOf(bson.M{"_id": 99}))
	require.Contains(t, problemsOf(bson.M{"n": 0})[0], "COLLSCAN")
	require.Contains(t, problemsOf(bson.M{"_id": bson.M{"$gte": 0}, "n": 99})[0], "examined 100 documents for 1")
}
