package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func TestAUUIDIsReversedOnceInEitherCase(t *testing.T) {
	const id = "0F8FAD5B-D9CB-469F-A165-70867728950E"
	g := newGame(t)
	g.sendRecord([]byte(`{"requestId":"` + id + `","playerId":"p1","type":"grant","payload":{"currencies":{"gold":5}}}`))
	require.Equal(t, id, g.must("p1", commands.AdminReverse{RequestID: strings.ToLower(id)}).Data.Steps[0].RequestID)
	require.ErrorIs(t, g.send("p1", commands.AdminReverse{RequestID: id}).Data.Error, events.AlreadyUsed)
}

func TestACompletedTradePointsToClawback(t *testing.T) {
	g := newGame(t)
	g.must("p2", commands.Grant(gold(5)))
	trade := g.must("p1", commands.TradeOffer{To: "p2", Want: gold(5)}).Data.Created.Trades[0]
	rejection := g.send("p2", commands.AdminReverse{RequestID: g.must("p2", commands.TradeAccept{TradeID: trade}).Data.RequestID}).Data.Error
	require.ErrorIs(t, rejection, events.NotAllowed)
	require.Contains(t, rejection.Message, "clawback")
}

func TestAPurchaseOfFormatOneIsRefundedAndFreesItsLimit(t *testing.T) {
	three := commands.ShopBuy{OfferID: "starter", Count: 3}
	for name, c := range map[string]struct {
		purchase commands.Payload
		counted  int64
	}{"alone": {three, 1}, "in a batch": {repeated(three, 1), 3}} {
		t.Run(name, func(t *testing.T) {
			g := newGame(t)
			g.patch("limitPerPlayer: 1", "limitPerPlayer: 5")
			g.must("p1", commands.Grant{Currencies: map[string]int64{"gem": 400}})
			g.must("p1", commands.ShopBuy{OfferID: "starter", Count: 1})
			old := g.must("p1", c.purchase)
			old.Data.SchemaVersion, old.Data.Steps = 1, nil
			var err error
			g.encoded[len(g.encoded)-1], err = state.Encode(old)
			require.NoError(t, err)

			g.must("p1", commands.AdminReverse{RequestID: old.Data.RequestID})
			require.EqualValues(t, 300, g.player("p1").Profile().Currencies["gem"])
			require.Equal(t, c.counted, g.player("p1").Counter("offer:starter"))
			g.audit()
		})
	}
}

func TestAPlayerOwesOnlySoManyAssets(t *testing.T) {
	g := newGame(t)
	owe := func(from, to int) commands.Payload {
		revoke := commands.AdminRevoke{Shortfall: commands.ShortfallDebt}
		for n := from; n < to; n++ {
			g.catalog.Items[fmt.Sprint("t", n)] = &catalog.Item{MaxStack: 1}
			revoke.Goods.Items = append(revoke.Goods.Items, commands.Item{TemplateID: fmt.Sprint("t", n), Quantity: 1})
		}
		return revoke
	}
	g.must("p1", owe(0, 200))
	requireLimit(t, g.send("p1", owe(199, 201)))
	g.must("p1", commands.Grant(items("t0", 1)))
	g.must("p1", owe(199, 201))
}

// Room in the event is kept for the loot alone, and not for the debts that it pays.
func TestLootThatPaysDebtsIsNeverRejectedAfterItsRoll(t *testing.T) {
	g := newGame(t)
	g.addTable("helms", 1, []commands.Goods{items("3002", 1), items("3002", 2)})
	g.must("p1", commands.PlayerUpdate{BagSlots: new(2000)})
	for range 4 {
		grant := g.must("p1", commands.Grant(items("3002", 200)))
		g.must("p1", commands.Consume{Instances: grant.Data.Created.Instances})
	}
	for _, request := range []string{"r1", "r3", "r5", "r7"} {
		g.must("p1", commands.AdminReverse{RequestID: request, Shortfall: commands.ShortfallDebt})
	}
	applied := map[bool]bool{}
	for _, count := range []int64{10, 500, 600, 700, 1000} {
		roll := commands.LootRoll{LootID: "helms", Count: count}
		first := g.try("p1", roll, "a").Event.Data.Status
		require.Equal(t, first, g.try("p1", roll, "b").Event.Data.Status)
		applied[first == events.Applied] = true
	}
	require.Len(t, applied, 2, "the counts no longer span the limit")
}
