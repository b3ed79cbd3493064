package rules_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func batchOf(steps ...commands.Payload) commands.Batch { return commands.Batch{Commands: steps} }

// fate returns the error that a command gets under every one of some secrets, and how many
// different events they gave.
func (g *game) fate(playerID string, payload commands.Payload, secrets int) (*events.Error, int) {
	g.t.Helper()
	var first *events.Error
	distinct := map[string]bool{}
	for secret := range secrets {
		decision := g.try(playerID, payload, fmt.Sprint(secret))
		if secret == 0 {
			first = decision.Event.Data.Error
		}
		require.Equal(g.t, first, decision.Event.Data.Error, "secret %d changed the fate of %+v", secret, payload)
		distinct[string(decision.Encoded)] = true
	}
	return first, len(distinct)
}

func TestAcceptanceNeverDependsOnARoll(t *testing.T) {
	for seed := range *seeds {
		c := &crowd{game: newGame(t), rng: rand.New(rand.NewPCG(seed, 2)), recent: map[state.Kind][]string{}}
		c.patch("slots: 200", "slots: 6")
		c.patch("cap: 1000000000000", "cap: 900")
		c.patch("weight: 2,", "weight: 40,")
		c.patch("chance: 1}", "chance: 0.5, onFailure: "+oneOf(c, "destroy", "downgrade")+"}")
		c.patch("onFailure: keep", "onFailure: downgrade")
		lucky := 0
		for range 500 {
			p := oneOf(c, crowdPlayers...)
			c.observe(c.send(p, commands.Grant(c.fresh())))
			upgrade := commands.ItemUpgrade{InstanceID: c.instance(p)}
			batch := batchOf(oneOf[commands.Payload](c, upgrade, upgrade, commands.LootRoll{LootID: "chest", Count: 2}))
			for range 1 + c.rng.IntN(2) {
				batch.Commands = append(batch.Commands, oneOf[commands.Payload](c, c.payload(p), c.payload(p), upgrade,
					commands.Consume(c.held(p)), commands.ShopBuy{OfferID: "potion", Count: 1}, commands.ItemMove{From: 1 + c.rng.IntN(5)}))
			}
			if _, distinct := c.fate(p, batch, 6); distinct > 1 {
				lucky++
			}
			before := c.player(p).Owned()
			c.checkStep(before, c.send(p, batch))
		}
		require.Greater(t, lucky, 40)
		c.audit()
		c.checkReplay()
	}
}

// The limits in bytes and slots are met only by large commands, so these look for each edge and try both sides of it.
func TestAcceptanceAtALimitNeverDependsOnARoll(t *testing.T) {
	player := longID(1)
	table := func(g *game, gives ...commands.Goods) { g.addTable("t", 1, gives) }
	roll := func(n int) commands.Payload { return commands.LootRoll{LootID: "t", Count: int64(n)} }
	for name, prepare := range map[string]func(*game) func(int) commands.Payload{
		"instances": func(g *game) func(int) commands.Payload {
			g.catalog.Items[longID(0)] = g.catalog.Items["3001"]
			table(g, items(longID(0), 1), items(longID(0), 1))
			return roll
		},
		"stacks": func(g *game) func(int) commands.Payload {
			for n := range 1500 {
				g.catalog.Items[longID(n)].Bound = true
			}
			var gives []commands.Goods
			for n := range 150 {
				goods := longItems(10*n, 10)
				goods.Items[0].Quantity = 300
				gives = append(gives, goods)
			}
			table(g, gives...)
			return roll
		},
		"amounts": func(g *game) func(int) commands.Payload {
			table(g, gold(commands.MaxAmount/100), gold(1))
			return roll
		},
		"affixes in an order": func(g *game) func(int) commands.Payload {
			gear := g.catalog.Items["3001"].Equipment
			for n := range 30 {
				gear.Affixes = append(gear.Affixes, catalog.AffixRange{Stat: fmt.Sprint(n), Min: -0.5 * float64(n%2), Max: 2000})
			}
			return func(n int) commands.Payload {
				grant := commands.Grant(items("3001", int64(min(n, 200))))
				listed := commands.Goods{Instances: g.try(player, grant, "").Event.Data.Created.Instances}
				return batchOf(grant, commands.MarketList{Goods: listed, Currency: "gold", Price: 1})
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := hoard(t)
			command := prepare(g)
			largest := sort.Search(1000, func(n int) bool { return g.try(player, command(n+1), "").Event.Data.Error != nil })
			require.Greater(t, largest, 10)
			refusal, distinct := g.fate(player, command(largest), 4)
			require.Nil(t, refusal)
			require.Greater(t, distinct, 1)
			refusal, _ = g.fate(player, command(largest+1), 4)
			require.ErrorIs(t, refusal, events.LimitReached)
			g.must(player, command(largest))
			g.audit()
		})
	}
}

func TestRolledGoodsPastTheSlotLimitAreMailed(t *testing.T) {
	g := newGame(t)
	g.patch("slots: 200", "slots: 5000")
	g.patch("quantity: 5}", "quantity: 99000}")
	e := g.must("p1", commands.LootRoll{LootID: "chest", Count: 20})
	require.Len(t, e.Data.Replay.Effects.Slots, 2000)
	require.Len(t, e.Data.Created.Mail, 1)
	g.audit()
}

