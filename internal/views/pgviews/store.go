// Package pgviews keeps views, and the record of their copies, in a PostgreSQL schema. It leaves
// nothing in a session, so it works through PgBouncer in transaction mode.
package pgviews

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/query"
)

var (
	// A frozen writer loses its session, whether the server waits to hear from it or to send to it,
	// before a rival gives up on its lock. A commit that a crash loses takes its position with it, so
	// views need no setting of synchronous_commit.
	writing = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED;
		SET LOCAL idle_in_transaction_session_timeout = '10s'; SET LOCAL tcp_user_timeout = '10s'; SET LOCAL lock_timeout = '15s'`}
	// Every read follows an index, in its order. Statistics would say otherwise of a table that a
	// rebuild has just filled, or of a player with far more history than most.
	reading = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
		SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off`}
)

// transact runs a transaction that writes.
func transact(ctx context.Context, pool *pgxpool.Pool, write func(pgx.Tx) error) error {
	err := pgx.BeginTxFunc(ctx, pool, writing, write)
	const readOnly = "25006"
	if hasCode(err, readOnly) {
		pool.Reset() // the next connection may find the new primary
		return fmt.Errorf("%w: %w", store.ErrReadOnly, err)
	}
	return err
}

// Store implements copies.Store and query.Source.
type Store struct {
	Pool   *pgxpool.Pool
	Schema string
}

// Names quotes the names of a copy's tables, with their schema, and of its indexes, without.
type Names interface {
	Table(name string) string
	Index(name string) string
}

type names struct{ schema, prefix string }

func (n names) Table(name string) string { return pgx.Identifier{n.schema, n.prefix + name}.Sanitize() }
func (n names) Index(name string) string { return pgx.Identifier{n.prefix + name}.Sanitize() }

func (s Store) Names(c copies.Copy) Names { return names{s.Schema, c.ID + "."} }

func (s Store) records() string { return pgx.Identifier{s.Schema, "view_copies"}.Sanitize() }

// querier is a pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// lister reads the record in one way.
type lister struct {
	db           querier
	table, locks string
}

func (l lister) Copies(ctx context.Context, view string) ([]copies.Copy, error) {
	rows, _ := l.db.Query(ctx, `SELECT id, view, generation, state, retired_at, commit, topic, partitions::text FROM `+l.table+`
		WHERE $1 IN ('', view) ORDER BY id `+l.locks, view)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c copies.Copy, err error) {
		var retiredAt *time.Time
		var commit, partitions []byte
		if err := row.Scan(&c.ID, &c.View, &c.Generation, &c.State, &retiredAt, &commit, &c.Topic, &partitions); err != nil {
			return c, err
		}
		if retiredAt != nil {
			c.RetiredAt = *retiredAt
		}
		copy(c.Commit[:], commit)
		return c, json.Unmarshal(partitions, &c.Partitions)
	})
}

func (s Store) Copies(ctx context.Context, view string) ([]copies.Copy, error) {
	all, err := lister{db: s.Pool, table: s.records()}.Copies(ctx, view)
	if isMissing(err) {
		return nil, nil
	}
	return all, err
}

func hasCode(err error, code string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == code
}

// isMissing reports whether a table or its schema does not exist.
func isMissing(err error) bool {
	const noTable, noSchema = "42P01", "3F000"
	return hasCode(err, noTable) || hasCode(err, noSchema)
}

