package cluster

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/harness/traffic"
	"github.com/satchel/satchel/internal/recovery/replay"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/commands"
)

func TestTheGachaCatalogIsVerifiedReplayedAndCounted(t *testing.T) {
	t.Parallel()
	const path = "../../examples/gacha.catalog.yaml"
	gacha, _, err := catalog.Read(path)
	require.NoError(t, err)
	r := rig.New(t, 2)
	c, processor := newCluster(t, r.Env), r.Start(t, "processor", "--catalog", path)
	r.Start(t, "projector", "--views=sales")

	applied, bought := map[string]int{}, map[string]int64{}
	var springDraws int64
	require.NoError(t, traffic.Run(t.Context(), c.client, traffic.Options{Seed: 1, Catalog: gacha, Players: 20, Commands: 1500, OnAnswer: func(a traffic.Answer) {
		if a.Err != nil {
			return
		}
		applied[a.Command.Payload.CommandType()]++
		if purchase, ok := a.Command.Payload.(commands.ShopBuy); ok {
			if bought[purchase.OfferID] += purchase.Count; gacha.Offers[purchase.OfferID].Loot == "spring" {
				springDraws += purchase.Count
			}
		}
	}}))
	for _, kind := range []string{"shop.buy", "craft", "item.setProperties", "market.bid", "trade.accept"} {
		require.Positive(t, applied[kind], kind)
	}
	// The sweeper would go on making events.
	stop(t, processor)
	_, complaints, exit := r.CLI(t, "", "republish")
	require.Zero(t, exit, complaints)
	c.verify()

	copyName := r.StateName() + "_copy"
	t.Cleanup(func() { _ = r.Drop(context.Background(), copyName) })
	_, err = r.Replay(t.Context(), replay.Config{Store: r.StateIn(copyName), Copy: true})
	require.NoError(t, err)
	require.Equal(t, r.State(t), r.BackupOf(t, copyName).State())

	views, days := query.NewReader(r.Views()), query.Range{Resolution: query.Day}
	testenv.Eventually(t, "the sales view", func() bool { return views.CatchUp(t.Context(), r.Kafka, r.Namespace, query.SalesView) == nil })
	sales, _, err := views.Sales(t.Context(), query.SaleQuery{Range: days})
	require.NoError(t, err)
	counted := map[string]int64{}
	for _, sale := range sales {
		counted[sale.OfferID] += sale.Purchases.Int().Int64()
	}
	require.Equal(t, bought, counted)
	tallies, err := views.Draws(t.Context(), "spring", days)
	require.NoError(t, err)
	require.Len(t, tallies, 1)
	require.Equal(t, springDraws, tallies[0].Draws)
}
