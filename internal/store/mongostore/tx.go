package mongostore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

const abortTimeout = time.Second

type tx struct {
	store   *Store
	session *mongo.Session
}

// Begin implements store.Store.
func (s *Store) Begin(ctx context.Context) (store.Tx, error) {
	// An owner has heard from its partitions' shards, since nobody else writes them.
	if err := s.catchUp(ctx); err != nil {
		return nil, err
	}
	session, err := s.db.Client().StartSession()
	if err != nil {
		return nil, err
	}
	return &tx{s, session}, session.StartTransaction(options.Transaction().
		SetReadPreference(readpref.Primary()).
		SetReadConcern(readconcern.Snapshot()).
		SetWriteConcern(writeconcern.Majority()))
}

func (t *tx) within(ctx context.Context) context.Context {
	return mongo.NewSessionContext(ctx, t.session)
}

// Lock sets a field and removes it again: MongoDB locks a document only for a write that changes it.
// Everyone goes in one order, so two that want the same documents cannot both fail.
func (t *tx) Lock(ctx context.Context, keys []state.Key) error {
	keys = slices.SortedFunc(slices.Values(keys), func(a, b state.Key) int {
		// Vaults come first, as the likeliest to be held.
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.ID, b.ID))
	})
	writes := &bulk{database: t.store.db.Name()}
	for _, operator := range []string{"$set", "$unset"} {
		change := bsoncore.NewDocumentBuilder().StartDocument(operator).AppendBoolean("held", true).FinishDocument().Build()
		for _, key := range keys {
			writes.update(key.Kind.Collection(), bson.Raw(bsoncore.NewDocumentBuilder().AppendString("_id", key.ID).Build()), bson.Raw(change))
		}
	}
	ctx, cancel := context.WithTimeout(t.within(ctx), callTimeout)
	defer cancel()
	_, err := writes.run(ctx, t.store.db.Client())
	return classify(err)
}

func (t *tx) Answers(ctx context.Context, requests []store.Request) ([]store.Entry, error) {
	kept, err := t.store.layout(ctx)
	if err != nil {
		return nil, err
	}
	return t.store.findAnswers(t.within(ctx), requests, kept)
}

func (t *tx) Players(ctx context.Context, ids []string) ([]state.Owned, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return t.store.findPlayers(t.within(ctx), ids)
}

func (t *tx) Shared(ctx context.Context, needs state.Needs) (state.Found, error) {
	return t.store.findNeeds(t.within(ctx), needs)
}

// Abort runs even if ctx has ended, since an open transaction would block the next owner.
func (t *tx) Abort(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	t.session.EndSession(ctx)
}

// killSession ends a transaction whose commit never took effect, and leaves one that committed
// alone. The driver will not abort after a commit, so the locks would last the transaction's lifetime.
func (t *tx) killSession(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	// Failing that, MongoDB aborts it in time.
	_ = t.store.db.Client().Database("admin").RunCommand(ctx, equals("killSessions", []bson.Raw{t.session.ID()})).Err()
}

// writeAll sends writes to any collections in one round trip, and counts the documents that they
// matched or inserted.
func (t *tx) writeAll(ctx context.Context, writes []mongo.ClientBulkWrite) (int, error) {
	if len(writes) == 0 {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(t.within(ctx), callTimeout)
	defer cancel()
	result, err := t.store.db.Client().BulkWrite(ctx, writes)
	if err != nil {
		return 0, classify(err)
	}
	return int(result.MatchedCount + result.InsertedCount), nil
}

func (s *Store) write(collection string, model mongo.ClientWriteModel) mongo.ClientBulkWrite {
	return mongo.ClientBulkWrite{Database: s.db.Name(), Collection: collection, Model: model}
}
