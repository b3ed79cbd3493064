package mongoviews

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/views/query"
)

var indexes = map[query.Kind][]bson.D{
	query.Edges:  {{{Key: "from", Value: 1}, {Key: "asset", Value: 1}}, {{Key: "to", Value: 1}, {Key: "asset", Value: 1}}},
	query.Tagged: {byTag},
	query.Pages:  {append(bson.D{{Key: "table", Value: 1}}, leadingFirst...)},
}

var byTag = bson.D{{Key: "tags", Value: 1}}

var leadingFirst = bson.D{{Key: "top", Value: -1}, {Key: "topPlayer", Value: 1}}

// endsField holds a row's Ends. Rows that lack it do not expire.
const endsField = "minuteEnd"

// Prepare creates the indexes of a view's tables. Rows expire after ttl, or never if it is zero.
func (t Tables) Prepare(ctx context.Context, tables []query.Table, ttl time.Duration) error {
	for _, table := range tables {
		collection := t(table.Name)
		for _, keys := range indexes[table.Kind] {
			if _, err := collection.Indexes().CreateOne(ctx, mongo.IndexModel{Keys: keys}); err != nil {
				return err
			}
		}
		field := endsField
		if table.Kind == query.Runs {
			field = "time"
			if err := indexRuns(ctx, collection); err != nil {
				return err
			}
		}
		if !table.Expires {
			continue
		}
		if err := expire(ctx, collection, field, ttl); err != nil {
			return err
		}
	}
	return nil
}

// expire makes documents expire a time after the date in a field, or never if the time is zero.
func expire(ctx context.Context, collection *mongo.Collection, field string, after time.Duration) error {
	const name = "expiry"
	const noCollection, noIndex, otherOptions = 26, 27, 85
	if after == 0 {
		err := collection.Indexes().DropOne(ctx, name)
		if hasCode(err, noCollection) || hasCode(err, noIndex) {
			return nil
		}
		return err
	}
	seconds := int32(after / time.Second)
	_, err := collection.Indexes().CreateOne(ctx, mongo.IndexModel{
		Keys: bson.M{field: 1}, Options: options.Index().SetName(name).SetSparse(true).SetExpireAfterSeconds(seconds),
	})
	if !hasCode(err, otherOptions) {
		return err
	}
	return collection.Database().RunCommand(ctx, bson.D{
		{Key: "collMod", Value: collection.Name()},
		{Key: "index", Value: bson.M{"name": name, "expireAfterSeconds": seconds}},
	}).Err()
}

func hasCode(err error, code int) bool {
	refusal, ok := errors.AsType[mongo.ServerError](err)
	return ok && refusal.HasErrorCode(code)
}
