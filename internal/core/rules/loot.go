package rules

import (
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

func init() {
	define(command[commands.LootRoll]{
		about: "Opens a catalog loot table. What does not fit is mailed.",
		event: "satchel.loot.rolled",
		parse: func(o intake.Object) commands.LootRoll {
			return commands.LootRoll{LootID: o.ID("lootId"), Count: o.AmountOr("count", 1)}
		},
		rule: func(d *draft, c commands.LootRoll) error { return d.lootRoll(c.LootID, c.Count) },
	})
}

func (d *draft) lootRoll(lootID string, count int64) error {
	var drops tally
	if err := d.open(lootID, count, &drops); err != nil {
		return err
	}
	return d.giveOrMail(drops.goods, "source:loot")
}

func (d *draft) open(lootID string, count int64, drops *tally) error {
	table := d.Catalog.Loot[lootID]
	if table == nil {
		return undefined("loot table", lootID)
	}
	draws := product(count, int64(table.Rolls))
	if d.rolls = sum(d.rolls, draws); d.rolls > maxRolls {
		return overLimit(lootID, "rolls in one command", d.rolls, maxRolls)
	}
	for range draws {
		entry := d.draw(lootID, table)
		if err := drops.add(entry.Gives, 1); err != nil {
			return err
		}
		if entry.Loot != "" {
			// The nested table's draws count in place of this one, or a lucky drop could pass the limit.
			d.rolls--
			if err := d.open(entry.Loot, 1, drops); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *draft) draw(lootID string, table *catalog.LootTable) *catalog.LootEntry {
	var total int64
	var pitied *catalog.LootEntry
	for i := range table.Entries {
		total = sum(total, table.Entries[i].Weight)
		if table.Entries[i].Pity > 0 {
			pitied = &table.Entries[i]
		}
	}
	i := 0
	for point := d.random().Int64N(total); point >= table.Entries[i].Weight; i++ {
		point -= table.Entries[i].Weight
	}
	entry := &table.Entries[i]
	if pitied != nil {
		name := "pity:" + lootID
		misses := d.counter(name) + 1
		if entry == pitied || misses >= pitied.Pity {
			entry, misses = pitied, 0
		}
		d.setCounter(name, misses)
	}
	return entry
}
