package clawback_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/liveops/clawback"
	"github.com/satchel/satchel/pkg/commands"
)

// newTown has eve, who exploits, and ann and bob, who do not. Each has 1,000 gold.
func newTown(t *testing.T) *game {
	g := newGame(t, 3)
	for _, player := range []string{"eve", "ann", "bob"} {
		g.grant(player, stuff{"gold": 1000})
	}
	return g
}

func (g *game) cheapSword() string { return g.buy("eve", "cheapSword", 1).Created.Instances[0] }

func (g *game) instance(id string) *state.Instance {
	document, _ := g.world.Document(state.Key{Kind: state.KindInstance, ID: id})
	return document.(*state.Instance)
}

// asAtFirst is the town as it began, apart from some changes.
func asAtFirst(changes estates) estates {
	all := estates{"eve": {"gold": 1000}, "ann": {"gold": 1000}, "bob": {"gold": 1000}}
	for owner, s := range changes {
		for key, n := range s {
			all.add(owner, key, n)
		}
	}
	return all
}

func TestIncidents(t *testing.T) {
	// Each story returns how the town should differ from its beginning once the incident is undone.
	for title, story := range map[string]func(g *game) estates{
		"a chain of resales is undone with its fees and upkeep": func(g *game) estates {
			sword := g.cheapSword()
			g.sell("eve", "ann", stuff{sword: 1}, 500)
			g.sell("ann", "bob", stuff{sword: 1}, 600)
			g.claim("ann")
			g.buy("bob", "ore", 8)
			g.must("bob", commands.ItemUpgrade{InstanceID: sword})
			g.must("bob", commands.ItemUpgrade{InstanceID: sword})
			g.must("bob", commands.ItemEquip{InstanceID: sword})
			g.must("bob", commands.ItemWear{InstanceID: sword, Amount: 5})
			g.must("bob", commands.ItemRepair{InstanceID: sword})
			g.must("bob", commands.ItemLock{InstanceID: sword, Locked: true})
			return estates{"bob": {"gold": -16, "ore": 8}}
		},
		"clean goods leave first": func(g *game) estates {
			g.grant("eve", stuff{"potion": 10})
			g.buy("eve", "cheapPotion", 10)
			g.mail("eve", "ann", stuff{"potion": 4})
			g.sell("eve", "bob", stuff{"potion": 8}, 400)
			// Two of the eight were tainted, so a quarter of the sale is undone.
			return estates{"ann": {"potion": 4}, "bob": {"potion": 6, "gold": -300}, "eve": {"gold": 285}}
		},
		"proceeds that are used up become a debt": func(g *game) estates {
			g.sell("eve", "ann", stuff{g.cheapSword(): 1}, 1000)
			g.claim("eve")
			g.must("eve", commands.Consume(stuff{"gold": 1939}.goods()))
			return estates{"eve": {"gold": -1939}}
		},
		"what a mule uses up is the exploiter's debt": func(g *game) estates {
			g.buy("eve", "cheapPotion", 5)
			g.mail("eve", "ann", stuff{"potion": 5})
			g.claim("ann")
			g.must("ann", commands.ItemUse{TemplateID: "potion", Count: 3})
			return estates{"eve": {"potion": -3}}
		},
		"what a buyer uses up is forgiven": func(g *game) estates {
			g.buy("eve", "cheapPotion", 5)
			g.sell("eve", "ann", stuff{"potion": 5}, 100)
			g.must("ann", commands.ItemUse{TemplateID: "potion", Count: 3})
			require.Equal(g.t, []clawback.Line{{Verb: clawback.Charge, Account: "player:ann", Amount: 3, Asset: "item:potion", Player: "ann"}}, g.plan(cheap()).Forgiven)
			return nil
		},
		"a seller who was paid in tainted gold gets the very sword back": func(g *game) estates {
			g.buy("eve", "cheapPotion", 1000)
			g.must("eve", commands.ShopSell(stuff{"potion": 1000}.goods()))
			sword := g.grant("ann", stuff{"sword": 1}).Created.Instances[0]
			affixes := g.instance(sword).Affixes
			g.must("eve", commands.TradeAccept{TradeID: g.must("ann", commands.TradeOffer{To: "eve", Give: stuff{sword: 1}.goods(), Want: stuff{"gold": 9000}.goods()}).Created.Trades[0]})
			g.must("eve", commands.ItemEquip{InstanceID: sword})
			g.t.Cleanup(func() {
				require.Equal(g.t, affixes, g.instance(sword).Affixes)
				require.False(g.t, g.instance(sword).Bound)
			})
			return estates{"ann": {sword: 1}}
		},
		"one craft of three is undone, and its clean ingredients return": func(g *game) estates {
			g.buy("eve", "cheapOre", 1)
			g.grant("ann", stuff{"ore": 27})
			g.mail("eve", "ann", stuff{"ore": 3})
			g.claim("ann")
			swords := g.must("ann", commands.Craft{RecipeID: "sword", Count: 3}).Created.Instances
			return estates{"ann": {"gold": -100, "ore": 7, swords[1]: 1, swords[2]: 1}}
		},
		"a vault launders nothing, and its members keep their own": func(g *game) estates {
			g.found("g", "ann", "eve", "bob")
			g.grant("ann", stuff{"ore": 30})
			g.must("ann", commands.GuildDeposit{GuildID: "g", Goods: stuff{"ore": 30}.goods()})
			g.buy("eve", "cheapOre", 2)
			g.must("eve", commands.GuildDeposit{GuildID: "g", Goods: stuff{"ore": 20}.goods()})
			g.must("ann", commands.GuildWithdraw{GuildID: "g", Goods: stuff{"ore": 5}.goods()})
			g.must("bob", commands.GuildWithdraw{GuildID: "g", Goods: stuff{"ore": 15}.goods()})
			return estates{"ann": {"ore": 5}, "guild:g": {"ore": 25}}
		},
		"overflow is followed through a partial claim": func(g *game) estates {
			g.must("eve", commands.PlayerUpdate{BagSlots: new(2)})
			g.buy("eve", "cheapChest", 10)
			g.grant("eve", stuff{"potion": 1})
			g.must("eve", commands.ItemUse{TemplateID: "chest", Count: 9})
			g.grant("ann", stuff{"potion": 1})
			g.buy("eve", "cheapPotion", 50)
			g.mail("eve", "ann", stuff{"potion": 51})
			g.must("ann", commands.PlayerUpdate{BagSlots: new(1)})
			g.grant("ann", stuff{"potion": 88})
			g.claim("ann")
			return estates{"ann": {"potion": 90}}
		},
		"a duplicate's goods are followed, and what accrued is not": func(g *game) estates {
			g.grant("ann", stuff{"badge": 1})
			g.buy("eve", "cheapBadge", 1)
			g.mail("eve", "ann", stuff{"badge": 1})
			g.claim("ann")
			return estates{"ann": {"badge": 1}}
		},
		"an open auction of tainted goods closes, and so does one with a tainted bid": func(g *game) estates {
			g.must("ann", commands.MarketBid{OrderID: g.list("eve", stuff{g.cheapSword(): 1}, 100, true), Amount: 300})
			g.must("eve", commands.ShopSell(stuff{g.cheapSword(): 1}.goods()))
			g.grant("bob", stuff{"ore": 3})
			g.must("eve", commands.MarketBid{OrderID: g.list("bob", stuff{"ore": 3}, 100, true), Amount: 1050})
			return estates{"bob": {"ore": 3}}
		},
		"a tainted bid is taken from an auction that also sells gold": func(g *game) estates {
			g.must("eve", commands.ShopSell(stuff{g.cheapSword(): 1}.goods()))
			g.grant("bob", stuff{"ore": 3})
			g.must("eve", commands.MarketBid{OrderID: g.list("bob", stuff{"ore": 3, "gold": 40}, 100, true), Amount: 1069})
			return estates{"bob": {"ore": 3}}
		},
		"a sale to a friend for one coin does not clear the exploiter": func(g *game) estates {
			g.buy("eve", "cheapPotion", 500)
			g.sell("eve", "ann", stuff{"potion": 500}, 1)
			g.must("ann", commands.ShopSell(stuff{"potion": 500}.goods()))
			g.mail("ann", "eve", stuff{"gold": 5999})
			g.claim("eve")
			g.must("eve", commands.Consume(stuff{"gold": 6498}.goods()))
			return estates{"ann": {"gold": -999}, "eve": {"gold": 999 - 6498}}
		},
		"tainted gold that improved a sword which goes back is charged": func(g *game) estates {
			g.buy("eve", "cheapPotion", 1000)
			g.must("eve", commands.ShopSell(stuff{"potion": 1000}.goods()))
			sword := g.grant("ann", stuff{"sword": 1}).Created.Instances[0]
			g.sell("ann", "eve", stuff{sword: 1}, 100)
			g.must("eve", commands.ItemWear{InstanceID: sword, Amount: 100})
			g.must("eve", commands.ItemRepair{InstanceID: sword})
			return estates{"ann": {sword: 1}, "eve": {"gold": -20}}
		},
		"what staff have reversed or revoked is not undone again": func(g *game) estates {
			g.grant("eve", stuff{"potion": 7})
			g.must("eve", commands.AdminReverse{RequestID: g.buy("eve", "cheapPotion", 10).RequestID})
			g.buy("eve", "cheapPotion", 5)
			g.must("eve", commands.AdminRevoke{Goods: stuff{"potion": 5}.goods()})
			return estates{"eve": {"potion": 7}}
		},
		"a player who has left is given nothing": func(g *game) estates {
			g.buy("eve", "cheapPotion", 5)
			g.sell("eve", "ann", stuff{"potion": 5}, 100)
			g.must("ann", commands.PlayerClose{})
			return estates{"ann": {"gold": -1000}}
		},
		"a line too large for one command is cut up": func(g *game) estates {
			g.must("eve", commands.PlayerUpdate{BagSlots: new(5000)})
			g.grant("eve", stuff{"gold": 30_000})
			g.buy("eve", "cheapChest", 15_000)
			g.buy("eve", "cheapChest", 15_000)
			return estates{"eve": {"gold": 30_000}}
		},
	} {
		t.Run(title, func(t *testing.T) {
			g := newTown(t)
			want := asAtFirst(story(g))
			g.undo(cheap())
			require.Equal(t, want, g.estates())
		})
	}
}

