package catalog

import (
	"fmt"
	"slices"
)

const (
	// oddsBudget takes a few seconds to spend.
	oddsBudget = 2_000_000_000
	// statesBudget counts moves between the values of pity counters, and takes a few seconds too.
	statesBudget = 10_000_000
	// maxExactWords is about 40 MB of digits.
	maxExactWords = 1 << 20
)

// Rate is how many times something happens for each draw from the outermost table, on average.
// That is its probability, unless a nested table on the way draws more than once.
// Multiply by the outermost table's Rolls for one opening.
type Rate struct {
	// Base goes by the weights alone.
	Base Number
	// WithPity is what one player gets in the long run.
	WithPity Number
}

// PrizeRate is the rate of one entry or drop, summed over every way to reach it.
type PrizeRate struct {
	Table string
	// Index is the prize's place in its table, as in [Win].
	Index int
	Prize
	Rate
}

// Odds returns the rate of every prize in a loot table and in those that it opens, outer
// tables first. A prize that opens a table is listed too, and has Loot set.
func (c *Catalog) Odds(lootID string) ([]PrizeRate, error) { return c.odds(lootID, oddsBudget) }

// RoundedOdds is [Catalog.Odds] without the long fractions, which take seconds for a banner with two pities.
func (c *Catalog) RoundedOdds(lootID string) ([]PrizeRate, error) { return c.odds(lootID, 0) }

func (c *Catalog) odds(lootID string, exact budget) ([]PrizeRate, error) {
	if c.Loot[lootID] == nil {
		return nil, fmt.Errorf("the catalog has no loot table %q", lootID)
	}
	var odds []PrizeRate
	draws, counted := map[string]Rate{lootID: {one, one}}, map[string]string{}
	work, room := effort{exact, statesBudget}, budget(maxExactWords)
	for _, id := range c.outerFirst(lootID) {
		table := c.Loot[id]
		for _, counter := range table.Counters() {
			if other, shared := counted[counter]; shared {
				return nil, fmt.Errorf("one opening reaches both %q and %q, which share the counter %q: their rates depend on each other, and cannot be worked out", other, id, counter)
			}
			counted[counter] = id
		}
		rates, ok := table.rates(&work)
		if !ok {
			return nil, fmt.Errorf("the pity counters of %q have too many combinations to work out its odds", id)
		}
		for i, prize := range table.Prizes() {
			rate := draws[id].times(rates[i], &work.exact)
			odds = append(odds, PrizeRate{id, i, *prize, Rate{room.fit(rate.Base), room.fit(rate.WithPity)}})
			if prize.Loot == "" {
				continue
			}
			rolls := ratio(int64(c.Loot[prize.Loot].Rolls), 1)
			inner := rate.times(Rate{rolls, rolls}, &work.exact)
			if other, reached := draws[prize.Loot]; reached {
				inner = Rate{work.exact.add(inner.Base, other.Base), work.exact.add(inner.WithPity, other.WithPity)}
			}
			draws[prize.Loot] = inner
		}
	}
	return odds, nil
}

func (r Rate) times(other Rate, work *budget) Rate {
	return Rate{work.mul(r.Base, other.Base), work.mul(r.WithPity, other.WithPity)}
}

// fit drops a long fraction that there is no room left for.
func (b *budget) fit(n Number) Number {
	if n.Exact != nil && !b.spend(words(n.Exact)-1) {
		n.Exact = nil
	}
	return n
}

// outerFirst lists the tables that lootID reaches, each after all that open it.
func (c *Catalog) outerFirst(lootID string) (order []string) {
	seen := map[string]bool{}
	var visit func(string)
	visit = func(id string) {
		if id == "" || seen[id] {
			return
		}
		seen[id] = true
		var inner []string
		for _, prize := range c.Loot[id].Prizes() {
			inner = append(inner, prize.Loot)
		}
		for _, table := range slices.Backward(inner) {
			visit(table)
		}
		order = append(order, id)
	}
	visit(lootID)
	slices.Reverse(order)
	return order
}
