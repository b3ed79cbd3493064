package projection_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

func TestTheOldCopyServesUntilARebuildHasCaughtUp(t *testing.T) {
	f := newFixture(t)
	rebuild := func() error {
		if f.Postgres != nil {
			return projection.RebuildPostgres(t.Context(), f.Postgres, f.ViewsName(), "a")
		}
		return projection.Rebuild(t.Context(), f.ViewsDB(), "a")
	}
	require.ErrorIs(t, rebuild(), projection.ErrNotBuilt)
	firstServes := func() bool {
		serving, err := copies.FindServing(t.Context(), f.Views(), "a")
		require.NoError(t, err)
		return serving.Generation == 1
	}
	rebuilding := newGate()
	view := tally("a", func(ctx context.Context, table string, _ []*events.Event) error {
		if table == "a.1.tally" {
			return nil
		}
		return rebuilding.pass(ctx)
	})
	f.publish(0, upTo(3)...)
	runner := f.start(view, tally("a-1", nil))
	f.expect("a", 0, 3)

	for range 2 {
		require.NoError(t, rebuild())
	}
	rebuilding.awaitArrival(t)
	f.publish(0, 4)
	f.expect("a", 0, 4)
	f.expect("a-1", 0, 4)
	testenv.Eventually(t, "the rebuild's lag", func() bool { return runner.metric("satchel_view_rebuild_lag_events", "a") == 4 })
	require.True(t, firstServes())

	// The rebuild's first batch ends at 3, which is not enough to replace a copy at 4.
	close(rebuilding.opened)
	testenv.Eventually(t, "the new copy to serve", func() bool {
		require.Equal(t, upTo(4), f.tallied("a", 0))
		return !firstServes()
	})
	f.publish(0, 5)
	f.expect("a", 0, 5)

	require.Contains(t, f.tables(), "a.1.tally")
	f.alter("a", 1, func(c *copies.Copy) { c.RetiredAt = time.Now().Add(-time.Hour) })
	testenv.Eventually(t, "the old copy to be dropped", func() bool { return !slices.Contains(f.tables(), "a.1.tally") })
	require.ElementsMatch(t, []string{"a.2.tally", "a-1.1.tally"}, f.tables())
}

// tables lists all but the records of copies and runners.
func (f fixture) tables() (names []string) {
	var err error
	if f.Postgres != nil {
		rows, _ := f.Postgres.Query(f.t.Context(), `SELECT tablename FROM pg_tables WHERE schemaname = $1 AND tablename NOT IN ('view_copies', 'view_runners')`, f.ViewsName())
		names, err = pgx.CollectRows(rows, pgx.RowTo[string])
	} else {
		names, err = f.ViewsDB().ListCollectionNames(f.t.Context(), bson.M{"name": bson.M{"$nin": bson.A{"viewCopies", "viewRunners"}}})
	}
	require.NoError(f.t, err)
	return names
}