func TestManyChestsOpenHoweverMuchEquipmentTheyHold(t *testing.T) {
	g := newGame(t)
	g.useCatalog(`
equipmentSlots: [weapon]
items: {chest: {maxStack: 999, use: {loot: chest}}, jewel: {maxStack: 999}, junk: {equipment: {slot: weapon}}}
loot:
  chest:
    entries:
      - {weight: 9, gives: {items: [{templateId: junk, quantity: 1}]}}
      - {weight: 1, gives: {items: [{templateId: jewel, quantity: 1}]}}`)
	g.must("p1", commands.Grant(items("chest", 235)))
	use := commands.ItemUse{TemplateID: "chest", Count: 235}
	refusal, _ := g.fate("p1", use, 20)
	require.Nil(t, refusal)
	require.Greater(t, len(g.must("p1", use).Data.Created.Instances), 200)
	g.audit()
}

func TestRareEquipmentIsNotTakenToFallOnEveryDraw(t *testing.T) {
	g := newGame(t)
	chests := batchOf(slices.Repeat([]commands.Payload{commands.LootRoll{LootID: "chest", Count: 5}}, 100)...)
	for _, prize := range []string{"3002", "3001"} {
		g.patch("templateId: 3002,", "templateId: "+prize+",")
		for _, payload := range []commands.Payload{chests, commands.LootRoll{LootID: "chest", Count: 500}} {
			refusal, _ := g.fate("p1", payload, 3)
			require.Nil(t, refusal)
		}
	}
}

func TestRoomIsKeptForAllThatPityCanGive(t *testing.T) {
	const plain = "{weight: 9999}, {weight: 1, gives: {items: [{templateId: sword, quantity: 3}]}"
	roll := func(table string, count int) commands.Payload {
		return commands.LootRoll{LootID: table, Count: int64(count)}
	}
	for pity, command := range map[string]func(n int) commands.Payload{
		"2":                              func(n int) commands.Payload { return roll("t", n) },
		"{at: 90, softFrom: 2, step: 1}": func(n int) commands.Payload { return roll("t", n) },
		"{at: 5, counter: shared}": func(n int) commands.Payload {
			return batchOf(slices.Repeat([]commands.Payload{roll("feeder", 4), roll("big", 1)}, min(n, 50))...)
		},
	} {
		g := newGame(t)
		g.useCatalog(`
equipmentSlots: [weapon]
items: {sword: {equipment: {slot: weapon, affixes: [{stat: a, min: 0.1, max: 0.2}]}}}
loot:
  t: {entries: [` + plain + `, pity: ` + pity + `}]}
  feeder: {entries: [{weight: 9999}, {weight: 1, pity: {at: 90, counter: shared}}]}
  big: {entries: [{weight: 9999}, {weight: 1, gives: {items: [{templateId: sword, quantity: 30}]}, pity: {at: 5, counter: shared}}]}`)
		largest := sort.Search(1000, func(n int) bool { return g.try("p1", command(n+1), "").Event.Data.Error != nil })
		require.Less(t, largest, 1000)
		require.Less(t, g.try("p1", command(largest+1), "").Work, 20_000, "%s: it was rolled before it was refused", pity)
		require.Greater(t, len(g.must("p1", command(largest)).Data.Created.Instances), 500, pity)
	}
}

func TestAJackpotOfMoreRollsThanTheLimitPays(t *testing.T) {
	g := newGame(t)
	g.useCatalog(`
currencies: {gold: {}}
items: {gemstone: {maxStack: 9999}}
loot:
  banner: {entries: [{weight: 99, gives: {currencies: {gold: 1}}}, {weight: 1, loot: jackpot, pity: 5}]}
  jackpot: {rolls: 40, entries: [{weight: 1, loot: pouch}]}
  pouch: {rolls: 30, entries: [{weight: 1, gives: {items: [{templateId: gemstone, quantity: 1}]}}]}`)
	for range 5 {
		g.must("p1", commands.LootRoll{LootID: "banner", Count: 1})
	}
	require.EqualValues(t, 1200, g.player("p1").Bag().Held("gemstone"))
	g.must("p2", commands.LootRoll{LootID: "banner", Count: 10})
	require.GreaterOrEqual(t, g.player("p2").Bag().Held("gemstone"), int64(2400))
}

func TestATableThatCouldTakeTooLongIsRefusedUnrolled(t *testing.T) {
	g := newGame(t)
	var text strings.Builder
	text.WriteString("loot:\n  t0: {entries: [{weight: 1}]}\n")
	for n := range 15 {
		fmt.Fprintf(&text, "  t%d: {rolls: 1000, entries: [{weight: 1, loot: t%d}]}\n", n+1, n)
	}
	g.useCatalog(text.String() + "  rare: {entries: [{weight: 9000000}, {weight: 1, loot: t3}]}")
	for _, id := range []string{"t15", "rare"} {
		decision := g.try("p1", commands.LootRoll{LootID: id, Count: 1}, "")
		requireLimit(t, decision.Event)
		require.Less(t, decision.Work, 1000)
		require.NotEmpty(t, g.catalog.Opening(id).Excess())
	}
}

func TestAnOrderShowsWhatWasRolledForItsLot(t *testing.T) {
	g := newGame(t)
	g.patch("chance: 1}", "chance: 0.999999999}")
	g.must("p1", commands.Grant(items("1002", 8)))
	grant := commands.Grant(items("3001", 1))
	sword := g.try("p1", grant, "").Event.Data.Created.Instances
	effects := g.must("p1", batchOf(grant, commands.ItemUpgrade{InstanceID: sword[0]},
		commands.MarketList{Goods: commands.Goods{Instances: sword}, Currency: "gold", Price: 1})).Data.Replay.Effects
	lot := effects.Orders[0].Lots[0]
	require.Equal(t, 1, lot.UpgradeLevel)
	require.Equal(t, effects.Instances[0].Affixes, lot.Affixes)
	require.InDelta(t, 0.03, lot.Affixes[1].Value, 0.02)
}
