package rules

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// quota is a limit, and the counter that holds how much of it a player has used.
type quota struct {
	counter string
	// Per is empty on a limit for life.
	catalog.Limit
}

// offerQuotas puts the limit for life first, so that nobody is told to wait for a reset that cannot help.
// Counting costs a document, so what has no limit is not counted.
func offerQuotas(id string, offer *catalog.Offer) (quotas []quota) {
	if offer.LimitPerPlayer > 0 {
		quotas = append(quotas, quota{"offer:" + id, catalog.Limit{Count: offer.LimitPerPlayer}})
	}
	if offer.Limit != nil {
		quotas = append(quotas, quota{"limit:offer:" + id, *offer.Limit})
	}
	return quotas
}

func recipeQuotas(id string, recipe *catalog.Recipe) []quota {
	if recipe.Limit == nil {
		return nil
	}
	return []quota{{"limit:recipe:" + id, *recipe.Limit}}
}

// used counts nothing that was written in an earlier period, so a reset needs no event.
func (d *draft) used(q quota) int64 {
	used := d.counter(q.counter)
	if _, written := d.effects.Counters[q.counter]; written || used == 0 || q.Per == "" {
		return used
	}
	if d.Now.Before(d.Catalog.Reset.End(q.Per, d.player.CounterSetAt(q.counter))) {
		return used
	}
	return 0
}

// resetsAt is zero for a limit for life.
func (d *draft) resetsAt(q quota) time.Time {
	if q.Per == "" {
		return time.Time{}
	}
	return d.Catalog.Reset.End(q.Per, d.Now)
}

// meetTerms checks who may buy or craft id, and counts that they do so count times.
func (d *draft) meetTerms(id, what string, requires *catalog.Requirement, quotas []quota, count int64) error {
	if err := d.checkRequirement(id, requires); err != nil {
		return err
	}
	for _, q := range quotas {
		d.spend(1, documentWork)
		used := sum(d.used(q), count)
		if used > q.Count {
			err := overLimit(id, what, used, q.Count)
			if rejection, ok := errors.AsType[*events.Error](err); ok && q.Per != "" {
				rejection.Details.ResetsAt = new(d.resetsAt(q))
			}
			return err
		}
		d.restartCounter(q.counter, used)
	}
	return nil
}

// checkRequirement names the first thing that is missing.
func (d *draft) checkRequirement(id string, requires *catalog.Requirement) error {
	if requires == nil {
		return nil
	}
	if level := d.level(); level < requires.Level {
		return reject(events.NotAllowed, events.Details{ID: id, Required: new(int64(requires.Level)), Actual: new(int64(level))},
			"%q requires level %d, and the player is at level %d", id, requires.Level, level)
	}
	missing := func(asset string, required, available int64) error {
		return reject(events.NotAllowed, events.Details{ID: id, Asset: asset, Required: new(required), Available: new(available)},
			"%q requires %d of %s, and the player has %d", id, required, asset, available)
	}
	d.spend(entries(requires.Goods), entryWork)
	goods, err := merged(requires.Goods)
	if err != nil {
		return err
	}
	for _, name := range currenciesOf(goods) {
		var held int64
		for _, currency := range d.currenciesUnder(name) {
			held = sum(held, d.balance(currency))
		}
		if held < goods.Currencies[name] {
			return missing(currencyAsset(name), goods.Currencies[name], held)
		}
	}
	for _, item := range goods.Items {
		held := d.bag.held(item.TemplateID)
		if isEquipment(d.Catalog, item.TemplateID) {
			if held, err = d.usable(item); err != nil {
				return err
			}
		}
		if held < item.Quantity {
			return missing(itemAsset(item.TemplateID), item.Quantity, held)
		}
	}
	return nil
}

func isEquipment(c *catalog.Catalog, templateID string) bool {
	return c.Items[templateID] != nil && c.Items[templateID].Equipment != nil
}

// usable counts, up to the quantity wanted, the instances that the player carries or wears and could act on.
func (d *draft) usable(wanted commands.Item) (count int64, _ error) {
	// One that is in none of the player's stored documents came with this command.
	ids := candidatesFor(d.player, wanted.TemplateID)
	stored := map[string]bool{}
	for _, id := range ids {
		stored[id] = true
	}
	for _, image := range d.written {
		if instance, ok := image.(*state.Instance); ok && !stored[instance.InstanceID] {
			ids = append(ids, instance.InstanceID)
		}
	}
	d.spend(d.player.Bag().Used()+len(ids)+len(d.written), 1)
	if err := d.checkWork(); err != nil {
		return 0, err
	}
	for ; len(ids) > 0 && count < wanted.Quantity; ids = ids[min(len(ids), candidatesAtOnce):] {
		instances, err := d.instances(ids[:min(len(ids), candidatesAtOnce)])
		if err != nil {
			return 0, err
		}
		for _, instance := range instances {
			if instance.TemplateID == wanted.TemplateID && instance.Owner == d.self && !d.staked[instance.InstanceID] && !d.lapsed(instance) {
				count++
			}
		}
	}
	return count, nil
}

// candidatesAtOnce is how many instances a requirement loads before it sees whether they are enough.
const candidatesAtOnce = 256

// candidatesFor lists all that is worn, whose templates a profile does not have, and a template's instances in the bag.
func candidatesFor(player *state.Player, templateID string) []string {
	return append(slices.Sorted(maps.Values(player.Profile().Equipment)), player.Bag().InstancesOf(templateID)...)
}

func (f *forecast) requirement(requires *catalog.Requirement) {
	if requires == nil || f.player == nil {
		return
	}
	for _, item := range requires.Goods.Items {
		if isEquipment(f.catalog, item.TemplateID) && !f.required[item.TemplateID] {
			set(&f.required, item.TemplateID, true)
			ids := candidatesFor(f.player, item.TemplateID)
			f.instances(ids[:min(len(ids), candidatesAtOnce)]...)
		}
	}
}