func TestSelectorsCombine(t *testing.T) {
	for _, active := range []format.Format{format.One, format.Two} {
		g := newTown(t)
		g.format, g.now = active, g.now.Add(time.Hour)
		began := g.now
		g.sendCommand(commands.Command{PlayerID: "eve", Reason: "quest:1", Payload: commands.Grant(stuff{"chest": 2}.goods())})
		g.must("eve", commands.Batch{Commands: []commands.Payload{
			commands.ShopBuy{OfferID: "potion", Count: 1}, commands.ShopBuy{OfferID: "cheapPotion", Count: 10}, commands.ItemUse{TemplateID: "chest", Count: 1},
		}})
		g.must("ann", commands.LootRoll{LootID: "chest", Count: 1})
		g.now = began.Add(time.Hour)
		g.buy("ann", "cheapPotion", 2)
		g.send("bob", commands.ShopBuy{OfferID: "cheapPotion", Count: 9999})
		named := int64(active - format.One)
		for _, c := range []struct {
			clawback.Selection
			selected int64
		}{
			{clawback.Selection{Offers: []string{"cheapPotion"}}, 2},
			{clawback.Selection{Offers: []string{"cheapPotion", "potion"}, Players: []string{"eve"}}, 2},
			{clawback.Selection{Offers: []string{"cheapPotion"}, To: began.Add(time.Hour)}, 1},
			{clawback.Selection{Offers: []string{"cheapPotion"}, From: began.Add(time.Minute)}, 1},
			{clawback.Selection{Loot: []string{"chest"}}, 1 + named},
			{clawback.Selection{Reasons: []string{"quest:1"}}, 1},
			{clawback.Selection{Catalogs: []string{g.catalog.Hash}, From: began}, 6},
			{clawback.Selection{Catalogs: []string{"another"}}, 0},
			{clawback.Selection{Players: []string{"bob"}, From: began}, 0},
		} {
			summary := g.plan(c.Selection).Summary
			require.Equal(t, c.selected, summary.Selected, "format %d: %s", active, c.Selection)
			require.Equal(t, int64(len(c.Loot))*(1-named), summary.UnnamedLoot)
		}
	}
}

