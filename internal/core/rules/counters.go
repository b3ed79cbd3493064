package rules

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

func init() {
	define(command[commands.CounterSet]{
		about: "Sets a player's pity, use of a limit, cooldown or progress of regen, as when importing a running game.",
		event: "satchel.counter.set",
		since: format.Two,
		parse: func(o intake.Object) commands.CounterSet {
			return commands.CounterSet{Name: o.CounterName("name"), Value: int64(o.Index("value"))}
		},
		rule: (*draft).counterSet,
	})
}

// With an id, these name a counter. A quota names its own.
const (
	pityPrefix     = "pity:"
	cooldownPrefix = "cooldown:"
	regenPrefix    = "regen:"
)

// counterBytes is the most that a counter adds to an event besides its name.
const counterBytes = 48

func (d *draft) counterSet(c commands.CounterSet) error {
	_, id, _ := strings.Cut(c.Name, ":")
	switch q, isQuota := d.quotaNamed(c.Name); {
	case isQuota:
		d.restartCounter(q.counter, c.Value)
		return nil
	case c.Name == pityPrefix+id && d.countsPity(id):
		return d.setPity(c)
	case c.Name == cooldownPrefix+id && d.cooldownOf(id) > 0:
		if c.Value > d.cooldownOf(id) {
			return overLimit(c.Name, "seconds of cooldown", c.Value, d.cooldownOf(id))
		}
		// An end of now would still refuse a use that was sent a moment ago.
		var end int64
		if c.Value > 0 {
			end = d.Now.UnixMilli() + 1000*c.Value
		}
		d.restartCounter(c.Name, end)
		return nil
	case c.Name == regenPrefix+id && d.regenOf(id) != nil:
		every := d.regenOf(id).EverySeconds
		if c.Value > every {
			return overLimit(c.Name, "seconds until a refill", c.Value, every)
		}
		d.setBalance(id, d.balance(id))
		d.setRegenClock(id, d.Now.UnixMilli()-1000*(every-c.Value))
		return nil
	}
	return undefined("counter", c.Name)
}

func (d *draft) quotaNamed(name string) (quota, bool) {
	var quotas []quota
	kind, id, _ := strings.Cut(strings.TrimPrefix(name, "limit:"), ":")
	if offer := d.Catalog.Offers[id]; offer != nil && kind == "offer" {
		quotas = offerQuotas(id, offer)
	} else if recipe := d.Catalog.Recipes[id]; recipe != nil {
		quotas = recipeQuotas(id, recipe)
	}
	for _, q := range quotas {
		if q.counter == name {
			return q, true
		}
	}
	return quota{}, false
}

func (d *draft) countsPity(counter string) bool {
	d.spend(len(d.Catalog.Loot), 1)
	for _, table := range d.Catalog.Loot {
		if slices.Contains(table.Counters(), counter) {
			return true
		}
	}
	return false
}

// setPity waits behind the rolls of earlier steps, which move the same counters.
func (d *draft) setPity(c commands.CounterSet) error {
	if len(d.chances) == 0 {
		d.setCounter(c.Name, c.Value)
		return nil
	}
	return d.chance(1, counterBytes+2*int64(len(c.Name)), func(*rand.Rand) error {
		d.setCounter(c.Name, c.Value)
		return nil
	})
}

// restartCounter writes a counter even if its value is unchanged, since the time of writing counts.
func (d *draft) restartCounter(name string, value int64) { set(&d.effects.Counters, name, value) }

// cooldownOf is in seconds, and 0 for an item that has none.
func (d *draft) cooldownOf(templateID string) int64 {
	if template := d.Catalog.Items[templateID]; template != nil && template.Use != nil {
		return template.Use.CooldownSeconds
	}
	return 0
}

// readyAt is when an item's last cooldown ends.
func (d *draft) readyAt(templateID string) time.Time {
	name := cooldownPrefix + templateID
	end := d.counter(name)
	if _, restarted := d.effects.Counters[name]; !restarted {
		// The catalog may have shortened the cooldown since the last use.
		end = min(end, d.player.CounterSetAt(name).UnixMilli()+1000*d.cooldownOf(templateID))
	}
	return time.UnixMilli(end).UTC()
}
