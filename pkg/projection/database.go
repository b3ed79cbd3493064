package projection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/mongoviews"
	"github.com/satchel/satchel/internal/views/pgviews"
)

// database calls those of a view's functions that are for it.
type database interface {
	copies.Store
	copies.Roll
	// check says what the view lacks, in words that follow its name.
	check(View) error
	prepare(context.Context, View, copies.Copy) error
	// commit applies a batch and stores its progress, or fails with copies.ErrMoved if the copy is no
	// longer as it was read.
	commit(ctx context.Context, view View, read copies.Copy, b batch) error
	tidy(context.Context, View, copies.Copy) error
}

func (c Config) database() database {
	if c.Postgres != nil {
		return onPostgres{pgviews.Store{Pool: c.Postgres, Schema: cmp.Or(c.Schema, c.Namespace+"_views")}}
	}
	return onMongo{mongoviews.Store{DB: c.Database}}
}

type onMongo struct{ mongoviews.Store }

func (onMongo) check(view View) error {
	if view.Apply == nil {
		return errors.New("has no Apply")
	}
	return nil
}

func (db onMongo) prepare(ctx context.Context, view View, c copies.Copy) error {
	if view.Prepare == nil {
		return nil
	}
	return view.Prepare(ctx, Copy{db.Store, c})
}

func (db onMongo) commit(ctx context.Context, view View, read copies.Copy, b batch) error {
	var applying time.Time
	return db.Advance(ctx, read, b.progress, func(ctx context.Context) error {
		if len(b.events) == 0 {
			return nil
		}
		// The driver repeats a transaction that outlived MongoDB's limit, which would only do so again.
		if !applying.IsZero() && time.Since(applying) > slowCommit {
			return fmt.Errorf("MongoDB aborted the transaction after %s", time.Since(applying).Round(time.Second))
		}
		applying = time.Now()
		return view.Apply(ctx, Copy{db.Store, read}, b.events)
	})
}

// tidy is left to TTL indexes.
func (onMongo) tidy(context.Context, View, copies.Copy) error { return nil }

type onPostgres struct{ pgviews.Store }

func (onPostgres) check(view View) error {
	switch {
	case view.Postgres.Apply == nil:
		return errors.New("has no Postgres.Apply")
	case len(view.Name) > maxPostgresName:
		return fmt.Errorf("has a name of over %d bytes, which PostgreSQL's names for its tables cannot hold", maxPostgresName)
	}
	return nil
}

func (db onPostgres) prepare(ctx context.Context, view View, c copies.Copy) error {
	if view.Postgres.Prepare == nil {
		return nil
	}
	return view.Postgres.Prepare(ctx, db.Pool, PostgresCopy{db.Names(c)})
}

func (db onPostgres) commit(ctx context.Context, view View, read copies.Copy, b batch) error {
	return db.Advance(ctx, read, b.progress, func(tx pgx.Tx) error {
		if len(b.events) == 0 {
			return nil
		}
		return view.Postgres.Apply(ctx, tx, PostgresCopy{db.Names(read)}, b.events)
	})
}

func (db onPostgres) tidy(ctx context.Context, view View, c copies.Copy) error {
	if view.Postgres.Tidy == nil {
		return nil
	}
	return view.Postgres.Tidy(ctx, db.Pool, PostgresCopy{db.Names(c)})
}
