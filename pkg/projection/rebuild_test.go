package projection_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

func TestTheOldCopyServesUntilARebuildHasCaughtUp(t *testing.T) {
	f := newFixture(t)
	require.ErrorIs(t, projection.Rebuild(t.Context(), f.ViewsDB(), "a"), projection.ErrNotBuilt)
	isFirst := func(c projection.Copy) bool { return strings.HasPrefix(c.Collection("tally").Name(), "a.1.") }
	firstServes := func() bool {
		serving, err := projection.Serving(t.Context(), f.ViewsDB(), "a")
		require.NoError(t, err)
		return isFirst(serving)
	}
	rebuilding := newGate()
	view := tally("a", func(ctx context.Context, c projection.Copy, _ []*events.Event) error {
		if isFirst(c) {
			return nil
		}
		return rebuilding.pass(ctx)
	})
	f.publish(0, upTo(3)...)
	runner := f.start(view, tally("a-1", nil))
	f.expect("a", 0, 3)

	for range 2 {
		require.NoError(t, projection.Rebuild(t.Context(), f.ViewsDB(), "a"))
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

	collections := func() []string {
		names, err := f.ViewsDB().ListCollectionNames(t.Context(), bson.M{})
		require.NoError(t, err)
		return names
	}
	require.Contains(t, collections(), "a.1.tally")
	_, err := f.ViewsDB().Collection("viewCopies").UpdateByID(t.Context(), "a.1", bson.M{"$set": bson.M{"retiredAt": time.Now().Add(-time.Hour)}})
	require.NoError(t, err)
	testenv.Eventually(t, "the old copy to be dropped", func() bool { return !slices.Contains(collections(), "a.1.tally") })
	require.ElementsMatch(t, []string{"viewCopies", "a.2.tally", "a-1.1.tally"}, collections())
}
