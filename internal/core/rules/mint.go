package rules

import (
	"math"
	"math/rand/v2"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// mintOwnable is mint for goods that go straight to the player, with duplicates in place of copies past maxOwned.
func (d *draft) mintOwnable(goods commands.Goods, source string) (commands.Goods, error) {
	var coming arriving
	goods, _, err := d.replaceCopies(goods, &coming)
	if err != nil {
		return goods, err
	}
	return d.mint(goods, source)
}

// mint checks new goods against the catalog, and turns their equipment into instances that the
// source holds. The result shares its currencies with goods.
func (d *draft) mint(goods commands.Goods, source string) (commands.Goods, error) {
	minted := commands.Goods{Currencies: goods.Currencies}
	count, err := d.countMinted(goods)
	if err != nil {
		return minted, err
	}
	count = sum(count, int64(len(d.created.Instances)))
	// Instances that were rolled have had room kept for them.
	if count > maxMinted && d.rng == nil {
		return minted, overLimit("", "new instances in one command", count, maxMinted)
	}
	for _, item := range goods.Items {
		template := d.Catalog.Items[item.TemplateID]
		if template.Equipment == nil {
			minted.Items = append(minted.Items, item)
			continue
		}
		for range item.Quantity {
			instance, err := d.newInstance(item, template, source)
			if err != nil {
				return minted, err
			}
			minted.Instances = append(minted.Instances, instance.InstanceID)
		}
	}
	return minted, nil
}

// countMinted checks new goods against the catalog, and counts the instances that they would make.
func (d *draft) countMinted(goods commands.Goods) (count int64, _ error) {
	for _, id := range currenciesOf(goods) {
		if d.Catalog.Currencies[id] == nil {
			return 0, d.noCurrency(id)
		}
	}
	for _, item := range goods.Items {
		switch template := d.Catalog.Items[item.TemplateID]; {
		case template == nil:
			return 0, undefined("item", item.TemplateID)
		case template.Equipment != nil:
			count = sum(count, item.Quantity)
		case item.Attributes != nil:
			return 0, refuse(events.InvalidCommand, item.TemplateID, "item %q is not equipment, so it takes no attributes")
		}
	}
	return count, nil
}

func (d *draft) newInstance(item commands.Item, template *catalog.Item, source string) (*state.Instance, error) {
	var imported commands.Attributes
	if item.Attributes != nil {
		imported = *item.Attributes
	}
	instance := &state.Instance{Instance: events.Instance{
		InstanceID: d.newID(state.KindInstance, &d.created.Instances), TemplateID: item.TemplateID, Owner: source,
		UpgradeLevel: imported.UpgradeLevel, Durability: template.Equipment.Durability, Bound: template.Bound || imported.Bound,
		ExpiresAt: d.deadline(template.ExpiresAfterSeconds),
	}}
	if imported.Durability != nil {
		instance.Durability = *imported.Durability
	}
	instance.Affixes = append(instance.Affixes, imported.Affixes...)
	d.create(instance)
	if imported.Affixes != nil || len(template.Equipment.Affixes) == 0 {
		return instance, nil
	}
	return instance, d.rollAffixes(instance, template.Equipment.Affixes)
}

// widestFraction takes as many bytes of JSON as any affix can.
const widestFraction = -1.2345678901234567e-6

// rollAffixes gives each affix its widest value until the roll, so that no limit in bytes turns on
// a value's digits. An order's lot shares the slice, and so gets the rolled values too.
func (d *draft) rollAffixes(instance *state.Instance, ranges []catalog.AffixRange) error {
	affixes := make([]commands.Affix, len(ranges))
	for i, affix := range ranges {
		widest := widestFraction
		if isWhole(affix) {
			widest = math.Copysign(max(-affix.Min, affix.Max), affix.Min)
		}
		affixes[i] = commands.Affix{Stat: affix.Stat, Value: widest}
	}
	instance.Affixes = affixes
	return d.chance(0, 0, func(rng *rand.Rand) error {
		for i, affix := range ranges {
			affixes[i].Value = rollAffix(rng, affix)
		}
		return nil
	})
}

func isWhole(affix catalog.AffixRange) bool {
	return affix.Min == math.Trunc(affix.Min) && affix.Max == math.Trunc(affix.Max)
}

func rollAffix(rng *rand.Rand, affix catalog.AffixRange) float64 {
	if isWhole(affix) {
		return float64(int64(affix.Min) + rng.Int64N(int64(affix.Max)-int64(affix.Min)+1))
	}
	// The conversion stops a fused multiply-add, which would round differently on some processors.
	return min(affix.Min+float64((affix.Max-affix.Min)*rng.Float64()), affix.Max)
}
