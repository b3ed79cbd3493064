package catalog

import (
	"maps"
	"slices"
	"time"

	"github.com/satchel/satchel/pkg/commands"
)

// Check is [Read] with the slower checks too, whose findings are warnings: such a catalog loads.
// What has closed by now is left out of them.
func Check(path string, now time.Time) (c *Catalog, text []byte, warnings []Problem, err error) {
	var l loader
	if c, text, err = l.read(path); err != nil {
		return nil, nil, nil, err
	}
	return c, text, l.slowWarnings(c, now), nil
}

// CheckText is [Check] for a file's bytes.
func CheckText(saved []byte, now time.Time) (c *Catalog, text []byte, warnings []Problem, err error) {
	var l loader
	if c, text, err = l.load("", saved, maxFileBytes); err != nil {
		return nil, nil, nil, err
	}
	return c, text, l.slowWarnings(c, now), nil
}

func (l *loader) slowWarnings(c *Catalog, now time.Time) []Problem {
	for _, warn := range l.warnings {
		warn(c)
	}
	l.warnOfOpenings(c)
	l.warnOfProfit(c, now)
	return l.error("").Problems
}

// warnOfOpenings names each table that the rules would always refuse to open.
func (l *loader) warnOfOpenings(c *Catalog) {
	for _, id := range slices.Sorted(maps.Keys(c.Loot)) {
		if excess := c.Opening(id).Excess(); excess != "" {
			l.places[place{"loot", id}].problem("can never be opened: one opening %s", excess)
		}
	}
}

// warnIfUnholdable names a cost or a requirement that asks for more than a player can hold.
func (v value) warnIfUnholdable(c *Catalog, goods commands.Goods) {
	for _, name := range slices.Sorted(maps.Keys(goods.Currencies)) {
		currencies, most := []string{name}, int64(0)
		if pool := c.Pools[name]; pool != nil {
			currencies = pool.SpendFrom
		}
		for _, id := range currencies {
			most = plus(most, c.Currencies[id].Cap)
		}
		if goods.Currencies[name] > most {
			v.problem("can never be met: it asks for %d of %q, and cap allows %d", goods.Currencies[name], name, most)
		}
	}
	for _, item := range goods.Items {
		if most := c.Items[item.TemplateID].MaxOwned; most > 0 && item.Quantity > most {
			v.problem("can never be met: it asks for %d of %q, and maxOwned allows %d", item.Quantity, item.TemplateID, most)
		}
	}
}
