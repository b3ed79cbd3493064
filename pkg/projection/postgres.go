package projection

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/pgviews"
	"github.com/satchel/satchel/pkg/events"
)

// PostgresView is how a [View] is kept in PostgreSQL. The view's name may then be up to 24 bytes.
type PostgresView struct {
	// Prepare, if set, creates tables and indexes, with IF NOT EXISTS. It runs before a runner's first
	// batch for each copy, and again only if it fails, as it may when two runners start together.
	Prepare func(ctx context.Context, pool *pgxpool.Pool, c PostgresCopy) error
	// Apply writes a batch to c, and is given events as [View.Apply] is. It must not end tx, which
	// also stores the view's position, nor leave it idle for 10 s. No other Apply is writing to c.
	Apply func(ctx context.Context, tx pgx.Tx, c PostgresCopy, batch []*events.Event) error
	// Tidy, if set, deletes what has expired. Every runner calls it after Prepare and then once a
	// minute, while Apply may be running.
	Tidy func(ctx context.Context, pool *pgxpool.Pool, c PostgresCopy) error
}

// maxPostgresName leaves a generation, and a table's name of 32 bytes, within PostgreSQL's 63.
const maxPostgresName = 24

// PostgresCopy is one generation of a view's tables. A rebuild fills a new one while the old serves.
type PostgresCopy struct{ names pgviews.Names }

// Table returns the copy's table of that name, quoted and with its schema, to put in SQL.
// The name may be up to 32 bytes.
func (c PostgresCopy) Table(name string) string { return c.names.Table(name) }

// Index is like Table, but without the schema, as CREATE INDEX wants it.
func (c PostgresCopy) Index(name string) string { return c.names.Index(name) }

// ServingPostgres is [Serving] for a view in a PostgreSQL schema.
func ServingPostgres(ctx context.Context, pool *pgxpool.Pool, schema, view string) (PostgresCopy, error) {
	store := pgviews.Store{Pool: pool, Schema: schema}
	stored, err := copies.FindServing(ctx, store, view)
	return PostgresCopy{store.Names(stored)}, err
}

// RebuildPostgres is [Rebuild] for a view in a PostgreSQL schema.
func RebuildPostgres(ctx context.Context, pool *pgxpool.Pool, schema, view string) error {
	_, err := copies.Registry{Store: pgviews.Store{Pool: pool, Schema: schema}}.Rebuild(ctx, view)
	return err
}
