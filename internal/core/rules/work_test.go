package rules_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	cmds "github.com/satchel/satchel/pkg/commands"
)

func repeated(step cmds.Payload, count int) cmds.Batch {
	return cmds.Batch{Commands: slices.Repeat([]cmds.Payload{step}, count)}
}

func TestABatchThatRewritesAWholeBagInEveryStepApplies(t *testing.T) {
	g, ore := newGame(t), items("1002", 2000*99)
	g.must("p1", cmds.PlayerUpdate{BagSlots: new(2000)})
	g.must("p1", cmds.Grant(ore))
	decision := g.try("p1", repeated(cmds.Exchange{Take: ore, Give: ore}, 100), "")
	require.Nil(t, decision.Event.Data.Error)
	require.Len(t, decision.Event.Data.Replay.Effects.Slots, 2000)
	require.Greater(t, decision.Work, 100*4000)
	require.Less(t, g.try("p1", cmds.Consume(items("1002", 1)), "").Work, 300)
}

func TestACommandPastItsBudgetOfWorkIsRejected(t *testing.T) {
	g := newGame(t)
	g.patch("slots: 200", "slots: 1")
	g.must("p1", cmds.Grant(items("1001", 1)))
	var junk cmds.Goods
	for n := range 500 {
		g.catalog.Items[fmt.Sprint("t", n)] = &catalog.Item{MaxStack: 1}
		junk.Items = append(junk.Items, cmds.Item{TemplateID: fmt.Sprint("t", n), Quantity: 1})
	}
	for range 99 {
		g.must("p1", cmds.MailGrant{Goods: junk})
	}
	// Each claim goes through all of the junk to reach one coin.
	var batch cmds.Batch
	for range 50 {
		batch.Commands = append(batch.Commands, cmds.MailGrant{Goods: gold(1)}, cmds.MailClaim{})
	}
	decision := g.try("p1", batch, "")
	requireLimit(t, decision.Event)
	require.EqualValues(t, catalog.MaxWork, *decision.Event.Data.Error.Details.Limit)
	require.Less(t, decision.Work, catalog.MaxWork*11/10)
	g.must("p1", cmds.Batch{Commands: batch.Commands[:2]})
}

