package staffstore

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

type onPostgres struct {
	pool          *pgxpool.Pool
	schema, table string
}

// OnPostgres keeps the records in a schema of their own.
func OnPostgres(pool *pgxpool.Pool, schema string) Store {
	return onPostgres{pool, schema, pgx.Identifier{schema, "records"}.Sanitize()}
}

func (s onPostgres) Prepare(ctx context.Context) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, s.table); err != nil {
			return err
		}
		var exists bool
		if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)`, s.schema).Scan(&exists); err != nil {
			return err
		}
		layout := `CREATE TABLE IF NOT EXISTS ` + s.table + ` (
				id text PRIMARY KEY, version bigint NOT NULL, list text NOT NULL, expires_at timestamptz NOT NULL, body bytea NOT NULL);
			CREATE INDEX IF NOT EXISTS records_by_expiry ON ` + s.table + ` (expires_at);
			CREATE INDEX IF NOT EXISTS records_by_list ON ` + s.table + ` (list, expires_at)`
		// IF NOT EXISTS would need the right to create schemas, which the schema's owner may lack.
		if !exists {
			layout = `CREATE SCHEMA ` + pgx.Identifier{s.schema}.Sanitize() + `;` + layout
		}
		_, err := tx.Exec(ctx, layout)
		return err
	})
}

func (s onPostgres) Get(ctx context.Context, id string) (Record, error) {
	rows, _ := s.pool.Query(ctx, `SELECT * FROM `+s.table+` WHERE id = $1 AND expires_at > $2`, id, time.Now())
	record, err := pgx.CollectOneRow(rows, pgx.RowToStructByName[Record])
	if errors.Is(err, pgx.ErrNoRows) {
		return Record{ID: id}, nil
	}
	return record, err
}

func (s onPostgres) Put(ctx context.Context, r Record) error {
	write := `UPDATE ` + s.table + ` SET version = $2::bigint + 1, list = $3, expires_at = $4, body = $5 WHERE id = $1 AND version = $2`
	if r.Version == 0 {
		if _, err := s.pool.Exec(ctx, `DELETE FROM `+s.table+` WHERE expires_at <= $1`, time.Now()); err != nil {
			return err
		}
		write = `INSERT INTO ` + s.table + ` VALUES ($1, $2::bigint + 1, $3, $4, $5) ON CONFLICT DO NOTHING`
	}
	tag, err := s.pool.Exec(ctx, write, r.ID, r.Version, r.List, r.ExpiresAt, r.Body)
	if err == nil && tag.RowsAffected() == 0 {
		return ErrChanged
	}
	return err
}

func (s onPostgres) Delete(ctx context.Context, id string) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM `+s.table+` WHERE id = $1`, id)
	return err
}

func (s onPostgres) List(ctx context.Context, list string, limit int) ([]Record, error) {
	rows, _ := s.pool.Query(ctx, `SELECT * FROM `+s.table+` WHERE list = $1 AND expires_at > $2 ORDER BY expires_at DESC LIMIT $3`, list, time.Now(), limit)
	return pgx.CollectRows(rows, pgx.RowToStructByName[Record])
}
