package intake

import (
	"cmp"
	"slices"

	"github.com/satchel/satchel/pkg/commands"
)

// The limits on goods, wherever they are written.
const (
	MaxGoodsEntries = 500
	MaxAffixes      = 32
)

// GoodsForm says what goods may hold besides currencies and plain items.
type GoodsForm string

// The forms have the names of their definitions in schemas/goods.schema.json.
const (
	// HeldGoods change hands, so they can name instances.
	HeldGoods GoodsForm = "heldGoods"
	// HeldGoodsOrNothing may also be empty.
	HeldGoodsOrNothing GoodsForm = "goods"
	// GrantedGoods can import gear, with its attributes.
	GrantedGoods GoodsForm = "grantedGoods"
	// PlainGoodsOrNothing name no instance and give no attributes.
	PlainGoodsOrNothing GoodsForm = "newGoods"
	// PlainGoods are those, and not empty.
	PlainGoods GoodsForm = "plainGoods"
)

// goods reads the object itself as goods.
func (o Object) goods(form GoodsForm) (goods commands.Goods) {
	currencies, items, instances := o.object(o.optional("currencies")), o.optional("items"), o.optional("instances")
	currencyCount, itemCount, instanceCount := 0, o.array(items), o.array(instances)
	if currencies.present {
		currencyCount = o.count(currencies.at)
	}
	switch entries := currencyCount + itemCount + instanceCount; {
	case entries > MaxGoodsEntries:
		o.failLimit(o.at, entries, MaxGoodsEntries, "entries")
		return goods
	case entries == 0 && (form == HeldGoods || form == GrantedGoods || form == PlainGoods):
		o.failPath(o.location(), "must hold some currencies, items or instances")
	case instanceCount > 0 && form != HeldGoods && form != HeldGoodsOrNothing:
		o.fail(instances, "cannot be given here: name a template under items")
	}
	if currencyCount > 0 {
		goods.Currencies = o.currencies(currencies.at, currencyCount)
	}
	if itemCount > 0 {
		goods.Items = make([]commands.Item, 0, itemCount)
		for at := range o.children(items) {
			goods.Items = append(goods.Items, o.object(at).item(form))
		}
	}
	if instanceCount > 0 {
		goods.Instances = o.instances(instances)
	}
	return goods
}

func (r *reader) currencies(object, count int) map[string]int64 {
	amounts := make(map[string]int64, count)
	for at := range r.children(object) {
		id := r.key(at)
		if _, seen := amounts[id]; seen {
			r.fail(at, "is given twice")
		}
		amounts[id] = r.amount(at)
	}
	return amounts
}

func (r *reader) instances(array int) (ids []string) {
	for at := range r.children(array) {
		id := r.id(at)
		if slices.Contains(ids, id) {
			r.fail(at, "names instance "+id+" a second time")
		}
		ids = append(ids, id)
	}
	return ids
}

func (o Object) item(form GoodsForm) commands.Item {
	defer o.finish()
	item := commands.Item{TemplateID: o.ID("templateId"), Quantity: o.Amount("quantity")}
	switch at := o.optional("attributes"); {
	case at == absent:
	case form != GrantedGoods:
		o.fail(at, "is allowed only in grant and mail.grant")
	default:
		item.Attributes = o.object(at).attributes()
	}
	return item
}

// attributes returns nil if they change nothing, so that such a grant is the same as a plain one.
func (o Object) attributes() *commands.Attributes {
	defer o.finish()
	a := commands.Attributes{
		UpgradeLevel: o.integer(o.optional("upgradeLevel"), 0),
		Durability:   o.optionalWhole("durability"),
		Affixes:      o.affixes(o.optional("affixes")),
		Bound:        o.flag(o.optional("bound")),
	}
	if a.UpgradeLevel == 0 && a.Durability == nil && a.Affixes == nil && !a.Bound {
		return nil
	}
	return &a
}

// affixes reads a list of {stat, value}, or an object of stat to value.
func (r *reader) affixes(list int) []commands.Affix {
	if list == absent {
		return nil
	}
	kind, count := r.nodes[list].kind, r.count(list)
	if kind != '[' && kind != '{' {
		r.failValue(list, "an array of {stat, value} or an object of stat to value")
		return nil
	}
	if count > MaxAffixes {
		r.failLimit(list, count, MaxAffixes, "affixes")
		return nil
	}
	affixes := make([]commands.Affix, 0, count)
	for at := range r.children(list) {
		if kind == '[' {
			o := r.object(at)
			affixes = append(affixes, commands.Affix{Stat: o.ID("stat"), Value: o.float(o.required("value"))})
			o.finish()
			continue
		}
		stat := r.key(at)
		if slices.ContainsFunc(affixes, func(a commands.Affix) bool { return a.Stat == stat }) {
			r.fail(at, "is given twice")
		}
		affixes = append(affixes, commands.Affix{Stat: stat, Value: r.float(at)})
	}
	if kind == '{' {
		// An object has no order, and a retry may write it in another.
		slices.SortFunc(affixes, func(a, b commands.Affix) int { return cmp.Compare(a.Stat, b.Stat) })
	}
	return affixes
}
