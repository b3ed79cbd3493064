package mongoviews

import (
	"context"
	"errors"
	"iter"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/views/query"
)

// replyRuns is small because a run can be as large as an event.
const replyRuns = 32

// signatureFields each hold a byte of a run's signature. An index cannot test bits, but it can be
// given the list of bytes that have them.
var signatureFields = [8]string{"s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7"}

// indexRuns leaves a copy that the first release made with the index that it has. Building another
// would stop the view for as long as a rebuild takes.
func indexRuns(ctx context.Context, runs *mongo.Collection) error {
	const byAttribute, badHint = "player_1_attributes_1_last_-1_first_1", 2
	// A projector need not have the right to list indexes.
	err := runs.FindOne(ctx, bson.D{}, options.FindOne().SetHint(byAttribute)).Err()
	if !errors.Is(err, mongo.ErrNoDocuments) && !hasCode(err, badHint) {
		return err
	}
	keys := bson.D{{Key: "player", Value: 1}, {Key: "last", Value: -1}, {Key: "first", Value: 1}}
	for _, field := range signatureFields {
		keys = append(keys, bson.E{Key: field, Value: 1})
	}
	_, err = runs.Indexes().CreateOne(ctx, mongo.IndexModel{Keys: keys, Options: options.Index().SetName("history")})
	return err
}

func (t Tables) InsertRuns(ctx context.Context, runs []query.AuditRun) error {
	type signedRun struct {
		query.AuditRun `bson:",inline"`
		Signature      map[string]byte `bson:",inline"`
	}
	signed := make([]signedRun, len(runs))
	for i, run := range runs {
		signed[i] = signedRun{run, signatureOf(run.Attributes)}
	}
	_, err := t(query.RunsTable.Name).InsertMany(ctx, signed)
	return err
}

func signatureOf(attributes []string) map[string]byte {
	bits, fields := query.Signature(attributes), make(map[string]byte, len(signatureFields))
	for i, field := range signatureFields {
		fields[field] = byte(bits >> (8 * i))
	}
	return fields
}

// bytesWith starts with null, which stands for a run that the first release wrote.
func bytesWith(bits byte) bson.A {
	values := bson.A{nil}
	for value := range 256 {
		if byte(value)&bits == bits {
			values = append(values, value)
		}
	}
	return values
}

func (t Tables) Runs(ctx context.Context, q query.RunQuery) iter.Seq2[query.AuditRun, error] {
	filter := bson.M{
		"player": q.Player, "attributes": q.Attributes[0],
		"last": bson.M{"$gte": q.From, "$lt": q.Ceiling}, "first": bson.M{"$lt": q.Before},
	}
	for field, bits := range signatureOf(q.Attributes) {
		if bits != 0 {
			filter[field] = bson.M{"$in": bytesWith(bits)}
		}
	}
	if len(q.Attributes) > 1 {
		// With $all, the first release's index would be sought by whichever attribute won for some earlier query.
		filter["$expr"] = bson.M{"$setIsSubset": bson.A{bson.M{"$literal": q.Attributes[1:]}, "$attributes"}}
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
