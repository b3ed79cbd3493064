package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

const (
	// maxRolls is the most that one command may roll.
	maxRolls = 1000
	maxDrops = 1000
	// These bound the size of exact odds.
	maxPityEntries = 8
	maxPity        = 10_000
	maxNesting     = 16
)

func (v value) lootID() string { return v.refer(v.id(), "loot", hasLoot) }

func (v value) lootTable() *LootTable {
	r := v.record("rolls", "entries", "drops", "from", "until")
	table := &LootTable{
		Rolls:  r.optional("rolls").integer(1, maxRolls, 1),
		Window: window(r.added("from"), r.added("until")),
	}
	entries, drops := r.optional("entries"), r.added("drops")
	if !drops.absent() {
		for _, element := range drops.atMost(maxDrops, drops.filledList()) {
			d := element.record("chance", "gives", "loot")
			table.Drops = append(table.Drops, Drop{d.required("chance").chance(), d.prize(v.key)})
		}
	}
	if drops.absent() || !entries.absent() {
		entries.lootEntries(v.key, table)
	}
	return table
}

func (v value) lootEntries(tableID string, table *LootTable) {
	var total int64
	var counters []string
	unnamed := 0
	for _, element := range v.filledList() {
		e := element.record("weight", "gives", "loot", "pity")
		entry := LootEntry{Weight: e.required("weight").amount(0), Prize: e.prize(tableID)}
		if !e.optional("gives").absent() && !e.optional("loot").absent() {
			element.problem("has both gives and loot: put the goods in the other table, or in an entry of their own")
		}
		pity := e.optional("pity")
		if pity.pity(&entry); entry.Pity != 0 && len(counters) <= maxPityEntries {
			counter := cmp.Or(entry.Counter, tableID)
			if entry.Counter == "" {
				if unnamed++; unnamed > 1 {
					counter += "#" + strconv.Itoa(unnamed)
				}
			}
			pity.checkCounter(counter, counters)
			counters = append(counters, counter)
		}
		total = min(total+entry.Weight, commands.MaxAmount+1)
		table.Entries = append(table.Entries, entry)
	}
	if total > commands.MaxAmount {
		v.problem("has weights that add up to more than %d", int64(commands.MaxAmount))
	} else if !table.measure(counters) {
		v.problem("has weights too large for so fine a pity step: make them add up to at most %d", Certain)
	}
}

func (v value) checkCounter(counter string, earlier []string) {
	if len(earlier) > 0 {
		v.needsTwo()
	}
	if len(earlier) == maxPityEntries {
		v.problem("is one too many: a table has up to %d entries with pity", maxPityEntries)
	} else if slices.Contains(earlier, counter) {
		v.problem("shares the counter %q with an earlier entry: put both prizes in a table that one entry opens", counter)
	}
}

func (v value) pity(entry *LootEntry) {
	if !v.isMapping() {
		entry.Pity = v.whole(1, maxPity, 0)
		return
	}
	v.needsTwo()
	r := v.record("at", "softFrom", "step", "counter")
	entry.Pity, entry.Counter = r.required("at").whole(1, maxPity, 0), r.optional("counter").id()
	if r.optional("softFrom").absent() && r.optional("step").absent() {
		return
	}
	entry.SoftFrom, entry.Step = r.required("softFrom").whole(1, maxPity, 0), r.required("step").chance()
	if entry.Pity != 0 && entry.SoftFrom >= entry.Pity {
		r.optional("softFrom").problem("must be before at, %d", entry.Pity)
	}
}

func (r record) prize(tableID string) Prize {
	loot := r.optional("loot")
	prize := Prize{Loot: loot.lootID()}
	if prize.Loot != "" {
		r.nested[tableID] = append(r.nested[tableID], loot)
	}
	varies := false
	most, least := r.optional("gives").record("currencies", "items").goodsKeys(given, func(amount value) Band {
		if !amount.isMapping() {
			return amount.fixed()
		}
		amount.needsTwo()
		ends := amount.record("min", "max")
		band := amount.band(ends.required("min"), ends.required("max"))
		varies = varies || band.Min != band.Max
		return band
	})
	if prize.Gives = most; varies {
		prize.Least = &least
	}
	return prize
}

func (v value) band(least, most value) Band {
	band := Band{least.whole(0, commands.MaxAmount, 0), most.amount(commands.MaxAmount)}
	if band.Min > band.Max {
		v.problem("has min %d above max %d", band.Min, band.Max)
	}
	return band
}

// checkNesting reports each reference that closes a cycle of loot tables or nests them too deeply.
func (l *loader) checkNesting() {
	heights := map[string]int{} // of each finished table, itself included
	opened := map[string]int{}  // each unfinished table's place in trail
	var trail []string
	var visit func(string) int
	visit = func(table string) int {
		if height, finished := heights[table]; finished {
			return height
		}
		opened[table], trail = len(trail), append(trail, intake.Echo(table))
		height := 1
		for _, reference := range l.nested[table] {
			inner := reference.node.Value
			if start, isOpen := opened[inner]; isOpen {
				cycle := trail[start:]
				if len(cycle) > maxNesting {
					cycle = slices.Concat(cycle[:maxNesting], []string{"…"})
				}
				reference.problem("makes a cycle: %s → %s", strings.Join(cycle, " → "), inner)
				continue
			}
			below := visit(inner)
			if below == maxNesting {
				reference.problem("nests loot tables more than %d deep", maxNesting)
			}
			height = max(height, below+1)
		}
		delete(opened, table)
		trail, heights[table] = trail[:len(trail)-1], height
		return height
	}
	for _, table := range slices.Sorted(maps.Keys(l.nested)) {
		visit(table)
	}
}
