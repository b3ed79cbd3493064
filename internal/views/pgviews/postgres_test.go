package pgviews_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/fold"
	"github.com/satchel/satchel/internal/views/pgviews"
	"github.com/satchel/satchel/internal/views/query"
)

var tables = []query.Table{query.SeriesTable, query.EdgesTable, query.PagesTable, query.RunsTable}

func newCopy(t *testing.T) (pgviews.Store, copies.Copy) {
	t.Parallel()
	pool, schema := testenv.Postgres(t)
	store := pgviews.Store{Pool: pool, Schema: schema}
	require.NoError(t, copies.Registry{Store: store}.Register(t.Context(), "A-view"))
	c, err := copies.FindServing(t.Context(), store, "A-view")
	require.NoError(t, err)
	require.NoError(t, pgviews.Prepare(t.Context(), pool, store.Names(c), tables, time.Hour))
	return store, c
}

// fill writes that many rows to each table, all of which have expired.
func fill(t *testing.T, store pgviews.Store, c copies.Copy, count int) {
	var series, edges, pages []fold.Row
	var runs []query.AuditRun
	ended := time.Now().Add(-2 * time.Hour)
	for n := range count {
		key := fmt.Sprintf("%05d", n)
		series = append(series, fold.Row{Key: key, Ends: ended, Value: query.Activity{}})
		edges = append(edges, fold.Row{Key: key, Value: query.Transfer{From: key, To: fmt.Sprintf("%05d", n+1), Last: ended}})
		pages = append(pages, fold.Row{Key: key, Value: query.Page{Roster: "r", Top: query.Total(fmt.Sprint(n))}})
		runs = append(runs, query.AuditRun{Player: "p", Attributes: []string{"", "reason=" + key}, First: key, Last: key, Time: ended, Entries: []byte(key)})
	}
	ctx := t.Context()
	require.NoError(t, store.Advance(ctx, c, c.Progress, func(tx pgx.Tx) error {
		w := pgviews.Tables{Tx: tx, Names: store.Names(c)}
		for i, rows := range [][]fold.Row{series, edges, pages} {
			require.NoError(t, w.Put(ctx, tables[i], rows))
		}
		return w.InsertRuns(ctx, runs)
	}))
}

func TestViewsNameAReadOnlyPostgresAndLookForThePrimaryAgain(t *testing.T) {
	primary, c := newCopy(t)
	ctx := t.Context()
	for name, write := range map[string]func(pgviews.Store) error{
		"advance": func(s pgviews.Store) error { return s.Advance(ctx, c, c.Progress, func(pgx.Tx) error { return nil }) },
		"revise":  func(s pgviews.Store) error { return copies.Registry{Store: s}.Register(ctx, "another") },
		"expire":  func(s pgviews.Store) error { return pgviews.Expire(ctx, s.Pool, s.Names(c), tables, time.Hour) },
	} {
		config := primary.Pool.Config()
		config.MaxConns = 1
		pool, err := pgxpool.NewWithConfig(ctx, config)
		require.NoError(t, err)
		t.Cleanup(pool.Close)
		_, err = pool.Exec(ctx, "SET default_transaction_read_only = on")
		require.NoError(t, err)
		demoted := pgviews.Store{Pool: pool, Schema: primary.Schema}
		require.ErrorContains(t, write(demoted), "read-only standby", name)
		require.NoError(t, write(demoted), name)
	}
}

func TestPostgresReadsLittleOfALargeView(t *testing.T) {
	store, c := newCopy(t)
	fill(t, store, c, 5000)
	// check counts the rows that each query takes from tables, as opposed to indexes.
	check := func() {
		for name, read := range map[string]func(context.Context, query.Tables) error{
			"a span": func(ctx context.Context, tables query.Tables) (err error) {
				for _, err = range tables.Scan(ctx, query.SeriesTable, query.Span{Before: "9", Backward: true, Limit: 10}) {
				}
				return err
			},
			"a page of runs": func(ctx context.Context, tables query.Tables) error {
				for _, err := range tables.Runs(ctx, query.RunQuery{Player: "p", Attributes: []string{""}, Window: query.Window{Before: "04", Ceiling: "04"}}) {
					return err
				}
				return query.ErrNotFound
			},
			"leading pages": func(ctx context.Context, tables query.Tables) error {
				_, err := tables.LeadingPages(ctx, "r", 10)
				return err
			},
			"a walk": func(ctx context.Context, tables query.Tables) error {
				_, err := tables.Walk(ctx, query.TransferQuery{Account: "01000", Direction: query.In, Hops: 5, Limit: 10})
				return err
			},
		} {
			require.NoError(t, store.Read(t.Context(), c.View, func(ctx context.Context, tables query.Tables) error {
				fetched := func() (rows int) {
					require.NoError(t, tables.(pgviews.Tables).Tx.QueryRow(ctx, `SELECT sum(seq_tup_read + idx_tup_fetch)
						FROM pg_stat_xact_user_tables WHERE schemaname = $1`, store.Schema).Scan(&rows))
					return rows
				}
				before := fetched()
				require.NoError(t, read(ctx, tables))
				require.InDelta(t, 100, fetched()-before, 99, name)
				return nil
			}))
		}
	}
	check()
	for _, table := range tables {
		_, err := store.Pool.Exec(t.Context(), `ANALYZE `+store.Names(c).Table(table.Name))
		require.NoError(t, err)
	}
	check()

	require.NoError(t, store.Read(t.Context(), c.View, func(ctx context.Context, tables query.Tables) error {
		var found []string
		for run, err := range tables.Runs(ctx, query.RunQuery{Player: "p", Attributes: []string{"reason=00007"}, Window: query.Window{Before: "9", Ceiling: "9"}}) {
			require.NoError(t, err)
			found = append(found, run.Last)
		}
		require.Contains(t, found, "00007")
		require.Less(t, len(found), 200, "the signature passes over most runs")
		return nil
	}))
}

func TestPostgresExpiresMoreThanOneTransactionHolds(t *testing.T) {
	store, c := newCopy(t)
	fill(t, store, c, 10_001)
	require.NoError(t, pgviews.Expire(t.Context(), store.Pool, store.Names(c), tables, time.Hour))
	for _, table := range tables {
		var left int
		require.NoError(t, store.Pool.QueryRow(t.Context(), `SELECT count(*) FROM `+store.Names(c).Table(table.Name)).Scan(&left))
		require.Equal(t, table.Expires, left == 0, table.Name)
	}
}

func TestPostgresDropsACopyOnlyAfterABackupHasReadIt(t *testing.T) {
	ctx := t.Context()
	store, c := newCopy(t)
	c.State = copies.Retired
	require.NoError(t, store.Revise(ctx, c.View, func([]copies.Copy) ([]copies.Copy, error) { return []copies.Copy{c}, nil }))
	left := func() int {
		require.NoError(t, store.Drop(ctx, c))
		all, err := store.Copies(ctx, "")
		require.NoError(t, err)
		return len(all)
	}
	require.NoError(t, pgx.BeginFunc(ctx, store.Pool, func(backup pgx.Tx) error {
		_, err := backup.Exec(ctx, `LOCK TABLE `+store.Names(c).Table(query.RunsTable.Name)+` IN ACCESS SHARE MODE`)
		require.Equal(t, 1, left())
		return err
	}))
	testenv.Eventually(t, "the copy to go", func() bool { return left() == 0 })
}
