package catalog

import (
	"maps"
	"slices"
	"time"
)

// Check is [Read] with the slower checks too, whose findings are warnings: such a catalog loads.
// What has closed by now is left out of them.
func Check(path string, now time.Time) (c *Catalog, warnings []Problem, err error) {
	var l loader
	if c, _, err = l.read(path); err != nil {
		return nil, nil, err
	}
	for _, warn := range l.warnings {
		warn()
	}
	l.warnOfOpenings(c)
	l.warnOfProfit(c, now)
	return c, l.error(path).Problems, nil
}

// warnOfOpenings names each table that the rules would always refuse to open.
func (l *loader) warnOfOpenings(c *Catalog) {
	for _, id := range slices.Sorted(maps.Keys(c.Loot)) {
		if excess := c.Opening(id).Excess(); excess != "" {
			l.places[place{"loot", id}].problem("can never be opened: one opening %s", excess)
		}
	}
}
