package catalog

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/pkg/commands"
)

// What one command can carry.
const (
	MaxEventBytes = 512 << 10
	// MaxWork is in units of roughly 100 ns.
	MaxWork = 5_000_000
)

// What rolled goods add to an event besides their ids, if they are mailed.
const (
	stackBytes    = 210
	instanceBytes = 470
	affixBytes    = 60
	// deadlineBytes includes the id of the player who answers for a mailed rental.
	deadlineBytes = 320
	counterBytes  = 32
	// tallyBytes is for a tally of like draws, and flagBytes for each of its flags. Draws that would
	// not fit an event whole are tallied, so this is all the room that they need.
	tallyBytes = 42
	flagBytes  = 17
	// envelopeBytes is ample for the rest of an event that only opens a table.
	envelopeBytes = 8 << 10
)

// Worst bounds what a roll can bring, however it falls. The rules check it before rolling, so
// whatever makes a roll give more, or record more, must be counted here. Sums stop at the largest int64.
type Worst struct {
	// Work is in the units of MaxWork, and Amount is the most of any one asset.
	Work, Amount int64
	// each is the bytes that every repeat adds. A stack or a counter is written once however often it
	// is drawn, so those take the lesser of stacks, for what is drawn, and pool, for all that could be.
	each, stacks, pool int64
}

// Bytes is the most that the goods and counters add to an event, if the goods are mailed.
func (w Worst) Bytes() int64 { return plus(w.each, w.StackBytes()) }

// StackBytes is the part of Bytes that is not for instances.
func (w Worst) StackBytes() int64 { return min(w.stacks, w.pool) }

// Times bounds count repeats.
func (w Worst) Times(count int64) Worst {
	return Worst{times(w.Work, count), times(w.Amount, count), times(w.each, count), times(w.stacks, count), w.pool}
}

// and bounds both of two things.
func (w Worst) and(o Worst) Worst {
	return Worst{plus(w.Work, o.Work), plus(w.Amount, o.Amount), plus(w.each, o.each), plus(w.stacks, o.stacks), plus(w.pool, o.pool)}
}

// or bounds either of two things.
func (w Worst) or(o Worst) Worst {
	return Worst{max(w.Work, o.Work), max(w.Amount, o.Amount), max(w.each, o.each), max(w.stacks, o.stacks), plus(w.pool, o.pool)}
}

// WorstOf bounds the giving of some goods.
func (c *Catalog) WorstOf(goods commands.Goods) (w Worst) {
	stack := func(id string) Worst {
		// The id is in a posting, a mail and the note that it is bound.
		bytes := stackBytes + 3*quoted(id)
		return Worst{Work: 3, stacks: bytes, pool: bytes}
	}
	var most int64
	var duplicates Worst
	for id, amount := range goods.Currencies {
		w, most = w.and(stack(id)), max(most, amount)
		if currency := c.Currencies[id]; currency != nil && (currency.Regen != nil || currency.DiscardOverflow) {
			// What accrued and what is discarded are postings of their own.
			w = w.and(stack(id)).and(stack(id))
		}
	}
	quantities := map[string]int64{}
	for _, item := range goods.Items {
		quantities[item.TemplateID] = plus(quantities[item.TemplateID], item.Quantity)
		most = max(most, quantities[item.TemplateID])
		template := c.Items[item.TemplateID]
		if template != nil && template.MaxOwned > 0 {
			duplicates = duplicates.and(c.WorstOf(template.Duplicate).Times(item.Quantity))
		}
		if template == nil || template.Equipment == nil {
			w = w.and(stack(item.TemplateID))
			continue
		}
		instance := Worst{Work: 30, each: instanceBytes + 2*quoted(item.TemplateID)}
		if template.ExpiresAfterSeconds > 0 {
			instance.each += deadlineBytes
		}
		for _, affix := range template.Equipment.Affixes {
			instance.each += affixBytes + quoted(affix.Stat)
		}
		w = w.and(instance.Times(item.Quantity))
	}
	w.Amount = most
	return w.and(duplicates)
}

// Opening describes opening a table once, with all that it nests.
type Opening struct {
	Worst
	// Certain is set if every opening gives the same.
	Certain bool
	// NestedRolls is how many rolls nested tables add on average, by weight, and Busiest the table
	// that adds most. A roll that opens a table counts as that table's rolls.
	NestedRolls float64
	Busiest     string
	spread      spread
}

