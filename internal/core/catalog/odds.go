package catalog

import (
	"fmt"
	"math/big"
	"slices"
)

// Rate is how many times something happens for each draw from the outermost table, on average.
// That is its probability, unless a nested table on the way draws more than once.
// Multiply by the outermost table's Rolls for one opening.
type Rate struct {
	// Base goes by the weights alone.
	Base *big.Rat
	// WithPity is what one player gets in the long run.
	WithPity *big.Rat
}

// Drop is the rate of one entry, summed over every way to reach it.
type Drop struct {
	Table string
	// Index is the entry's place in its table, from 0.
	Index int
	LootEntry
	Rate
}

// Odds returns the exact rate of every entry in a loot table and in those that it opens, outer
// tables first. An entry that opens a table is listed too, and has Loot set.
func (c *Catalog) Odds(lootID string) ([]Drop, error) {
	if c.Loot[lootID] == nil {
		return nil, fmt.Errorf("the catalog has no loot table %q", lootID)
	}
	var drops []Drop
	draws := map[string]Rate{lootID: {big.NewRat(1, 1), big.NewRat(1, 1)}}
	for _, id := range c.outerFirst(lootID) {
		table := c.Loot[id]
		for i, chance := range table.chances() {
			drop := Drop{id, i, table.Entries[i], chance.times(draws[id])}
			drops = append(drops, drop)
			if drop.Loot == "" {
				continue
			}
			rolls := big.NewRat(int64(c.Loot[drop.Loot].Rolls), 1)
			inner := drop.times(Rate{rolls, rolls})
			if other, reached := draws[drop.Loot]; reached {
				inner.Base.Add(inner.Base, other.Base)
				inner.WithPity.Add(inner.WithPity, other.WithPity)
			}
			draws[drop.Loot] = inner
		}
	}
	return drops, nil
}

func (r Rate) times(other Rate) Rate {
	return Rate{new(big.Rat).Mul(r.Base, other.Base), new(big.Rat).Mul(r.WithPity, other.WithPity)}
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
		for _, entry := range slices.Backward(c.Loot[id].Entries) {
			visit(entry.Loot)
		}
		order = append(order, id)
	}
	visit(lootID)
	slices.Reverse(order)
	return order
}

// chances returns each entry's share of the table's own draws.
func (t *LootTable) chances() []Rate {
	var total int64
	for _, entry := range t.Entries {
		total += entry.Weight
	}
	rates := make([]Rate, len(t.Entries))
	for i, entry := range t.Entries {
		rates[i] = Rate{big.NewRat(entry.Weight, total), big.NewRat(entry.Weight, total)}
	}
	lucky := slices.IndexFunc(t.Entries, func(e LootEntry) bool { return e.Pity != 0 })
	if lucky < 0 || len(t.Entries) == 1 {
		return rates
	}
	// With chance p and pity n, the wait for the entry averages (1 − (1−p)ⁿ) / p draws, and its rate
	// is the inverse. The other entries share the remaining draws by weight.
	others, n := total-t.Entries[lucky].Weight, big.NewInt(t.Entries[lucky].Pity)
	all, misses := new(big.Int).Exp(big.NewInt(total), n, nil), new(big.Int).Exp(big.NewInt(others), n, nil)
	rate := new(big.Rat).SetFrac(all, new(big.Int).Sub(all, misses))
	rate.Mul(rate, rates[lucky].Base)
	rest := new(big.Rat).Sub(big.NewRat(1, 1), rate)
	for i, entry := range t.Entries {
		rates[i].WithPity.Mul(rest, big.NewRat(entry.Weight, others))
	}
	rates[lucky].WithPity = rate
	return rates
}