// heavy makes a large state of a seeded shape for p1, and a large command of each type for it.
func heavy(b *testing.B, rng *rand.Rand) (*game, []cmds.Payload) {
	b.Helper()
	g := newGame(b)
	pick := func(options ...int) int { return options[rng.IntN(len(options))] }
	size, kinds := pick(4000, 100_000), pick(1, 500)
	var stacks, one cmds.Goods
	for n := range kinds {
		id := fmt.Sprint("t", n)
		g.catalog.Items[id] = &catalog.Item{MaxStack: 2, Sell: new(gold(1)), Use: &catalog.Use{Loot: "wide"}}
		stacks.Items = append(stacks.Items, cmds.Item{TemplateID: id, Quantity: int64(2 * 1000 / kinds)})
		one.Items = append(one.Items, cmds.Item{TemplateID: id, Quantity: 1})
	}
	g.catalog.Guilds.VaultSlots = 1000
	g.catalog.Offers["all"] = &catalog.Offer{Price: stacks, Gives: stacks}
	g.catalog.Recipes["all"] = &catalog.Recipe{Takes: stacks, Gives: stacks}
	g.catalog.Upgrades["sword"] = slices.Repeat([]catalog.UpgradeStep{{Cost: one, Chance: 0.5, OnFailure: catalog.Downgrade}}, 200)
	g.catalog.Items["3001"].Equipment.Repair = &stacks
	g.addTable("wide", 10, slices.Repeat([]cmds.Goods{one}, pick(2, 200)))

	for _, playerID := range []string{"p1", "p2"} {
		g.must(playerID, cmds.PlayerUpdate{BagSlots: &size})
		g.must(playerID, cmds.Grant(gold(1e9)))
	}
	gear := heavyGear(g, "p1", 120, func(n int) string { return fmt.Sprint(n) })
	swords := cmds.Goods{Instances: gear[2:]}
	for range (size - 2000) / 1000 {
		g.must("p1", cmds.Grant(stacks))
	}
	g.must("p1", cmds.ItemEquip{InstanceID: gear[1]})
	g.must("p1", cmds.ItemWear{InstanceID: gear[0], Amount: 1})
	g.must("p1", cmds.GuildCreate{GuildID: "empty"})
	g.must("p1", cmds.GuildCreate{GuildID: "g"})
	g.must("p1", cmds.GuildDeposit{GuildID: "g", Goods: one})
	for range pick(1, 150) {
		g.must("p1", cmds.MailGrant{Goods: one})
	}
	theirs := func() cmds.Goods {
		return cmds.Goods{Instances: heavyGear(g, "p2", 120, func(n int) string { return fmt.Sprint(n) })}
	}
	mail := g.must("p2", cmds.MailSend{To: "p1", Goods: theirs()}).Data.Created.Mail[0]
	trade := g.must("p2", cmds.TradeOffer{To: "p1", Give: theirs(), Want: stacks}).Data.Created.Trades[0]
	order := g.must("p2", cmds.MarketList{Goods: theirs(), Currency: "gold", Price: 1}).Data.Created.Orders[0]
	auction := g.must("p2", cmds.MarketList{Goods: theirs(), Currency: "gold", Price: 1, Auction: true}).Data.Created.Orders[0]
	own := g.must("p1", cmds.MarketList{Goods: one, Currency: "gold", Price: 1}).Data.Created.Orders[0]
	due := g.must("p1", cmds.MailGrant{Goods: items("3001", 200), ExpiresInSeconds: 1}).Data.Created.Mail[0]
	granted := g.must("p1", cmds.MailGrant{Goods: stacks}).Data.RequestID
	g.now = g.now.Add(time.Second)
	if rng.IntN(2) == 0 {
		g.must("p1", cmds.PlayerUpdate{BagSlots: new(g.player("p1").Bag().Used())})
	}
	var text strings.Builder
	for n := 0; text.Len() < intake.MaxPartBytes-100; n++ {
		fmt.Fprintf(&text, "  t%d: {maxStack: 2}\n", n)
	}
	part := cmds.AdminUpload{Text: "items:\n" + text.String()}
	g.must(cmds.NamespacePlayerID, part)
	publish := cmds.AdminPublish{Parts: []string{part.PartID()}}
	g.must(cmds.NamespacePlayerID, cmds.AdminPublish{Parts: publish.Parts, At: g.now.Add(time.Hour)})
	held := []cmds.Goods{stacks, one, swords}[rng.IntN(3)]
	return g, []cmds.Payload{
		cmds.Grant(stacks), cmds.Consume(held), cmds.Exchange{Take: stacks, Give: stacks}, cmds.ShopSell(held),
		cmds.ShopBuy{OfferID: "all", Count: 1}, cmds.Craft{RecipeID: "all", Count: 1},
		cmds.LootRoll{LootID: "wide", Count: int64(pick(1, 100))}, cmds.ItemUse{TemplateID: "t0", Count: int64(pick(1, 4))},
		cmds.ItemMove{From: 130, To: 131}, cmds.PlayerUpdate{BagSlots: &size},
		cmds.ItemEquip{InstanceID: gear[0]}, cmds.ItemUnequip{Slot: "weapon"}, cmds.ItemUpgrade{InstanceID: gear[0]},
		cmds.ItemRepair{InstanceID: gear[0]}, cmds.ItemWear{InstanceID: gear[0], Amount: 1}, cmds.ItemLock{InstanceID: gear[0], Locked: true},
		cmds.ItemSetProperties{InstanceID: gear[0], Properties: fmt.Appendf(nil, `{"note":"%01000d"}`, 0)}, cmds.CounterSet{Name: "pity:chest", Value: 1},
		cmds.MailGrant{Goods: one}, cmds.MailSend{To: "p2", Goods: held}, cmds.MailClaim{}, cmds.MailDecline{MailID: mail},
		cmds.TradeOffer{To: "p2", Give: held, Want: one}, cmds.TradeAccept{TradeID: trade}, cmds.TradeCancel{TradeID: trade},
		cmds.MarketList{Goods: held, Currency: "gold", Price: 1}, cmds.MarketBuy{OrderID: order},
		cmds.MarketBid{OrderID: auction, Amount: 5}, cmds.MarketCancel{OrderID: own},
		cmds.GuildCreate{GuildID: "new"}, cmds.GuildSetMember{GuildID: "g", MemberID: "p2", Role: cmds.RoleMember},
		cmds.GuildDeposit{GuildID: "g", Goods: held}, cmds.GuildWithdraw{GuildID: "g", Goods: one}, cmds.GuildDisband{GuildID: "empty"},
		cmds.PlayerRestrict{Scope: cmds.ScopeTransfers}, cmds.PlayerClose{}, cmds.AdminBroadcast{Goods: one}, cmds.AdminWithdraw{BroadcastID: "none"}, cmds.AdminExport{PlayerID: "p"},
		cmds.AdminRevoke{Goods: held, Shortfall: cmds.ShortfallDebt}, cmds.AdminReverse{RequestID: granted},
		cmds.AdminRefund{Goods: stacks}, cmds.AdminClose{OrderID: auction}, cmds.AdminSeize{GuildID: "g", Goods: one},
		part, cmds.AdminPrepare{Parts: publish.Parts}, publish, cmds.AdminRollback{}, cmds.AdminUnschedule{Version: 1}, cmds.AdminSwitch{Kind: cmds.SwitchOffer, ID: "all", Off: true},
		intake.Expire{Kind: string(state.KindMail), ID: due},
	}
}