// Opening describes a table that the catalog defines.
func (c *Catalog) Opening(lootID string) Opening {
	if known, ok := c.openings.Load(lootID); ok {
		return known.(Opening)
	}
	table := c.Loot[lootID]
	// From format 2 a counter may be shared, and must then move in turn with other rolls.
	opening := Opening{Certain: len(table.Entries) <= 1 && (len(table.Counters()) == 0 || c.Format() == format.One)}
	var entries, drops, counters Worst
	var added, mostAdded float64
	// Tables without entries have no weights, but the sums below are in units of them.
	weights := float64(max(table.scale.all.total(), 1))
	for i, prize := range table.Prizes() {
		worst, isEntry := c.WorstOf(prize.Gives), i < len(table.Entries)
		var weight float64
		if isEntry {
			weight = float64(table.Entries[i].Weight)
		} else {
			chance := table.Drops[i-len(table.Entries)].Chance
			weight, opening.Certain = weights*float64(chance)/float64(Certain), opening.Certain && chance == Certain
		}
		worst = worst.and(c.worstTally(lootID, prize, !isEntry || table.Entries[i].Pity != 0))
		if prize.Least != nil {
			worst, opening.Certain = worst.and(Worst{Work: 3 * int64(len(prize.Gives.Currencies)+len(prize.Gives.Items))}), false
		}
		if prize.Loot != "" {
			nested := c.Opening(prize.Loot)
			worst, opening.Certain = worst.and(nested.Worst), opening.Certain && nested.Certain
			// The conversion stops a fused multiply-add, which would round differently on some processors.
			adds := float64(weight * (float64(c.Loot[prize.Loot].Rolls-1) + nested.NestedRolls))
			if added += adds; adds > mostAdded {
				mostAdded, opening.Busiest = adds, prize.Loot
			}
		}
		if isEntry {
			entries = entries.or(worst)
		} else {
			drops = drops.and(worst).and(Worst{Work: 1})
		}
	}
	for _, counter := range table.Counters() {
		bytes := counterBytes + quoted(counter)
		counters = counters.and(Worst{stacks: bytes, pool: bytes})
	}
	if len(table.Entries) == 0 {
		entries = c.worstTally(lootID, &Prize{}, false)
	}
	draw := entries.and(drops).and(Worst{Work: 4 + int64(len(table.Entries))/32})
	opening.Worst = draw.Times(int64(table.Rolls)).and(counters)
	opening.NestedRolls = float64(table.Rolls) * added / weights
	opening.spread = c.spreadOf(table)
	c.openings.Store(lootID, opening)
	return opening
}

// worstTally bounds the record of a prize's draws. There is a tally for each way that its flags can
// fall: one flag marks a duplicate, and another, if flagged, pity or a roll's further prize.
func (c *Catalog) worstTally(lootID string, prize *Prize, flagged bool) Worst {
	bytes, kinds := tallyBytes+quoted(lootID), int64(1)
	limited := func(item commands.Item) bool {
		template := c.Items[item.TemplateID]
		return template != nil && template.MaxOwned > 0
	}
	for _, flag := range []bool{flagged, slices.ContainsFunc(prize.Gives.Items, limited)} {
		if flag {
			bytes, kinds = bytes+flagBytes, 2*kinds
		}
	}
	return Worst{stacks: bytes, pool: kinds * bytes}
}

// Excess says why no command could carry the worst, or is empty if one could.
func (w Worst) Excess() string {
	switch {
	case w.Bytes() > MaxEventBytes-envelopeBytes:
		return fmt.Sprintf("could give more goods than fit an event of %d KiB", MaxEventBytes>>10)
	case w.Amount > commands.MaxAmount:
		return fmt.Sprintf("could give more than %d of one asset", int64(commands.MaxAmount))
	case w.Work > MaxWork-envelopeBytes:
		return "could take more draws than one command's budget of work allows"
	}
	return ""
}

// quoted is an id's length in JSON. Ids have no control characters.
func quoted(id string) int64 { return int64(len(id) + strings.Count(id, `"`) + strings.Count(id, `\`)) }

func plus(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

func times(a, b int64) int64 {
	if b != 0 && a > math.MaxInt64/b {
		return math.MaxInt64
	}
	return a * b
}
