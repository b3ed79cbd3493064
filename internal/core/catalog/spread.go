package catalog

import (
	"math"
	"slices"
)

// rarity is ln 2^128. Luck that rare is no easier to meet than a secret is to guess.
const rarity = 89

// spread describes the bytes that one draw's instances add to an event. A nested table counts at its worst.
type spread struct {
	rolls int64
	// mean and meanSquare are without pity, and most is the largest prize.
	mean, meanSquare, most float64
	// Pity adds at most pitied for each draw, and pitiedOnce for the counters that the player came with.
	pitied, pitiedOnce float64
}

// The conversions in this file stop fused multiply-adds, which would round differently on some processors.
func (c *Catalog) spreadOf(table *LootTable) spread {
	s := spread{rolls: int64(table.Rolls)}
	for i, prize := range table.Prizes() {
		bytes := float64(c.WorstOf(prize.Gives).each)
		if prize.Loot != "" {
			bytes += float64(c.Opening(prize.Loot).each)
		}
		var chance float64
		if i < len(table.Entries) {
			chance = float64(table.Entries[i].Weight) / float64(table.scale.all.total())
		} else {
			chance = float64(table.Drops[i-len(table.Entries)].Chance) / float64(Certain)
		}
		s.mean, s.meanSquare, s.most = s.mean+float64(chance*bytes), s.meanSquare+float64(chance*bytes*bytes), max(s.most, bytes)
		if k := slices.Index(table.scale.pitied, i); k >= 0 && bytes > 0 {
			s.pitied, s.pitiedOnce = s.pitied+bytes/float64(c.drawsPerPity(table, k)), s.pitiedOnce+bytes
		}
	}
	return s
}

// drawsPerPity is the fewest of a table's draws between two that pity wins on one of its counters.
func (c *Catalog) drawsPerPity(table *LootTable, k int) int64 {
	for _, other := range c.Loot {
		if other != table && slices.Contains(other.Counters(), table.Counters()[k]) {
			return 1
		}
	}
	entry := &table.Entries[table.scale.pitied[k]]
	if entry.Step > 0 {
		return max(1, min(entry.SoftFrom, entry.Pity))
	}
	return entry.Pity
}

// InstanceBytes bounds what the instances from count openings add to an event, however the openings
// are divided among steps. A rare prize is not taken to fall on every draw: by Bernstein's
// inequality, the chance of passing the bound is under 2^-128.
func (o Opening) InstanceBytes(count int64) int64 {
	s, worst := o.spread, times(o.each, count)
	draws := float64(times(count, s.rolls))
	bound := float64(draws*(s.mean+s.pitied)) + s.pitiedOnce + math.Sqrt(2*rarity*draws*s.meanSquare) + float64(2.0/3*rarity*s.most)
	if bound < float64(worst) {
		return int64(math.Ceil(bound))
	}
	return worst
}

// Excess says why no command could carry one opening, or is empty if one could.
func (o Opening) Excess() string {
	o.each = o.InstanceBytes(1)
	return o.Worst.Excess()
}
