package gateway_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
)

// TestPipeline runs its steps in order on one namespace. Each has players of its own, and the
// later ones read what the sale left behind.
func TestPipeline(t *testing.T) {
	t.Parallel()
	env := testenv.New(t, 2)
	env.Start(t, "processor")
	env.Start(t, "projector")
	r := startGateway(t, env, "--command-timeout=2m", "--query-timeout=2m")
	sold := sellASword(t, r)

	t.Run("views", func(t *testing.T) { checkViews(t, r, sold) })
	t.Run("exports", func(t *testing.T) { checkExports(t, r, sold) })
	t.Run("odd ids", func(t *testing.T) { checkOddIDs(t, r) })
	t.Run("console", func(t *testing.T) { checkConsole(t, r, sold) })
	t.Run("sales", func(t *testing.T) { checkSales(t, r) })
	t.Run("taking back", func(t *testing.T) { checkTakingBack(t, r) })
	t.Run("commands", func(t *testing.T) { checkCommands(t, r) })
	t.Run("bags", func(t *testing.T) { checkBags(t, r) })
	t.Run("snapshots", func(t *testing.T) { checkSnapshots(t, r) })
	t.Run("escrows", func(t *testing.T) { checkEscrows(t, r) })
	t.Run("market", func(t *testing.T) { checkMarket(t, r) })
	t.Run("guilds", func(t *testing.T) { checkGuilds(t, r) })
	t.Run("outlook", func(t *testing.T) { checkPlainOutlook(t, r) })
	t.Run("once keys", func(t *testing.T) { checkOnceKeys(t, r) })
	t.Run("the Go client", func(t *testing.T) { checkClient(t, r, sold) })
	t.Run("broadcasts and restrictions", func(t *testing.T) { checkBroadcastsAndRestrictions(t, r) })
	t.Run("catalog", func(t *testing.T) { checkCatalog(t, r) })
	t.Run("records", func(t *testing.T) { checkRecords(t, r, sold) })
	t.Run("dead letters", func(t *testing.T) { checkDeadLetters(t, r) })
	t.Run("bad queries", func(t *testing.T) { checkBadQueries(t, r) })
	t.Run("query plans", func(t *testing.T) { checkQueryPlans(t, r, sold) })
	t.Run("replaying", func(t *testing.T) { checkReplaying(t, r) })

	maps.DeleteFunc(r.routes, func(route, _ string) bool { return aboutStaff(route) }) // TestStaff tries those
	require.Equal(t, slices.Sorted(maps.Keys(r.routes)), slices.Sorted(maps.Keys(r.succeeded)), "every route is tried")
}
