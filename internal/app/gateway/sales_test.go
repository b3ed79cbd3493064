package gateway_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

const salesRoute, drawsRoute = "/v1/economy/sales", "/v1/economy/draws"

func checkSales(t *testing.T, r *rig) {
	tap, reads := newTap(t, r)
	// One batch has one time, so midnight cannot part its purchases.
	drawn := r.do(t, "shopper",
		commands.Grant{Currencies: map[string]int64{"gold": 500, "gem": 100}}, commands.ShopBuy{OfferID: "potion", Count: 2},
		commands.ShopBuy{OfferID: "starter", Count: 1}, commands.ShopSell(client.Items("1001", 1)), commands.ShopBuy{OfferID: "potion", Count: 3},
		commands.LootRoll{LootID: "chest", Count: 19}, commands.ItemUse{TemplateID: "2001", Count: 1},
	).Draws
	r.settle(t)

	sales, err := reads.Sales("", client.Period{}).Page(t.Context(), client.Paging{})
	tap.whole(sales, err)
	require.Len(t, sales.Items, 2)
	day := sales.Items[0].Start.Truncate(24 * time.Hour)
	require.Equal(t, []client.Sale{
		{Start: day, OfferID: "potion", Purchases: "5", Buyers: 1, Spent: []client.Spending{{Asset: "currency:gold", Amount: json.Number("150")}}},
		{Start: day, OfferID: "starter", Purchases: "1", Buyers: 1, Spent: []client.Spending{{Asset: "currency:gem", Amount: json.Number("100")}}},
	}, sales.Items)
	require.Len(t, list[query.Sale](t, r, salesRoute, "offerId", "starter", "resolution", "minute"), 1)
	require.Contains(t, string(r.call(t, salesRoute+".csv", readToken, "").body), ",potion,5,1,currency:gold,150,,\r\n")

	reports, err := reads.Draws(t.Context(), "chest", client.Period{Resolution: "hour", From: day, To: day.Add(48 * time.Hour)})
	tap.whole(client.Page[client.DrawReport]{Items: reports}, err)
	require.Len(t, reports, 1)
	require.EqualValues(t, 40, reports[0].Draws)
	require.Equal(t, []float64{0.7, 0.28, 0.02, 0.02}, each(reports[0].Prizes, func(p client.PrizeCount) float64 { return p.Odds.Base }))
	rare := reports[0].Prizes[3]
	require.Equal(t, client.Items("3002", 1), rare.Odds.Gives)
	require.InDelta(t, 0.03608, rare.Odds.WithPity, 1e-5, "0.02 / (1 - 0.98^40)")
	require.Positive(t, rare.Wins, "pity makes it certain")
	for _, prize := range reports[0].Prizes {
		var wins int64
		for _, draw := range drawn {
			if draw.Table == prize.Table && draw.Entry == prize.Entry {
				wins++
			}
		}
		require.Equal(t, wins, prize.Wins)
		require.InDelta(t, float64(wins)/40, prize.Rate, 1e-12)
	}
	require.Empty(t, read[page[struct{}]](t, r, drawsRoute, "lootId", "unknown").Items)
	require.Contains(t, string(r.call(t, drawsRoute+".csv", readToken, "", "lootId", "chest").body), ",40,rare,0,")
	r.refused(t, http.StatusUnprocessableEntity, "lootId", drawsRoute)
}
