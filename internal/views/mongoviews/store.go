// Package mongoviews keeps views, and the record of their copies, in a MongoDB database.
package mongoviews

import (
	"context"
	"regexp"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/query"
)

// Store implements copies.Store and query.Source.
type Store struct{ DB *mongo.Database }

func (s Store) records() *mongo.Collection { return s.DB.Collection("viewCopies", withCodecs) }

// Tables returns a copy's collections.
func (s Store) Tables(c copies.Copy) Tables {
	return func(name string) *mongo.Collection { return s.DB.Collection(c.ID + "." + name) }
}

func (s Store) Copies(ctx context.Context, view string) (all []copies.Copy, err error) {
	prefix := ""
	if view != "" {
		prefix = view + "."
	}
	// A plain read could pass the old copy after a promotion and the new one before it.
	err = s.snapshot(ctx, func(ctx context.Context) error {
		// View names are ASCII, so DEL sorts after whatever follows the prefix.
		filter := bson.M{"_id": bson.M{"$gte": prefix, "$lt": prefix + "\x7f"}}
		cursor, err := s.records().Find(ctx, filter, options.Find().SetSort(bson.M{"_id": 1}))
		if err != nil {
			return err
		}
		return cursor.All(ctx, &all)
	})
	return all, err
}

func (s Store) Revise(ctx context.Context, view string, decide func([]copies.Copy) ([]copies.Copy, error)) error {
	return s.transact(ctx, func(ctx context.Context) error {
		all, err := s.Copies(ctx, view)
		if err != nil {
			return err
		}
		changed, err := decide(all)
		if err != nil {
			return err
		}
		for _, c := range changed {
			if _, err := s.records().ReplaceOne(ctx, bson.M{"_id": c.ID}, c, options.Replace().SetUpsert(true)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Advance runs write, perhaps more than once, in a transaction that moves a copy from the progress
// read to next. It fails with copies.ErrMoved if the copy is no longer as it was read.
func (s Store) Advance(ctx context.Context, read copies.Copy, next copies.Progress, write func(context.Context) error) error {
	return s.transact(ctx, func(ctx context.Context) error {
		// This write comes first, so that a rival loses before it has done any work.
		filter := bson.M{"_id": read.ID, "commit": read.Commit, "state": bson.M{"$ne": copies.Retired}}
		result, err := s.records().UpdateOne(ctx, filter, bson.M{"$set": next})
		if err != nil {
			return err
		}
		if result.MatchedCount == 0 {
			return copies.ErrMoved
		}
		return write(ctx)
	})
}

// Drop removes the copy's record last, so that an interrupted call is repeated.
func (s Store) Drop(ctx context.Context, retired copies.Copy) error {
	names, err := s.DB.ListCollectionNames(ctx, bson.M{"name": bson.Regex{Pattern: "^" + regexp.QuoteMeta(retired.ID+".")}})
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := s.DB.Collection(name).Drop(ctx); err != nil {
			return err
		}
	}
	_, err = s.records().DeleteOne(ctx, bson.M{"_id": retired.ID, "state": copies.Retired})
	return err
}

func (s Store) Read(ctx context.Context, view string, read func(context.Context, query.Tables) error) error {
	return s.snapshot(ctx, func(ctx context.Context) error {
		serving, err := copies.FindServing(ctx, s, view)
		if err != nil {
			return err
		}
		return read(ctx, s.Tables(serving))
	})
}

// transact runs body on one snapshot and commits it at majority, again if it meets a conflict.
func (s Store) transact(ctx context.Context, body func(context.Context) error) error {
	session, err := s.DB.Client().StartSession()
	if err != nil {
		return err
	}
	defer session.EndSession(ctx)
	_, err = session.WithTransaction(ctx, func(ctx context.Context) (any, error) { return nil, body(ctx) },
		options.Transaction().SetReadConcern(readconcern.Snapshot()).
			SetWriteConcern(writeconcern.Majority()).SetReadPreference(readpref.Primary()))
	return err
}

// snapshot makes all of read's queries see one moment: the caller's, if it is in a transaction or
// a snapshot already. Unlike a transaction, it has no commit to wait for.
func (s Store) snapshot(ctx context.Context, read func(context.Context) error) error {
	if mongo.SessionFromContext(ctx) != nil {
		return read(ctx)
	}
	return s.DB.Client().UseSessionWithOptions(ctx, options.Session().SetSnapshot(true), read)
}