// BenchmarkSlowest searches large states, one seed an iteration, for the slowest command of each
// type. It reports the slowest of all, and the most time that a unit of work took in a heavy one.
func BenchmarkSlowest(b *testing.B) {
	type finding struct {
		took time.Duration
		text string
	}
	slowest, perUnit, seed := map[string]finding{}, 0.0, uint64(0)
	for b.Loop() {
		seed++
		rng := rand.New(rand.NewPCG(seed, 3))
		g, payloads := heavy(b, rng)
		measure := func(payload cmds.Payload, what string) {
			// Nothing over the size of a record is legal.
			if record, err := (cmds.Command{RequestID: "r", PlayerID: "p1", Payload: payload}).MarshalJSON(); err != nil || len(record) > 250<<10 {
				return
			}
			g.deciding = 0
			sender := "p1"
			if slices.ContainsFunc(rules.Definitions(), func(d *rules.Definition) bool { return d.Global && d.Type == payload.CommandType() }) {
				sender = cmds.NamespacePlayerID
			}
			decision := g.try(sender, payload, "")
			if g.deciding > slowest[payload.CommandType()].took {
				slowest[payload.CommandType()] = finding{g.deciding, fmt.Sprintf("%9d units, seed %d, %s %s", decision.Work, seed, decision.Event.Data.Status, what)}
			}
			if decision.Work > catalog.MaxWork/20 {
				perUnit = max(perUnit, float64(g.deciding)/float64(decision.Work))
			}
		}
		steps := payloads[:len(payloads)-1]
		for _, payload := range payloads {
			measure(payload, "")
		}
		for _, step := range steps {
			other, count := steps[rng.IntN(len(steps))], []int{5, 50}[rng.IntN(2)]
			measure(repeated(step, 2*count), fmt.Sprint(2*count, " of ", step.CommandType()))
			measure(cmds.Batch{Commands: slices.Repeat([]cmds.Payload{step, other}, count)}, fmt.Sprint(count, " of ", step.CommandType(), " and ", other.CommandType()))
		}
	}
	require.Equal(b, rules.Types(), slices.Sorted(maps.Keys(slowest)), "add the missing types to heavy")
	var worst time.Duration
	for _, name := range rules.Types() {
		worst = max(worst, slowest[name].took)
		b.Logf("%-16s %12v %s", name, slowest[name].took, slowest[name].text)
	}
	b.ReportMetric(float64(worst)/float64(time.Millisecond), "slowest-ms")
	b.ReportMetric(perUnit, "worst-ns/unit")
}
