package catalog

import (
	"slices"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

// role is what goods are for, which decides what they may name.
type role int

const (
	// given goods may name equipment.
	given role = iota
	// taken goods may name pools.
	taken
	// crafted and required goods may name both.
	crafted
	required
)

func (v value) goods(way role) commands.Goods {
	goods, _ := v.record("currencies", "items").goodsKeys(way, value.fixed)
	return goods
}

func (v value) fixed() Band {
	amount := v.amount(0)
	return Band{amount, amount}
}

// goodsKeys returns the top and the bottom of each amount, as read finds them.
func (r record) goodsKeys(way role, read func(value) Band) (most, least commands.Goods) {
	currencies, items := r.optional("currencies").byID(), r.optional("items").list()
	r.atMost(intake.MaxGoodsEntries, slices.Concat(currencies, items))
	if len(currencies) > 0 {
		most.Currencies, least.Currencies = map[string]int64{}, map[string]int64{}
	}
	for _, entry := range currencies {
		if entry.absent() {
			entry.problem("has no amount")
		}
		entry.refer(entry.key, "currencies", hasCurrency)
		if way == given {
			entry.refuseAPool(entry.key)
		}
		amount := read(entry)
		most.Currencies[entry.key], least.Currencies[entry.key] = amount.Max, amount.Min
	}
	for _, entry := range items {
		item := entry.record("templateId", "quantity")
		id, quantity := item.required("templateId").templateID(way), read(item.required("quantity"))
		most.Items = append(most.Items, commands.Item{TemplateID: id, Quantity: quantity.Max})
		least.Items = append(least.Items, commands.Item{TemplateID: id, Quantity: quantity.Min})
	}
	if way != given {
		r.warnings = append(r.warnings, func(c *Catalog) { r.warnIfUnholdable(c, most) })
	}
	return most, least
}

func (v value) templateID(way role) string {
	id := v.refer(v.id(), "items", hasItem)
	if way == taken || way == crafted {
		v.later = append(v.later, func(c *Catalog) {
			switch {
			case !c.isEquipment(id):
			case way == crafted:
				v.needsTwo()
			default:
				v.problem("names the equipment %q, which only a recipe can take", id)
			}
		})
	}
	return id
}

func (c *Catalog) isEquipment(id string) bool {
	return c.Items[id] != nil && c.Items[id].Equipment != nil
}

func (v value) optionalGoods(way role) *commands.Goods {
	if v.absent() {
		return nil
	}
	return new(v.goods(way))
}

// filledGoods reads given goods that make no sense empty.
func (v value) filledGoods() commands.Goods {
	before := v.found
	goods := v.goods(given)
	if !v.absent() && v.found == before && isEmpty(goods) {
		v.problem("must hold some currencies or items")
	}
	return goods
}

func isEmpty(goods commands.Goods) bool { return len(goods.Currencies)+len(goods.Items) == 0 }
