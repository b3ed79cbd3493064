package cluster

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/harness/traffic"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// drill follows the manual's runbook, with the programs that staff would use.
type drill struct {
	*cluster
	folder string
}

const (
	drillSword, drillOre = "3001", "1002"
	drillGold            = 2000
)

func (d drill) satchel(args ...string) (stdout, stderr string) {
	d.t.Helper()
	stdout, stderr, exit := d.CLI(d.t, "", args...)
	require.Zero(d.t, exit, stdout+stderr)
	return stdout, stderr
}

func (d drill) save(name, text string) string {
	path := filepath.Join(d.folder, name)
	require.NoError(d.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// publish adds to the default catalog an offer of a sword and ten ore, and returns the new hash.
func (d drill) publish(price string) string {
	_, text, err := catalog.Read("")
	require.NoError(d.t, err)
	offer := "offers:\n  blade: {price: {currencies: {gold: " + price + "}}, gives: {items: [{templateId: 3001, quantity: 1}, {templateId: 1002, quantity: 10}]}}\n"
	// Publishing would catch the mistake if the shop bought those back.
	edits := strings.NewReplacer("offers:\n", offer, ", sell: {currencies: {gold: 2}}", "", "    sell: {currencies: {gold: 15}}\n", "")
	path := d.save(price+".yaml", edits.Replace(string(text)))
	d.satchel("catalog", "publish", path)
	published, _, err := catalog.Read(path)
	require.NoError(d.t, err)
	return published.Hash
}

// awaitBlade waits until every partition answers a purchase by someone with no gold in one way.
func (d drill) awaitBlade(price int64, code events.Code) {
	buy := commands.ShopBuy{OfferID: "blade", Count: 1, ExpectedPrice: new(gold(price))}
	testenv.Eventually(d.t, "the offer to change", func() bool { return tally(d.all(each(onEachPartition("poor"), buy)...))[code] == partitions })
}

func (d drill) sell(seller, buyer string, goods commands.Goods, price int64) {
	d.must(buyer, commands.MarketBuy{OrderID: d.must(seller, commands.MarketList{Goods: goods, Currency: "gold", Price: price}).Created.Orders[0]})
}

// exploit returns the swords that the mistake made, and those made from its ore.
func (d drill) exploit() (swords []string) {
	swords = d.must("eve", commands.ShopBuy{OfferID: "blade", Count: 8}).Created.Instances
	sword := func(i int) commands.Goods { return commands.Goods{Instances: swords[i : i+1]} }
	ore := func(n int64) commands.Goods { return client.Items(drillOre, n) }

	d.sell("eve", "ann", sword(0), 500)
	d.sell("ann", "bob", sword(0), 600)
	d.must("bob", commands.ItemEquip{InstanceID: swords[0]})
	d.must("cat", commands.TradeAccept{TradeID: d.must("eve", commands.TradeOffer{To: "cat", Give: sword(1), Want: gold(400)}).Created.Trades[0]})
	d.must("dan", commands.MarketBid{Amount: 300, OrderID: d.must("eve", commands.MarketList{Goods: sword(2), Currency: "gold", Price: 1, Auction: true}).Created.Orders[0]})
	d.sell("eve", "cat", ore(10), 100)
	crafted := d.must("cat", commands.Craft{RecipeID: "sword", Count: 1}).Created.Instances

	d.must("eve", commands.MailSend{To: "mule", Goods: commands.Goods{Items: ore(50).Items, Instances: swords[3:6]}})
	d.must("mule", commands.MailClaim{})
	d.must("mule", commands.GuildDeposit{GuildID: "den", Goods: commands.Goods{Items: ore(50).Items, Instances: swords[3:5]}})
	d.must("fence", commands.GuildWithdraw{GuildID: "den", Goods: commands.Goods{Items: ore(20).Items, Instances: swords[3:4]}})
	d.sell("fence", "dan", sword(3), 700)
	d.must("fence", commands.MailClaim{})
	d.must("mule", commands.MailSend{To: "fence", Goods: sword(5)})

	// Eve has 1,992 clean gold and 970 of proceeds, and burns all but 62.
	d.must("eve", commands.MailClaim{})
	d.must("eve", commands.Consume(gold(2900)))
	return append(swords, crafted...)
}

// killInMidRun kills a run whose first commands are on their way, and lets those apply.
func (d drill) killInMidRun(plan string) {
	ctx, topic := d.t.Context(), d.Namespace.Commands()
	require.NoError(d.t, d.processors[0].Signal(syscall.SIGSTOP))
	before, err := d.Kafka.Bounds(ctx, topic)
	require.NoError(d.t, err)
	command := exec.Command(testenv.Binary(d.t, "satchel"), "clawback", "run", plan)
	command.Env = d.Variables()
	run := testenv.Spawn(d.t, command)
	testenv.Eventually(d.t, "the run to send a command", func() (sent bool) {
		after, err := d.Kafka.Bounds(ctx, topic)
		require.NoError(d.t, err)
		for partition := range after {
			for record, err := range stream.Scan(ctx, d.Kafka, topic, partition, before[partition].End, after[partition].End) {
				require.NoError(d.t, err)
				sent = sent || bytes.Contains(record.Value, []byte(`"admin.`))
			}
		}
		return sent
	})
	require.NoError(d.t, run.Signal(os.Kill))
	require.Error(d.t, run.Wait())
	require.NoError(d.t, d.processors[0].Signal(syscall.SIGCONT))
}

func TestAMispricedOfferIsUndoneUnderTraffic(t *testing.T) {
	t.Parallel()
	d := drill{newCluster(t, testenv.New(t, partitions)), t.TempDir()}
	d.processors = append(d.processors, d.Start(t, "processor"))
	stop, played := make(chan struct{}), make(chan error, 1)
	go func() {
		played <- traffic.Run(t.Context(), d.client, traffic.Options{Seed: 1, Players: 20, Rate: 100, Stop: stop})
	}()
	d.publish("1000")
	innocents := []string{"ann", "bob", "cat", "dan", "mule", "fence", "chief"}
	d.fund(append(innocents, "eve"), drillGold)
	d.must("chief", commands.Batch{Commands: []commands.Payload{
		commands.GuildCreate{GuildID: "den"}, commands.Grant(client.Items(drillOre, 30)), commands.GuildDeposit{GuildID: "den", Goods: client.Items(drillOre, 30)},
		commands.GuildSetMember{GuildID: "den", MemberID: "mule", Role: commands.RoleMember},
		commands.GuildSetMember{GuildID: "den", MemberID: "fence", Role: commands.RoleOfficer},
	}})
	mistake := d.publish("1")
	d.awaitBlade(1, events.InsufficientFunds)
	swords := d.exploit()

	d.satchel("switch", "off", "--offer", "blade")
	d.satchel("switch", "off", "--asset", "item:"+drillSword)
	d.awaitBlade(1, events.Disabled)
	d.satchel("catalog", "rollback")
	d.must("eve", commands.PlayerRestrict{Scope: "all"})
	planning := []string{"clawback", "plan", "--offer", "blade", "--catalog-hash", mistake, "--from", "2020-01-01T00:00:00Z"}
	text, totals := d.satchel(planning...)
	require.Contains(t, totals, "selected 1 steps of 1 players")
	require.NotContains(t, text, "player-", "a bystander is in the plan")
	plan := d.save("plan.txt", text)

	// After the plan the fence passes tainted ore on and finds clean ore, so the take from the fence succeeds.
	d.must("fence", commands.MailSend{To: "mule", Goods: client.Items(drillOre, 20)})
	d.must("fence", commands.Grant(client.Items(drillOre, 20)))

	d.killInMidRun(plan)
	report, _, exit := d.CLI(t, "", "clawback", "run", plan)
	require.Equal(t, 1, exit)
	require.Contains(t, report, "left: give   player:fence 20 item:"+drillOre)
	require.Regexp(t, `900 currency:gold became a debt of player:eve\n[1-9]\d* lines applied, [1-9]\d* had been already, 0 fell short`, report)
	text, _ = d.satchel(planning...)
	report, _ = d.satchel("clawback", "run", d.save("rest.txt", text))
	require.Contains(t, report, "nothing is left to do")
	report, _ = d.satchel("clawback", "run", plan)
	require.Contains(t, report, "\n0 lines applied")

	d.satchel("switch", "on", "--offer", "blade")
	d.satchel("switch", "on", "--asset", "item:"+drillSword)
	d.awaitBlade(1000, events.InsufficientFunds)
	d.must("eve", commands.PlayerRestrict{Scope: "none"})
	close(stop)
	require.NoError(t, <-played)

	for _, id := range swords {
		sword, err := store.Find[*state.Instance](t.Context(), d.store, id)
		require.NoError(t, err)
		require.Equal(t, state.Destroyed, sword.Location)
	}
	everyone := append(innocents, "eve")
	d.all(each(everyone, commands.MailClaim{})...)
	d.must("fence", commands.Consume(client.Items(drillOre, 20)))
	for _, player := range d.owned(everyone...) {
		id, currencies, debts := player.Profile.PlayerID, map[string]int64{"gold": drillGold}, map[string]int64(nil)
		if id == "eve" {
			currencies, debts = nil, map[string]int64{"currency:gold": 2900 - drillGold}
		}
		require.Equal(t, currencies, player.Profile.Currencies, id)
		require.Equal(t, debts, player.Profile.Debts, id)
		require.False(t, slices.ContainsFunc(player.Chunks, func(c state.Chunk) bool { return len(c.Slots) > 0 }), "%s has %v", id, player.Chunks)
		require.True(t, id != "chief" || player.Profile.Version == 2, "the chief touched nothing")
	}
	vault, _, err := d.store.Vault(t.Context(), "den")
	require.NoError(t, err)
	require.Equal(t, client.Items(drillOre, 30), vault.Goods)

	require.NoError(t, d.processors[0].Signal(syscall.SIGTERM))
	require.NoError(t, d.processors[0].Wait())
	d.verify()
	r := rig.On(t, d.Env)
	served := r.State(t)
	require.NoError(t, d.Drop(t.Context(), d.StateName()))
	r.MustReplay(t)
	require.Equal(t, served, r.State(t))
}
