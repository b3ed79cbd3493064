package mongoviews

import (
	"context"
	"errors"
	"iter"
	"regexp"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/views/query"
)

// replyRuns is small because a run can be as large as an event.
const replyRuns = 32

// The first release indexes each of a run's attributes, and writes no signature.
const (
	byAttribute = "player_1_attributes_1_last_-1_first_1"
	unsigned    = "unsigned"
)

const codeNoSuchHint = 2

// indexRuns leaves a copy that the first release made with the index that it has. Building another
// would stop the view for as long as a rebuild takes.
func indexRuns(ctx context.Context, runs *mongo.Collection) error {
	if has, err := hasIndex(ctx, runs, byAttribute); has || err != nil {
		return err
	}
	_, err := runs.Indexes().CreateMany(ctx, []mongo.IndexModel{
		{
			Keys:    bson.D{{Key: "player", Value: 1}, {Key: "last", Value: -1}, {Key: "first", Value: 1}, {Key: "signature", Value: 1}},
			Options: options.Index().SetName("history"),
		},
		{Keys: bson.M{"player": 1}, Options: options.Index().SetName(unsigned).SetPartialFilterExpression(bson.M{"signature": nil})},
	})
	return err
}

// hasIndex does without the right to list indexes, which a projector need not have.
func hasIndex(ctx context.Context, collection *mongo.Collection, name string) (bool, error) {
	err := collection.FindOne(ctx, bson.D{}, options.FindOne().SetHint(name)).Err()
	switch {
	case hasCode(err, codeNoSuchHint):
		return false, nil
	case errors.Is(err, mongo.ErrNoDocuments): // a missing collection takes any hint
		names, err := collection.Database().ListCollectionNames(ctx, bson.M{"name": collection.Name()})
		return len(names) > 0, err
	}
	return err == nil, err
}

// signatureOf has a character for each bit, since an index can test a pattern but not bits.
func signatureOf(attributes []string) string {
	bits, characters := query.Signature(attributes), make([]byte, 0, 16)
	for bit := range byte(64) {
		if bits>>bit&1 != 0 {
			characters = append(characters, '0'+bit)
		}
	}
	return string(characters)
}

// including matches the signatures that have all of one's characters.
func including(signature string) bson.Regex {
	characters := strings.Split(signature, "")
	for i := range characters {
		characters[i] = regexp.QuoteMeta(characters[i])
	}
	return bson.Regex{Pattern: strings.Join(characters, ".*")}
}

func (t Tables) InsertRuns(ctx context.Context, runs []query.AuditRun) error {
	type signedRun struct {
		query.AuditRun `bson:",inline"`
		Signature      string `bson:"signature"`
	}
	signed := make([]signedRun, len(runs))
	for i, run := range runs {
		signed[i] = signedRun{run, signatureOf(run.Attributes)}
	}
	_, err := t(query.RunsTable.Name).InsertMany(ctx, signed)
	return err
}

// allSigned is false when in doubt, which only makes a search slower.
func (t Tables) allSigned(ctx context.Context, player string) bool {
	err := t(query.RunsTable.Name).FindOne(ctx, bson.M{"player": player, "signature": nil}, options.FindOne().SetHint(unsigned)).Err()
	return errors.Is(err, mongo.ErrNoDocuments)
}

func (t Tables) Runs(ctx context.Context, q query.RunQuery) iter.Seq2[query.AuditRun, error] {
	filter := bson.M{
		"player": q.Player, "attributes": q.Attributes[0],
		"last": bson.M{"$gte": q.From, "$lt": q.Ceiling}, "first": bson.M{"$lt": q.Before},
	}
	if len(q.Attributes) > 1 {
		// With $all, byAttribute would be sought by whichever attribute won for some earlier query.
		filter["$expr"] = bson.M{"$setIsSubset": bson.A{bson.M{"$literal": q.Attributes[1:]}, "$attributes"}}
	}
	if q.Filtered() && t.allSigned(ctx, q.Player) {
		filter["signature"] = including(signatureOf(q.Attributes))
	}
	opts := options.Find().SetSort(bson.M{"last": -1}).SetProjection(bson.M{"_id": 0, "last": 1, "entries": 1}).SetBatchSize(replyRuns)
	return func(yield func(query.AuditRun, error) bool) {
		for cursor, err := range t.find(ctx, query.RunsTable, filter, opts) {
			var run query.AuditRun
			if err == nil {
				err = cursor.Decode(&run)
			}
			if !yield(run, err) {
				return
			}
		}
	}
}