func TestASelectionMustNameSomething(t *testing.T) {
	now := time.Now()
	for want, selection := range map[string]clawback.Selection{
		"nothing is selected": {}, "is empty": {Offers: []string{""}}, "must be before": {From: now, To: now},
	} {
		_, err := clawback.Make(t.Context(), nil, selection, nil)
		require.ErrorContains(t, err, want)
	}
}

func TestPlanningReadsNoEarlierHistory(t *testing.T) {
	g := newTown(t)
	for range 1000 {
		g.grant("eve", stuff{"potion": 1})
	}
	g.now = g.now.Add(time.Hour)
	selection := cheap()
	selection.From = g.now
	g.buy("eve", "cheapPotion", 5)
	g.mail("eve", "ann", stuff{"potion": 1000})
	// The balances that planning reads are later than the events.
	g.beforeRead = func() { g.must("eve", commands.Consume(stuff{"potion": 5}.goods())) }
	var text bytes.Buffer
	plan, err := clawback.Make(t.Context(), g, selection, nil)
	require.NoError(t, err)
	require.NoError(t, plan.Write(&text))
	require.Contains(t, text.String(), "\n# eve, whose commands were selected\ntake   player:eve 5 item:potion\ngive   player:eve 5 currency:gold\n")
	require.Equal(t, []clawback.Total{{Asset: "currency:gold", Give: 5}, {Asset: "item:potion", Take: 5}}, plan.Totals())
	require.Less(t, g.entriesRead, 30)
}

