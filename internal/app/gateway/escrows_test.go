package gateway_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

const (
	mailRoute   = "/v1/players/{playerId}/mail"
	tradesRoute = "/v1/players/{playerId}/trades"
	ordersRoute = "/v1/players/{playerId}/orders"
)

type escrow struct {
	ID, Status, From, To string
	Price                int64
}

func escrowIDs(t *testing.T, r *rig, route string, pairs ...string) []string {
	t.Helper()
	return each(list[escrow](t, r, route, pairs...), func(e escrow) string { return e.ID })
}

func checkEscrows(t *testing.T, r *rig) {
	r.do(t, "giver", commands.Grant(gold(100)))
	send, offer := commands.MailSend{To: "taker", Goods: gold(1)}, commands.TradeOffer{To: "taker", Give: gold(1), Want: client.Items("1001", 1)}
	made := r.do(t, "giver", send, send, send, offer, offer, offer, offer).Created
	forEver := r.do(t, "taker", commands.MailGrant{Goods: gold(1)}).Created.Mail[0]
	r.do(t, "taker", commands.MailClaim{MailID: made.Mail[1]}, commands.TradeCancel{TradeID: made.Trades[0]})

	require.Equal(t, []string{made.Mail[0], made.Mail[2], forEver}, escrowIDs(t, r, mailRoute, "playerId", "taker"))
	require.ElementsMatch(t, []string{made.Mail[0], made.Mail[2]}, escrowIDs(t, r, mailRoute, "playerId", "giver", "role", "sender"))
	require.ElementsMatch(t, made.Trades[1:], escrowIDs(t, r, tradesRoute, "playerId", "taker"))
	require.ElementsMatch(t, made.Trades[1:], escrowIDs(t, r, tradesRoute, "playerId", "giver", "role", "sender"))
	require.Empty(t, escrowIDs(t, r, tradesRoute, "playerId", "giver"))
	require.Equal(t, escrow{made.Mail[1], "claimed", "giver", "taker", 0}, read[escrow](t, r, "/v1/mail/{mailId}", "mailId", made.Mail[1]))
	require.Equal(t, "cancelled", read[escrow](t, r, "/v1/trades/{tradeId}", "tradeId", made.Trades[0]).Status)

	// The sweeper cannot have closed anything by a time that has not come.
	late, err := r.env.State().OpenMail(t.Context(), store.Recipient, "taker", time.Now().AddDate(0, 0, 31), store.Paging{Limit: 9})
	require.NoError(t, err)
	require.Len(t, late.Items, 1)
	require.Equal(t, forEver, late.Items[0].ID)
}

func checkMarket(t *testing.T, r *rig) {
	const seller = "merchant"
	swords := r.do(t, seller, grantItems(sword(10, 0), sword(15, 2), sword(20, 0), sword(19, 1), sword(12, 0)), commands.Grant(client.Items("1002", 30))).Created.Instances
	ore := client.Items("1002", 5)
	listed := r.do(t, seller,
		commands.MarketList{Goods: gear(swords[0]), Currency: "gold", Price: 30},
		commands.MarketList{Goods: gear(swords[1]), Currency: "gold", Price: 20},
		commands.MarketList{Goods: gear(swords[2]), Currency: "gold", Price: 50, Auction: true},
		commands.MarketList{Goods: commands.Goods{Instances: swords[3:4], Items: ore.Items}, Currency: "gold", Price: 40},
		commands.MarketList{Goods: gear(swords[4]), Currency: "gold", Price: 1},
		commands.MarketList{Goods: ore, Currency: "gold", Price: 30},
		commands.MarketList{Goods: ore, Currency: "gold", Price: 30},
	).Created.Orders
	r.do(t, seller, commands.MarketCancel{OrderID: listed[4]})
	r.do(t, "rival", commands.Grant(gold(60)), commands.MarketBid{OrderID: listed[2], Amount: 60})

	prices := func(search ...string) []int64 {
		return each(list[escrow](t, r, "/v1/orders", search...), func(e escrow) int64 { return e.Price })
	}
	require.Equal(t, []int64{20, 30, 30, 30, 40, 50}, prices())
	require.Equal(t, []int64{20, 30, 40, 50}, prices("templateId", "3001"))
	require.Equal(t, []int64{30, 30, 30, 40}, prices("currency", "gold", "minPrice", "30", "maxPrice", "40"))
	require.Equal(t, []int64{20, 40, 50}, prices("stat", "attack", "minValue", "15"))
	require.Equal(t, []int64{20, 40}, prices("templateId", "3001", "stat", "attack", "minValue", "11", "maxValue", "19"))
	require.Equal(t, []int64{20, 40}, prices("minUpgradeLevel", "1"))
	require.Equal(t, []int64{50}, prices("auction", "true"))
	require.Equal(t, []int64{20, 30, 40}, prices("auction", "false", "templateId", "3001"))
	require.Equal(t, []int64{50}, prices("minPrice", "50", "maxPrice", "50"), "price is the opening bid")
	require.Equal(t, []int64{20, 30, 30, 30, 40}, prices("sort", "currentPrice", "minCurrentPrice", "0", "maxCurrentPrice", "59.5"))
	require.Equal(t, []int64{30, 30}, prices("sort", "unitPrice", "templateId", "1002", "maxUnitPrice", "6"))
	auction := list[client.Order](t, r, "/v1/orders", "minCurrentPrice", "60")[0]
	require.Equal(t, []float64{60, 60, 61}, []float64{float64(auction.CurrentPrice), auction.UnitPrice, float64(auction.MinBid)})
	r.refused(t, http.StatusUnprocessableEntity, "templateId", "/v1/orders", "sort", "unitPrice")
	r.refused(t, http.StatusUnprocessableEntity, "maxUnitPrice", "/v1/orders", "templateId", "1002", "maxUnitPrice", "NaN")
	require.Empty(t, prices("currency", "gem"))
	require.Empty(t, prices("stat", "attack", "maxValue", "0"))
	require.Empty(t, prices("stat", "criticalRate", "minValue", "1"), "a bound holds for the affix named")
	require.Empty(t, prices("templateId", "1002", "stat", "attack"), "a template and an affix hold for one lot")

	require.Len(t, escrowIDs(t, r, ordersRoute, "playerId", seller), 6)
	require.Equal(t, listed[2:3], escrowIDs(t, r, ordersRoute, "playerId", "rival", "role", "bidder"))
	require.Equal(t, "cancelled", read[escrow](t, r, "/v1/orders/{orderId}", "orderId", listed[4]).Status)

	r.refused(t, http.StatusUnprocessableEntity, "maxValue", "/v1/orders", "stat", "attack", "maxValue", "NaN")
	late, err := r.env.State().SearchMarket(t.Context(), store.MarketQuery{}, time.Now().AddDate(0, 0, 3), store.Paging{Limit: 9})
	require.NoError(t, err)
	require.Empty(t, late.Items)
}
