// Package views holds the views that Satchel's projector builds. Their collections are private:
// read them through the gateway.
package views

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

func refOf(e *events.Event) query.EventRef {
	return query.EventRef{
		Time: e.Time, Partition: e.Data.Partition, Position: e.Data.Position, Type: e.Type, Command: e.Data.Command,
		PlayerID: e.Subject, RequestID: e.Data.RequestID, Reason: e.Data.Reason, Actor: e.Data.Actor,
	}
}

// effectsOf decodes as much of an event's state.Effects as T has fields for.
func effectsOf[T any](e *events.Event) (T, error) {
	var replay struct {
		Effects T `json:"effects"`
	}
	if err := json.Unmarshal(e.Data.Replay, &replay); err != nil {
		return replay.Effects, fmt.Errorf("event at partition %d, position %d: %w", e.Data.Partition, e.Data.Position, err)
	}
	return replay.Effects, nil
}

// takesFrom reports whether an event moves anything out of an account of a kind, such as "mail:".
func takesFrom(e *events.Event, kind string) bool {
	return slices.ContainsFunc(e.Data.Postings, func(p events.Posting) bool { return strings.HasPrefix(p.From, kind) })
}

// total is a sum of amounts, which can pass 2^63.
type total struct{ n big.Int }

func (t *total) add(amount int64) { t.n.Add(&t.n, big.NewInt(amount)) }

func (t *total) addTotal(other *total) { t.n.Add(&t.n, &other.n) }

// decimal is exact for any sum of fewer than 10^18 amounts.
func (t *total) decimal() bson.Decimal128 {
	decimal, _ := bson.ParseDecimal128FromBigInt(&t.n, 0)
	return decimal
}

// at returns a map's value for a key, which it adds if need be.
func at[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}

func upsert(id string, update bson.M) mongo.WriteModel {
	return mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": id}).SetUpdate(update).SetUpsert(true)
}

func write(ctx context.Context, collection *mongo.Collection, writes []mongo.WriteModel) error {
	if len(writes) == 0 {
		return nil
	}
	_, err := collection.BulkWrite(ctx, writes)
	return err
}

func insert[T any](ctx context.Context, collection *mongo.Collection, documents []T) error {
	if len(documents) == 0 {
		return nil
	}
	_, err := collection.InsertMany(ctx, documents)
	return err
}

func index(ctx context.Context, collection *mongo.Collection, keys bson.D) error {
	_, err := collection.Indexes().CreateOne(ctx, mongo.IndexModel{Keys: keys})
	return err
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
	if after < time.Second || after > MaxTTL {
		return fmt.Errorf("a TTL of %s is not from a second to %s", after, MaxTTL)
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

// MaxTTL is the longest time to live, within MongoDB's limit of 2^31 seconds.
const MaxTTL = 50 * 365 * 24 * time.Hour

func hasCode(err error, code int) bool {
	refusal, ok := errors.AsType[mongo.ServerError](err)
	return ok && refusal.HasErrorCode(code)
}
