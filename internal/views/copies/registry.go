package copies

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
)

var (
	// ErrNotBuilt means that no projector has ever run a view.
	ErrNotBuilt = errors.New("no projector has built it yet")
	// ErrMoved means that a copy was advanced, retired or removed since it was read.
	ErrMoved = errors.New("the view's position was changed by another writer")
)

// Registry is the record of copies in one database.
type Registry struct{ DB *mongo.Database }

func (r Registry) copies() *mongo.Collection { return r.DB.Collection("viewCopies") }

// All returns every copy of every view, grouped by view.
func (r Registry) All(ctx context.Context) ([]Copy, error) { return r.withPrefix(ctx, "") }

// Of returns a view's copies.
func (r Registry) Of(ctx context.Context, view string) ([]Copy, error) {
	return r.withPrefix(ctx, view+".")
}

func (r Registry) withPrefix(ctx context.Context, prefix string) (copies []Copy, err error) {
	// View names are ASCII, so DEL sorts after whatever follows the prefix.
	filter := bson.M{"_id": bson.M{"$gte": prefix, "$lt": prefix + "\x7f"}}
	cursor, err := r.copies().Find(ctx, filter, options.Find().SetSort(bson.M{"_id": 1}))
	if err != nil {
		return nil, err
	}
	err = cursor.All(ctx, &copies)
	return copies, err
}

// Get returns a copy as it now stands. It fails with ErrMoved if the copy is retired or gone.
func (r Registry) Get(ctx context.Context, id string) (found Copy, err error) {
	err = r.copies().FindOne(ctx, bson.M{"_id": id}).Decode(&found)
	if errors.Is(err, mongo.ErrNoDocuments) || found.State == Retired {
		return Copy{}, ErrMoved
	}
	return found, err
}

// Serving returns the copy that readers use, or ErrNotBuilt.
func (r Registry) Serving(ctx context.Context, view string) (Copy, error) {
	// A plain read could pass the old copy after a promotion and the new one before it.
	var serving Copy
	err := r.Snapshot(ctx, func(ctx context.Context) error {
		copies, err := r.Of(ctx, view)
		if err != nil {
			return err
		}
		serving, err = servingAmong(view, copies)
		return err
	})
	return serving, err
}

func servingAmong(view string, copies []Copy) (Copy, error) {
	for _, c := range copies {
		if c.State == Serving {
			return c, nil
		}
	}
	return Copy{}, fmt.Errorf("view %q: %w", view, ErrNotBuilt)
}

// Register gives a view that has no copy its first, which serves from the start.
func (r Registry) Register(ctx context.Context, view string) error {
	_, err := r.copies().InsertOne(ctx, newCopy(view, 1, Serving))
	if mongo.IsDuplicateKeyError(err) {
		return nil
	}
	return err
}

// Rebuild asks for a new copy of a view and returns it, or the one that is already being built.
func (r Registry) Rebuild(ctx context.Context, view string) (building Copy, err error) {
	err = r.Transact(ctx, func(ctx context.Context) error {
		copies, err := r.Of(ctx, view)
		if err != nil {
			return err
		}
		for _, building = range copies {
			if building.State == Building {
				return nil
			}
		}
		serving, err := servingAmong(view, copies)
		if err != nil {
			return err
		}
		building = newCopy(view, serving.Generation+1, Building)
		_, err = r.copies().InsertOne(ctx, building)
		return err
	})
	return building, err
}

// Advance runs write in a transaction that moves a copy from the progress read to next.
// It fails with ErrMoved if the copy is no longer as it was read.
func (r Registry) Advance(ctx context.Context, read Copy, next Progress, write func(context.Context) error) error {
	return r.Transact(ctx, func(ctx context.Context) error {
		// This write comes first, so that a rival loses before it has done any work.
		filter := bson.M{"_id": read.ID, "commit": read.Commit, "state": bson.M{"$ne": Retired}}
		result, err := r.copies().UpdateOne(ctx, filter, bson.M{"$set": next})
		if err != nil {
			return err
		}
		if result.MatchedCount == 0 {
			return ErrMoved
		}
		return write(ctx)
	})
}

// Promote makes a building copy the serving one if it has applied all that the serving one has,
// so that readers never go back in time. It reports whether the copy now serves.
func (r Registry) Promote(ctx context.Context, id string) (serves bool, err error) {
	err = r.Transact(ctx, func(ctx context.Context) error {
		building, err := r.Get(ctx, id)
		if serves = building.State == Serving; err != nil || serves {
			return err
		}
		old, err := r.Serving(ctx, building.View)
		if err != nil || !building.Covers(old.Progress) {
			return err
		}
		if _, err := r.copies().UpdateByID(ctx, old.ID, bson.M{"$set": bson.M{"state": Retired, "retiredAt": time.Now()}}); err != nil {
			return err
		}
		serves = true
		_, err = r.copies().UpdateByID(ctx, id, bson.M{"$set": bson.M{"state": Serving}})
		return err
	})
	return serves && err == nil, err
}

// Drop removes a retired copy. Its record goes last, so an interrupted call can be repeated.
func (r Registry) Drop(ctx context.Context, retired Copy) error {
	names, err := r.DB.ListCollectionNames(ctx, bson.M{"name": bson.Regex{Pattern: "^" + regexp.QuoteMeta(retired.ID+".")}})
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := r.DB.Collection(name).Drop(ctx); err != nil {
			return err
		}
	}
	_, err = r.copies().DeleteOne(ctx, bson.M{"_id": retired.ID, "state": Retired})
	return err
}

// Transact runs body on one snapshot and commits it at majority, again if it meets a conflict.
func (r Registry) Transact(ctx context.Context, body func(context.Context) error) error {
	session, err := r.DB.Client().StartSession()
	if err != nil {
		return err
	}
	defer session.EndSession(ctx)
	_, err = session.WithTransaction(ctx, func(ctx context.Context) (any, error) { return nil, body(ctx) },
		options.Transaction().SetReadConcern(readconcern.Snapshot()).
			SetWriteConcern(writeconcern.Majority()).SetReadPreference(readpref.Primary()))
	return err
}

// Snapshot makes all of read's queries see one moment: the caller's, if it is in a transaction or
// a snapshot already. Unlike a transaction, it has no commit to wait for.
func (r Registry) Snapshot(ctx context.Context, read func(context.Context) error) error {
	if mongo.SessionFromContext(ctx) != nil {
		return read(ctx)
	}
	return r.DB.Client().UseSessionWithOptions(ctx, options.Session().SetSnapshot(true), read)
}
