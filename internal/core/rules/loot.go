package rules

import (
	"cmp"
	"math/rand/v2"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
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

// lootRoll opens a table for goods that the player is owed.
func (d *draft) lootRoll(lootID string, count int64) error {
	table := d.Catalog.Loot[lootID]
	if table == nil {
		return undefined("loot table", lootID)
	}
	if err := cmp.Or(d.switches.CheckLoot(lootID), d.checkWindow("loot table", lootID, table.Window)); err != nil {
		return err
	}
	d.steps[d.current].LootID = lootID
	opening := d.Catalog.Opening(lootID)
	if err := d.countRolls(lootID, table, opening, count); err != nil {
		return err
	}
	worst := opening.Times(count)
	if worst.Amount > maxAmount {
		return overLimit(lootID, "units of one asset that this loot could give", worst.Amount, maxAmount)
	}
	roll := func(rng *rand.Rand) error {
		var drops spoils
		if err := d.open(rng, lootID, count, &drops); err != nil {
			return err
		}
		return d.giveOrMail(drops.goods, "source:loot")
	}
	if opening.Certain && worst.Work <= maxWork {
		if err := d.checkPatience(worst.Work); err != nil {
			return err
		}
		return roll(nil)
	}
	set(&d.openings, lootID, d.openings[lootID]+count)
	return d.chance(worst.Work, sum(worst.StackBytes(), d.mailBytes()), roll)
}

// countRolls takes nested tables at their average, so that a rare jackpot neither voids the roll
// that wins it nor forbids ten in a row. A lone opening is never too many.
func (d *draft) countRolls(lootID string, table *catalog.LootTable, opening catalog.Opening, count int64) error {
	first := d.rolls == 0
	own := product(count, int64(table.Rolls))
	if rolls := sum(int64(min(d.rolls, maxAmount)), own); rolls > maxRolls {
		return overLimit(lootID, "rolls in one command", rolls, maxRolls)
	}
	d.rolls += float64(own) + float64(float64(count)*opening.NestedRolls)
	if d.rolls >= maxRolls+1 && (!first || count > 1) {
		return overLimit(opening.Busiest, "rolls in one command", maxRolls+1, maxRolls)
	}
	return nil
}

// spoils is what an opening has won so far.
type spoils struct {
	tally
	coming arriving
}

// open takes a nil rng for a table that is certain.
func (d *draft) open(rng *rand.Rand, lootID string, count int64, drops *spoils) error {
	table := d.Catalog.Loot[lootID]
	for range count * int64(table.Rolls) {
		d.spend(1+len(table.Drops)/8, entryWork)
		wins := d.draw(rng, table)
		if len(wins) == 0 {
			d.noteDraw(events.Draw{Table: lootID, Entry: events.NoEntry})
		}
		for i, win := range wins {
			d.spend(entries(win.Gives), entryWork)
			goods, replaced, err := d.replaceCopies(win.Gives, &drops.coming)
			if err != nil {
				return err
			}
			if err := drops.add(goods, 1); err != nil {
				return err
			}
			d.noteDraw(events.Draw{
				Table: lootID, Entry: win.Entry, Also: i > 0, Goods: goods, Loot: win.Loot,
				Pity: win.ByPity, Duplicate: len(replaced) > 0, Replaced: replaced,
			})
			if win.Loot != "" {
				if err := d.open(rng, win.Loot, 1, drops); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (d *draft) draw(rng *rand.Rand, table *catalog.LootTable) []catalog.Win {
	misses := make([]int64, len(table.Counters()))
	for k, counter := range table.Counters() {
		misses[k] = d.counter(pityPrefix + counter)
	}
	wins := table.Draw(rng, misses)
	for k, counter := range table.Counters() {
		d.setCounter(pityPrefix+counter, misses[k])
	}
	return wins
}
