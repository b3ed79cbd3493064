package catalog

import (
	"fmt"
	"slices"
)

const (
	// oddsBudget takes a few seconds to spend.
	oddsBudget = 2_000_000_000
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

// Drop is the rate of one entry, summed over every way to reach it.
type Drop struct {
	Table string
	// Index is the entry's place in its table, from 0.
	Index int
	LootEntry
	Rate
}

// Odds returns the rate of every entry in a loot table and in those that it opens, outer
// tables first. An entry that opens a table is listed too, and has Loot set.
func (c *Catalog) Odds(lootID string) ([]Drop, error) { return c.odds(lootID, oddsBudget) }

func (c *Catalog) odds(lootID string, work budget) ([]Drop, error) {
	if c.Loot[lootID] == nil {
		return nil, fmt.Errorf("the catalog has no loot table %q", lootID)
	}
	var drops []Drop
	draws := map[string]Rate{lootID: {one, one}}
	room := budget(maxExactWords)
	for _, id := range c.outerFirst(lootID) {
		table := c.Loot[id]
		for i, chance := range table.rates(&work) {
			drop := Drop{id, i, table.Entries[i], draws[id].times(chance, &work)}
			drops = append(drops, Drop{id, i, drop.LootEntry, Rate{room.fit(drop.Base), room.fit(drop.WithPity)}})
			if drop.Loot == "" {
				continue
			}
			rolls := ratio(int64(c.Loot[drop.Loot].Rolls), 1)
			inner := drop.times(Rate{rolls, rolls}, &work)
			if other, reached := draws[drop.Loot]; reached {
				inner = Rate{work.add(inner.Base, other.Base), work.add(inner.WithPity, other.WithPity)}
			}
			draws[drop.Loot] = inner
		}
	}
	return drops, nil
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
		for _, entry := range slices.Backward(c.Loot[id].Entries) {
			visit(entry.Loot)
		}
		order = append(order, id)
	}
	visit(lootID)
	slices.Reverse(order)
	return order
}

// rates returns each entry's share of the table's own draws.
func (t *LootTable) rates(work *budget) []Rate {
	var total int64
	for _, entry := range t.Entries {
		total += entry.Weight
	}
	rates := make([]Rate, len(t.Entries))
	for i, entry := range t.Entries {
		share := ratio(entry.Weight, total)
		rates[i] = Rate{share, share}
	}
	lucky := slices.IndexFunc(t.Entries, func(e LootEntry) bool { return e.Pity != 0 })
	if lucky < 0 {
		return rates
	}
	// A wait for the entry reaches its kth draw with chance missᵏ⁻¹, and all but the last go by weight.
	miss := ratio(total-t.Entries[lucky].Weight, total)
	byWeight := work.powers(miss, t.Entries[lucky].Pity-1)
	wait := work.add(one, work.mul(miss, byWeight))
	byWeight = work.div(byWeight, wait)
	for i := range rates {
		rates[i].WithPity = work.mul(byWeight, rates[i].Base)
	}
	rates[lucky].WithPity = work.div(one, wait)
	return rates
}
