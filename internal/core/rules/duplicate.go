package rules

import (
	"maps"
	"slices"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
)

// A copy that is past maxOwned when it leaves an escrow goes to the sink, and the source gives its goods.
const (
	duplicateSink   = "sink:duplicate"
	duplicateSource = "source:duplicate"
)

// gearCount counts the player's instances of templates with maxOwned.
type gearCount struct {
	// stored is nil until it is needed.
	stored, gained map[string]int64
	// sifted is how many instances the command has read from mail.
	sifted int
}

// arriving counts, by template, the copies that are on their way to the player.
type arriving map[string]int64

// limited returns a template if it has maxOwned.
func limited(c *catalog.Catalog, templateID string) *catalog.Item {
	if template := c.Items[templateID]; template != nil && template.MaxOwned > 0 {
		return template
	}
	return nil
}

// excess says how many of some more copies are past maxOwned, and counts the others as arriving.
func (d *draft) excess(templateID string, quantity int64, coming *arriving) (int64, error) {
	template := limited(d.Catalog, templateID)
	if template == nil {
		return 0, nil
	}
	owned := d.bag.held(templateID)
	if template.Equipment != nil {
		if err := d.countGear(); err != nil {
			return 0, err
		}
		owned = max(0, d.gearCount.stored[templateID]+d.gearCount.gained[templateID])
	}
	// A copy that pays a debt is never owned.
	kept := min(quantity, max(0, max(0, template.MaxOwned-owned)+d.debt(itemAsset(templateID))-(*coming)[templateID]))
	set((*map[string]int64)(coming), templateID, (*coming)[templateID]+kept)
	return quantity - kept, nil
}

// countGear reads the stored player once a command. A rental past its deadline is not owned.
func (d *draft) countGear() error {
	if d.gearCount.stored != nil {
		return nil
	}
	counts, uncertain := limitedGear(d.player, d.Catalog)
	instances, err := d.instances(uncertain)
	if err != nil {
		return err
	}
	for _, instance := range instances {
		// An earlier step may have destroyed it, which gained has counted.
		if !d.lapsed(instance) {
			counts[instance.TemplateID]++
		}
	}
	d.spend(d.player.Bag().Used(), 1)
	d.gearCount.stored = counts
	return nil
}

// limitedGear counts what the bag's slots tell, and lists the instances that must be read: those
// that are worn, and rentals.
func limitedGear(p *state.Player, c *catalog.Catalog) (counts map[string]int64, uncertain []string) {
	counts, uncertain = map[string]int64{}, slices.Sorted(maps.Values(p.Profile().Equipment))
	for slot := range p.Bag().Instances() {
		switch template := limited(c, slot.TemplateID); {
		case template == nil:
		case template.ExpiresAfterSeconds > 0:
			uncertain = append(uncertain, slot.InstanceID)
		default:
			counts[slot.TemplateID]++
		}
	}
	return counts, uncertain
}

func (d *draft) noteGear(templateID, from, to string) {
	switch {
	case limited(d.Catalog, templateID) == nil:
	case to == d.self:
		set(&d.gearCount.gained, templateID, d.gearCount.gained[templateID]+1)
	case from == d.self:
		set(&d.gearCount.gained, templateID, d.gearCount.gained[templateID]-1)
	}
}

// splitCopies divides items into those that the player may own and those past maxOwned.
func (d *draft) splitCopies(items []commands.Item, coming *arriving) (kept, copies []commands.Item, err error) {
	if !slices.ContainsFunc(items, func(item commands.Item) bool { return limited(d.Catalog, item.TemplateID) != nil }) {
		return items, nil, nil
	}
	for _, item := range items {
		n, err := d.excess(item.TemplateID, item.Quantity, coming)
		if err != nil {
			return nil, nil, err
		}
		if n > 0 {
			copies = append(copies, commands.Item{TemplateID: item.TemplateID, Quantity: n})
		}
		if item.Quantity -= n; item.Quantity > 0 {
			kept = append(kept, item)
		}
	}
	return kept, copies, nil
}

// addDuplicates adds the goods that copies arrive as.
func (d *draft) addDuplicates(to *tally, copies ...commands.Item) error {
	for _, item := range copies {
		goods := d.Catalog.Items[item.TemplateID].Duplicate
		d.spend(entries(goods), entryWork)
		if err := to.add(goods, item.Quantity); err != nil {
			return err
		}
	}
	return nil
}

// replaceCopies is for goods that are about to be made, so the copies that it returns never exist.
func (d *draft) replaceCopies(goods commands.Goods, coming *arriving) (commands.Goods, []commands.Item, error) {
	kept, copies, err := d.splitCopies(goods.Items, coming)
	if err != nil || len(copies) == 0 {
		return goods, nil, err
	}
	// The kept items stay out of the tally, which would drop their attributes.
	instead := tally{goods: commands.Goods{Currencies: maps.Clone(goods.Currencies)}}
	err = d.addDuplicates(&instead, copies...)
	return commands.Goods{Currencies: instead.goods.Currencies, Items: slices.Concat(kept, instead.goods.Items)}, copies, err
}

// convertCopies destroys copies that an escrow holds, and gives their goods as owed.
func (d *draft) convertCopies(copies commands.Goods, escrow string) error {
	if entries(copies) == 0 {
		return nil
	}
	var instead tally
	if err := d.addDuplicates(&instead, copies.Items...); err != nil {
		return err
	}
	instances, err := d.instances(copies.Instances)
	if err != nil {
		return err
	}
	for _, instance := range instances {
		if err := d.addDuplicates(&instead, commands.Item{TemplateID: instance.TemplateID, Quantity: 1}); err != nil {
			return err
		}
	}
	if err := d.transfer(copies, escrow, duplicateSink); err != nil {
		return err
	}
	return d.giveOrMail(instead.goods, duplicateSource)
}

// convertible is how many copies one command still has the means to convert.
func (d *draft) convertible(templateID string) int64 {
	goods := d.Catalog.Items[templateID].Duplicate
	d.spend(entries(goods), entryWork)
	most, instances := maxAmount/max(1, d.Catalog.WorstOf(goods).Amount), int64(0)
	for _, item := range goods.Items {
		if d.Catalog.Items[item.TemplateID].Equipment != nil {
			instances = sum(instances, item.Quantity)
		}
	}
	if instances > 0 {
		return max(0, int64(maxMinted-len(d.created.Instances))) / instances
	}
	return most
}

// gearLimits loads what countGear reads, if any equipment has maxOwned.
func (f *forecast) gearLimits() {
	if f.player != nil && f.catalog.LimitsEquipment() {
		_, uncertain := limitedGear(f.player, f.catalog)
		f.instances(uncertain...)
	}
}
