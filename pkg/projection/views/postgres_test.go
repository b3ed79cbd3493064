package views_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/projection"
	"github.com/satchel/satchel/pkg/projection/views"
)

func (d direct) largestRow() (size int) {
	rows, _ := d.env.Postgres.Query(d.t.Context(), `SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname = $1`, d.env.ViewsName())
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(d.t, err)
	for _, table := range tables {
		var largest int
		require.NoError(d.t, d.env.Postgres.QueryRow(d.t.Context(), `SELECT coalesce(max(pg_column_size(t.*)), 0) FROM `+table+` AS t`).Scan(&largest))
		size = max(size, largest)
	}
	return size
}

func TestPostgresExpiresOnlyOldHistoryAndMinutes(t *testing.T) {
	t.Parallel()
	const gold = "currency:gold"
	ctx, d, s := t.Context(), newDirect(t, views.Audit(0), views.Economy(0)), newScript(2*time.Hour)
	s.now = time.Now().Add(-6 * time.Hour).Truncate(time.Millisecond)
	for range 3 {
		s.grant("p1", gold, 1)
	}
	d.apply(s.events)
	for _, step := range []struct {
		ttl  time.Duration
		left int
	}{{0, 3}, {3 * time.Hour, 2}, {0, 2}, {time.Hour, 1}} {
		for _, view := range []projection.View{views.Audit(step.ttl), views.Economy(step.ttl)} {
			d.prepare(view)
			require.NoError(t, view.Postgres.Tidy(ctx, d.env.Postgres, d.postgresCopy(view.Name)))
		}
		history, err := d.Recent(ctx, "p1")
		require.NoError(t, err)
		require.Len(t, history, step.left)
		for resolution, want := range map[query.Resolution]int{query.Minute: step.left, query.Hour: 3} {
			supply, err := d.Supply(ctx, gold, query.Range{Resolution: resolution, From: s.events[0].Time, To: s.now.Add(1)})
			require.NoError(t, err)
			require.Len(t, supply.Points, want)
			require.EqualValues(t, "3", supply.Points[want-1].Supply)
		}
		var indexes int
		require.NoError(t, d.env.Postgres.QueryRow(ctx,
			`SELECT count(*) FROM pg_indexes WHERE schemaname = $1 AND indexname LIKE '%.expiry'`, d.env.ViewsName()).Scan(&indexes))
		require.Equal(t, step.ttl > 0, indexes == 2)
	}
}

func TestThePostgresProjectorExpiresHistoryByItself(t *testing.T) {
	t.Parallel()
	env, s := testenv.New(t, 1), newScript(2*time.Hour)
	s.now = time.Now().Add(-4 * time.Hour).Truncate(time.Millisecond)
	for range 2 {
		s.grant("p1", "currency:gold", 1)
	}
	d := newDirectIn(t, env, views.Audit(0))
	d.apply(s.events)
	env.Start(t, "projector", "--views=audit", "--audit-ttl=1h")
	testenv.Eventually(t, "only the newer entry to be left", func() bool {
		history, err := d.Recent(t.Context(), "p1")
		require.NoError(t, err)
		return len(history) == 1 && history[0].Position == 2
	})
}