func TestLaterPlansKnowWhichRunsWereTheirs(t *testing.T) {
	g := newTown(t)
	g.buy("eve", "cheapPotion", 5)
	g.sell("eve", "bob", stuff{"potion": 5}, 100)
	g.buy("ann", "cheapPotion", 7)
	g.sell("eve", "bob", stuff{g.cheapSword(): 1}, 300)
	g.undo(clawback.Selection{Offers: []string{"cheapPotion"}, Players: []string{"eve"}})
	g.undo(clawback.Selection{Offers: []string{"cheapSword"}})
	g.undo(clawback.Selection{Offers: []string{"cheapPotion"}})
	require.Equal(t, asAtFirst(nil), g.estates())
	require.Empty(t, g.plan(cheap()).Lines)
	require.Empty(t, g.plan(clawback.Selection{Offers: []string{"cheapPotion"}, Players: []string{"ann"}}).Lines)
}

func TestANestedTableIsSelectedAndAMistypedOneIsNamed(t *testing.T) {
	g := newGame(t, 1, "\nloot:\n", "\nloot:\n  crate: {entries: [{weight: 1, loot: chest}]}\n")
	g.must("eve", commands.LootRoll{LootID: "crate", Count: 2})
	require.Empty(t, g.plan(clawback.Selection{Loot: []string{"crate", "chest"}}).Summary.Unmatched)
	plan := g.undo(clawback.Selection{Loot: []string{"chets", "chest"}, Players: []string{"eve", "Eve"}})
	require.Equal(t, []string{"chets", "Eve"}, plan.Summary.Unmatched)
	require.Empty(t, g.estates())
}
