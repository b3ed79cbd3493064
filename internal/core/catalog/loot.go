package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

const (
	// maxRolls is the most that one command may roll.
	maxRolls = 1000
	// These two bound the size of exact odds.
	maxPity    = 10_000
	maxNesting = 16
)

func (v value) lootTable() *LootTable {
	r := v.record("rolls", "entries")
	table := &LootTable{Rolls: r.optional("rolls").integer(1, maxRolls, 1)}
	entries := r.optional("entries")
	var total int64
	pityLine := 0
	for _, element := range entries.filledList() {
		e := element.record("weight", "gives", "loot", "pity")
		gives, loot, pity := e.optional("gives"), e.optional("loot"), e.optional("pity")
		entry := LootEntry{
			Weight: e.required("weight").amount(0),
			Gives:  gives.goods(given),
			Loot:   loot.refer(loot.id(), "loot", hasLoot),
			Pity:   pity.whole(1, maxPity, 0),
		}
		if !gives.absent() && !loot.absent() {
			element.problem("has both gives and loot: put the goods in the other table, or in an entry of their own")
		}
		if entry.Loot != "" {
			v.nested[v.key] = append(v.nested[v.key], loot)
		}
		if entry.Pity != 0 && pityLine != 0 {
			pity.problem("is the table's second: the first is on line %d, and a table has one", pityLine)
		} else if entry.Pity != 0 {
			pityLine = pity.line
		}
		total = min(total+entry.Weight, commands.MaxAmount+1)
		table.Entries = append(table.Entries, entry)
	}
	if total > commands.MaxAmount {
		entries.problem("has weights that add up to more than %d", int64(commands.MaxAmount))
	}
	return table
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
