package rules_test

import (
	"fmt"
	"math/rand/v2"
	"sort"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// gachaPayload favours what rolls, what has maxOwned and what expires.
func (c *crowd) gachaPayload(p string) commands.Payload {
	other, seconds := oneOf(c, crowdPlayers...), 1+c.rng.Int64N(90)
	fresh := items(oneOf(c, "aria", "card", "sword", "rental", "rental", "tonic"), 1+c.rng.Int64N(2))
	fresh.Currencies = map[string]int64{"gold": 30, "gem_free": 900}
	gear := commands.Goods{Instances: []string{c.instance(p)}}
	held := oneOf(c, gear, gear, items("card", 1))
	return oneOf[commands.Payload](c,
		commands.Grant(fresh), commands.Grant(fresh), commands.MailGrant{Goods: fresh}, commands.MailClaim{}, commands.MailClaim{},
		commands.Consume(oneOf(c, gear, items(oneOf(c, "aria", "cleo", "shard", "ore"), 1))), commands.ItemUse{TemplateID: "tonic", Count: 1},
		commands.ShopBuy{OfferID: oneOf(c, "pull", "pull_summer"), Count: 3}, commands.ItemEquip{InstanceID: c.instance(p)},
		commands.ItemSetProperties{InstanceID: c.instance(p), Properties: fmt.Appendf(nil, `{"n":%d}`, seconds)},
		commands.MailSend{To: other, Goods: held, ExpiresInSeconds: seconds},
		commands.TradeOffer{To: other, Give: held, ExpiresInSeconds: seconds}, commands.TradeAccept{TradeID: c.id(state.KindTrade)},
		commands.MarketList{Goods: held, Currency: "gold", Price: 5, Auction: c.chance(2), ExpiresInSeconds: seconds},
		commands.MarketBuy{OrderID: c.id(state.KindOrder)}, commands.MarketBid{OrderID: c.id(state.KindOrder), Amount: seconds},
		commands.GuildDeposit{GuildID: p, Goods: held}, commands.GuildWithdraw{GuildID: p, Goods: c.vaulted(p)},
	)
}

func TestAcceptanceNeverDependsOnARollInAGacha(t *testing.T) {
	for seed := range *seeds {
		c := &crowd{game: newGame(t), rng: rand.New(rand.NewPCG(seed, 3)), recent: map[state.Kind][]string{}}
		c.useExample("gacha")
		c.patch("expiresAfterSeconds: 604800", "expiresAfterSeconds: 60")
		c.patch("card: {", "card: {maxOwned: 2, duplicate: {items: [{templateId: rental, quantity: 1}]}, ")
		c.patch(" sword: {", " sword: {maxOwned: 1, duplicate: {currencies: {gold: 5}}, ")
		c.patch("weight: 6,", "weight: 300,")
		c.patch("chance: 0.0001, gives: {items: [", "chance: 0.3, gives: {items: [{templateId: sword, quantity: 1}, ")
		for _, p := range crowdPlayers {
			c.must(p, batchOf(commands.GuildCreate{GuildID: p}, commands.PlayerUpdate{BagSlots: new(oneOf(c, 6, 12, 40))}))
		}
		lucky := 0
		for range 300 {
			c.now = c.now.Add(time.Second)
			p := oneOf(c, crowdPlayers...)
			c.observe(c.send(p, c.gachaPayload(p)))
			batch := batchOf(commands.LootRoll{LootID: oneOf(c, "spring", "summer", "scorpion"), Count: 4}, c.gachaPayload(p))
			if _, distinct := c.fate(p, batch, 4); distinct > 1 {
				lucky++
			}
			e := c.send(p, batch)
			c.observe(e)
			checkSteps(t, e)
			c.checkMaxOwned(p)
			if c.chance(20) {
				c.sweepRentals()
			}
		}
		require.Greater(t, lucky, 60)
		c.now = c.now.Add(time.Minute)
		c.sweepRentals()
		for h := range c.books {
			require.NotEqual(t, "item:rental", h.Asset, "%s still holds one", h.Account)
		}
		c.audit()
		c.checkReplay()
		c.checkBatches(c.rng, 50)
	}
}

// checkSteps requires each posting to be one step's, and a step's draws to add up to its loot.
func checkSteps(t *testing.T, e *state.Event) {
	t.Helper()
	var all []events.Posting
	for i, step := range e.Data.Steps {
		all = append(all, e.Data.PostingsOf(i)...)
		drawn, posted := map[string]int64{}, map[string]int64{}
		for _, draw := range step.Draws {
			for id, amount := range draw.Goods.Currencies {
				drawn["currency:"+id] += amount
			}
			for _, item := range draw.Goods.Items {
				drawn["item:"+item.TemplateID] += item.Quantity
			}
		}
		for _, p := range e.Data.PostingsOf(i) {
			if p.From == "source:loot" {
				posted[p.Asset] += p.Amount
			}
		}
		require.Equal(t, posted, drawn)
	}
	require.ElementsMatch(t, e.Data.Postings, all)
}

func (g *game) checkMaxOwned(playerID string) {
	g.t.Helper()
	owned := map[string]int64{}
	for h, amount := range g.books {
		if id, isItem := strings.CutPrefix(h.Asset, "item:"); isItem && h.Account == "player:"+playerID && g.catalog.Items[id].MaxOwned > 0 {
			owned[id] += amount
			require.LessOrEqual(g.t, owned[id], g.catalog.Items[id].MaxOwned, id)
		}
	}
}

// sweepRentals requires each overdue rental to go, under the player that it names.
func (g *game) sweepRentals() {
	g.t.Helper()
	for {
		var first *state.Instance
		for _, document := range g.stored.Documents {
			if i, ok := document.(*state.Instance); ok && i.ExpiresAt != nil && !g.now.Before(*i.ExpiresAt) && (first == nil || i.InstanceID < first.InstanceID) {
				first = i
			}
		}
		if first == nil {
			return
		}
		_, playerID := first.Deadline()
		e := g.must(playerID, intake.Expire{Kind: "instance", ID: first.InstanceID})
		require.Contains(g.t, e.Data.Postings, events.Posting{Asset: "item:rental", Amount: 1, From: first.Owner, To: "sink:expiry", InstanceID: first.InstanceID})
	}
}

func TestDrawsAreTalliedOnlyWhenTheyWouldNotFit(t *testing.T) {
	for name, test := range map[string]struct {
		gives   []commands.Goods
		tallied bool
	}{
		"plain":             {[]commands.Goods{longItems(0, 1), longItems(1, 1)}, false},
		"just too large":    {[]commands.Goods{longItems(0, 2), longItems(2, 2)}, true},
		"far too large":     {[]commands.Goods{longItems(0, 50), longItems(50, 50)}, true},
		"large and certain": {[]commands.Goods{longItems(0, 50)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			g := hoard(t)
			for n := range 100 {
				g.catalog.Items[longID(n)].MaxStack = 1000
			}
			g.addTable("t", 1, test.gives)
			draws := g.must("p1", commands.LootRoll{LootID: "t", Count: 1000}).Result().Draws
			var rolls int64
			for _, draw := range draws {
				require.Equal(t, test.tallied, draw.Times > 0)
				require.Equal(t, test.tallied, len(draw.Goods.Items) == 0)
				rolls += max(1, draw.Times)
			}
			require.EqualValues(t, 1000, rolls)
			g.audit()
		})
	}
}

func TestTheLargestMailOfInstancesWithPropertiesCanStillExpire(t *testing.T) {
	g := newGame(t)
	g.must("p1", commands.PlayerUpdate{BagSlots: new(400)})
	var ids []string
	for range 4 {
		var steps []commands.Payload
		for _, id := range g.must("p1", commands.Grant(items("3001", 100))).Data.Created.Instances {
			ids = append(ids, id)
			steps = append(steps, commands.ItemSetProperties{InstanceID: id, Properties: []byte(`{"a":"` + strings.Repeat("x", 1016) + `"}`)})
		}
		g.must("p1", batchOf(steps...))
	}
	send := func(n int) commands.Payload {
		return commands.MailSend{To: "p2", Goods: commands.Goods{Instances: ids[:n]}, ExpiresInSeconds: 1}
	}
	largest := sort.Search(len(ids), func(n int) bool { return g.try("p1", send(n+1), "").Event.Data.Error != nil })
	require.Less(t, largest, len(ids))
	mail := g.must("p1", send(largest)).Data.Created.Mail[0]
	g.now = g.now.Add(time.Second)
	g.must("p1", intake.Expire{Kind: "mail", ID: mail})
	g.audit()
}
