// Package mongostore keeps Satchel's state and ledger in MongoDB 8.0 or later.
package mongostore

import (
	"context"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"github.com/satchel/satchel/internal/store"
)

// callTimeout ends a call to a server that has stopped answering. It outlasts the time that
// MongoDB takes to abort a frozen owner's transaction, which a takeover waits for.
const callTimeout = 20 * time.Second

// Store implements store.Store on one database.
type Store struct {
	db *mongo.Database
	// schemaChecked spares every Prepare but the first from listing collections and indexes.
	schemaChecked atomic.Bool
}

var _ store.Store = (*Store)(nil)

// New uses db with the concerns that Satchel's promises need, whatever its client was given.
func New(db *mongo.Database) *Store {
	return &Store{db: db.Client().Database(db.Name(), options.Database().
		SetReadPreference(readpref.Primary()).
		SetReadConcern(readconcern.Majority()).
		SetWriteConcern(writeconcern.Majority()).
		SetRegistry(registry).
		SetBSONOptions(&options.BSONOptions{UseJSONStructTags: true}))}
}

// findAll returns every match, as T.
func findAll[T any](ctx context.Context, collection *mongo.Collection, filter bson.D, opts ...options.Lister[options.FindOptions]) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// The default first batch of 101 documents would cost a second round trip.
	opts = append(opts, options.Find().SetBatchSize(100_000))
	cursor, err := collection.Find(ctx, filter, opts...)
	if err != nil {
		return nil, classify(err)
	}
	defer func() { _ = cursor.Close(ctx) }()
	var found []T
	for cursor.Next(ctx) {
		if err := store.Spend(ctx, len(cursor.Current)); err != nil {
			return nil, err
		}
		var document T
		if err := cursor.Decode(&document); err != nil {
			return nil, classify(err)
		}
		found = append(found, document)
	}
	return found, classify(cursor.Err())
}

func equals[T any](field string, value T) bson.D { return bson.D{{Key: field, Value: value}} }

func oneOf[T any](field string, values []T) bson.D { return equals(field, equals("$in", values)) }

// ascending is a sort order or an index key.
func ascending(fields ...string) bson.D {
	key := make(bson.D, len(fields))
	for i, field := range fields {
		key[i] = bson.E{Key: field, Value: 1}
	}
	return key
}
