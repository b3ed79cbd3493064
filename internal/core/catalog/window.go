package catalog

import (
	"maps"
	"slices"
)

func window(from, until value) Window {
	w := Window{from.time(), until.time()}
	if w.empty() {
		until.problem("must be after from")
	}
	return w
}

func (w Window) empty() bool { return !w.Until.IsZero() && !w.Until.After(w.From) }

// within returns the time that two windows share.
func (w Window) within(other Window) Window {
	if other.From.After(w.From) {
		w.From = other.From
	}
	if w.Until.IsZero() || !other.Until.IsZero() && other.Until.Before(w.Until) {
		w.Until = other.Until
	}
	return w
}

// narrowWindows closes each table and offer whenever a table that it may open is closed. Otherwise
// a roll would decide whether a command is accepted.
func (l *loader) narrowWindows(c *Catalog) {
	narrow := func(outer *Window, inner string, at value) (narrowed bool) {
		table := c.Loot[inner]
		if table == nil || outer.empty() || table.empty() {
			return false
		}
		was := *outer
		if *outer = was.within(table.Window); outer.empty() {
			at.problem("can never be used: it is not open at any time when the table %q is", inner)
		}
		return *outer != was
	}
	seen := map[string]bool{}
	var visit func(string)
	visit = func(id string) {
		if seen[id] {
			return
		}
		seen[id] = true
		for _, reference := range l.nested[id] {
			inner := reference.node.Value
			if visit(inner); narrow(&c.Loot[id].Window, inner, reference) {
				l.warnings = append(l.warnings, func(*Catalog) {
					reference.problem("closes all of %q whenever %q is closed: give both the same from and until if that is meant", id, inner)
				})
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(l.nested)) {
		visit(id)
	}
	for _, id := range slices.Sorted(maps.Keys(c.Offers)) {
		narrow(&c.Offers[id].Window, c.Offers[id].Loot, l.places[place{"offers", id}])
	}
}