func (s Store) Revise(ctx context.Context, view string, decide func([]copies.Copy) ([]copies.Copy, error)) error {
	return transact(ctx, s.Pool, func(tx pgx.Tx) error {
		if err := s.lockSchema(ctx, tx); err != nil {
			return err
		}
		all, err := lister{tx, s.records(), "FOR UPDATE"}.Copies(ctx, view)
		if err != nil {
			return err
		}
		changed, err := decide(all)
		if err != nil {
			return err
		}
		for _, c := range changed {
			partitions, err := json.Marshal(c.Partitions)
			if err != nil {
				return err
			}
			_, err = tx.Exec(ctx, `INSERT INTO `+s.records()+` (id, view, generation, state, retired_at, commit, topic, partitions)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (id) DO UPDATE
				SET (state, retired_at, commit, topic, partitions) = (excluded.state, excluded.retired_at, excluded.commit, excluded.topic, excluded.partitions)`,
				c.ID, c.View, c.Generation, string(c.State), nullable(c.RetiredAt), c.Commit[:], c.Topic, string(partitions))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// lockSchema keeps out other transactions that add copies, and creates the record if there is none.
func (s Store) lockSchema(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, s.records()); err != nil {
		return err
	}
	// IF NOT EXISTS would need the privilege to create, even where there is nothing to do.
	var hasSchema, hasRecord bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1),
		EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'view_copies')`, s.Schema).Scan(&hasSchema, &hasRecord)
	if err != nil || hasRecord {
		return err
	}
	create := `CREATE TABLE ` + s.records() + ` (
		id text COLLATE "C" PRIMARY KEY, view text NOT NULL, generation integer NOT NULL, state text NOT NULL, retired_at timestamptz,
		commit bytea NOT NULL, topic text NOT NULL, partitions json STORAGE EXTERNAL NOT NULL) WITH (fillfactor = 30, toast_tuple_target = 8160)`
	if !hasSchema {
		create = `CREATE SCHEMA ` + pgx.Identifier{s.Schema}.Sanitize() + `; ` + create
	}
	_, err = tx.Exec(ctx, create)
	return err
}

// Advance runs write in a transaction that moves a copy from the progress read to next. It fails with
// copies.ErrMoved if the copy is no longer as it was read.
func (s Store) Advance(ctx context.Context, read copies.Copy, next copies.Progress, write func(pgx.Tx) error) error {
	partitions, err := json.Marshal(next.Partitions)
	if err != nil {
		return err
	}
	return transact(ctx, s.Pool, func(tx pgx.Tx) error {
		// This row's lock makes the transaction the copy's only writer.
		moved, err := tx.Exec(ctx, `UPDATE `+s.records()+` SET commit = $3, topic = $4, partitions = $5
			WHERE id = $1 AND commit = $2 AND state <> 'retired'`, read.ID, read.Commit[:], next.Commit[:], next.Topic, string(partitions))
		switch {
		case isMissing(err), err == nil && moved.RowsAffected() == 0:
			return copies.ErrMoved
		case err != nil:
			return err
		}
		return write(tx)
	})
}

func (s Store) Drop(ctx context.Context, retired copies.Copy) error {
	err := transact(ctx, s.Pool, func(tx pgx.Tx) error {
		gone, err := tx.Exec(ctx, `DELETE FROM `+s.records()+` WHERE id = $1 AND state = 'retired'`, retired.ID)
		if err != nil || gone.RowsAffected() == 0 {
			return err
		}
		var tables *string
		err = tx.QueryRow(ctx, `SELECT string_agg(format('%I.%I', schemaname, tablename), ', ') FROM pg_tables
			WHERE schemaname = $1 AND starts_with(tablename, $2)`, s.Schema, retired.ID+".").Scan(&tables)
		if err != nil || tables == nil {
			return err
		}
		// With no CASCADE, what someone has built on these tables is named in an error, and not lost.
		_, err = tx.Exec(ctx, `SET LOCAL lock_timeout = '100ms'; DROP TABLE `+*tables)
		return err
	})
	// A pg_dump holds every table for as long as it runs.
	const lockTimeout = "55P03"
	if hasCode(err, lockTimeout) {
		return nil
	}
	return err
}

func (s Store) Read(ctx context.Context, view string, read func(context.Context, query.Tables) error) error {
	err := pgx.BeginTxFunc(ctx, s.Pool, reading, func(tx pgx.Tx) error {
		serving, err := copies.FindServing(ctx, lister{db: tx, table: s.records()}, view)
		if err != nil {
			return err
		}
		return read(ctx, Tables{tx, s.Names(serving)})
	})
	if isMissing(err) {
		return fmt.Errorf("view %q: %w", view, copies.ErrNotBuilt)
	}
	return err
}

func nullable(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
