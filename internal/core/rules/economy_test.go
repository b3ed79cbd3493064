package rules_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
)

// Here every kind of cost, requirement and counter follows a roll that gives what it asks for.
func TestAFreeToPlayEconomyKeepsEveryPromise(t *testing.T) {
	c := &crowd{game: newGame(t), rng: rand.New(rand.NewPCG(5, 6)), recent: map[state.Kind][]string{}}
	c.useCatalog(`
equipmentSlots: [hand]
currencies:
  free: {cap: 60}
  paid: {cap: 60, overflow: discard}
  energy: {cap: 30, overflow: discard, regen: {amount: 2, everySeconds: 600, upTo: 20}}
  coin: {spendFrom: [free, paid]}
  any: {spendFrom: [energy, paid, free]}
items: {sword: {equipment: {slot: hand, upgrades: forge}}}
upgrades:
  forge:
    - {cost: {currencies: {coin: 9, energy: 1}}, chance: 0.5}
    - {cost: {currencies: {any: 14, paid: 2}}, chance: 0.5, onFailure: downgrade}
    - {cost: {currencies: {coin: 3, any: 3}}, chance: 0.2, onFailure: destroy}
offers:
  pull: {price: {currencies: {any: 7}}, loot: box, limit: {count: 30, per: day}}
  prize: {price: {}, gives: {currencies: {energy: 3}}, limit: {count: 5, per: day},
    requires: {currencies: {coin: 20}, items: [{templateId: sword, quantity: 1}]}}
loot:
  box:
    entries:
      - {weight: 1, gives: {items: [{templateId: sword, quantity: 1}]}, pity: 5}
      - {weight: 4, gives: {currencies: {energy: {min: 1, max: 25}}}}
      - {weight: 4, gives: {currencies: {free: 9, paid: {min: 1, max: 40}}}}
`)
	lucky, applied := 0, map[string]bool{}
	for range 500 {
		c.now = c.now.Add(time.Duration(c.rng.IntN(900)) * time.Second)
		p := oneOf(c, "p1", "p2")
		some := func(names ...string) map[string]int64 {
			return map[string]int64{oneOf(c, names...): 1 + c.rng.Int64N(20)}
		}
		sword := oneOf(c, append(c.player(p).Bag().InstancesOf("sword"), "none")...)
		var batch commands.Batch
		for range 1 + c.rng.IntN(3) {
			batch.Commands = append(batch.Commands, oneOf[commands.Payload](c,
				commands.ShopBuy{OfferID: "pull", Count: 2}, commands.ShopBuy{OfferID: "prize", Count: 1},
				commands.ItemUpgrade{InstanceID: sword}, commands.ItemUpgrade{InstanceID: sword},
				commands.Consume{Currencies: some("coin", "any", "energy")}, commands.Grant{Currencies: some("free", "paid", "energy")},
				commands.CounterSet{Name: oneOf(c, c.outlook(p).Counters()...).Name, Value: c.rng.Int64N(6)}))
		}
		if _, distinct := c.fate(p, batch, 4); distinct > 1 {
			lucky++
		}
		before := c.player(p).Owned()
		e := c.send(p, batch)
		c.checkStep(before, e)
		for _, posting := range e.Data.Postings {
			applied[posting.From], applied[posting.To] = true, true
		}
	}
	require.Greater(t, lucky, 40)
	for _, account := range []string{"source:regen", "source:shop", "source:loot", "sink:overflow", "sink:upgrade"} {
		require.True(t, applied[account], account)
	}
	c.audit()
	c.checkReplay()
	c.checkBatches(c.rng, 50)
}
