// Package pgstore keeps Satchel's state and ledger in one schema of PostgreSQL 16 or later.
//
// It sets nothing on a session and names no statement, so it works through PgBouncer in
// transaction mode. In its SQL, NS stands for the schema.
package pgstore

import (
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/satchel/satchel/internal/store"
)

// Store implements store.Database.
type Store struct {
	pool    *pgxpool.Pool
	schema  string
	prefix  string
	metrics *Metrics
}

var _ store.Database = (*Store)(nil)

// New uses a schema, which Prepare makes. It does no I/O.
func New(pool *pgxpool.Pool, schema string, metrics *Metrics) *Store {
	return &Store{pool: pool, schema: schema, prefix: pgx.Identifier{schema}.Sanitize() + ".", metrics: metrics}
}

func (s *Store) qualify(sql string) string { return strings.ReplaceAll(sql, "NS.", s.prefix) }
