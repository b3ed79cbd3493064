package rules

import (
	"math"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// give makes goods that the player asked for, all of which must fit.
func (d *draft) give(goods commands.Goods, source string) error {
	goods, err := d.mint(goods, source)
	if err != nil {
		return err
	}
	return d.receive(goods, source)
}

// giveOrMail makes goods that the player is owed, and mails what does not fit.
func (d *draft) giveOrMail(goods commands.Goods, source string) error {
	goods, err := d.mint(goods, source)
	if err != nil {
		return err
	}
	placed, err := d.place(goods, math.MaxInt, maxChangedSlots+1)
	if err != nil {
		return err
	}
	if err := d.transfer(placed.fitted, source, d.self); err != nil {
		return err
	}
	for _, part := range split(placed.rest, maxMailEntries) {
		mail := d.newMail(d.request.PlayerID, "overflow", part)
		if err := d.transfer(part, source, accountOf(mail)); err != nil {
			return err
		}
	}
	return nil
}

// receive hands the player goods from an account, all of which must fit.
func (d *draft) receive(goods commands.Goods, from string) error {
	placed, err := d.place(goods, math.MaxInt, maxChangedSlots+1)
	if err != nil {
		return err
	}
	if placed.obstacle != nil {
		return placed.obstacle
	}
	return d.transfer(goods, from, d.self)
}

// placement divides goods into what went into the wallet and the bag and what did not.
type placement struct {
	fitted, rest commands.Goods
	// obstacle is the rejection that the first of the rest would earn.
	obstacle error
}

// place puts in what fits, until it has placed maxEntries or the command has changed stopAt slots.
// The caller posts it.
func (d *draft) place(goods commands.Goods, maxEntries, stopAt int) (placement, error) {
	var p placement
	for _, id := range currenciesOf(goods) {
		amount, n := goods.Currencies[id], int64(0)
		if entries(p.fitted) < maxEntries {
			n = min(amount, d.walletRoom(id))
		}
		if n > 0 {
			set(&d.effects.Currencies, id, d.balance(id)+n)
			set(&p.fitted.Currencies, id, n)
		}
		if n < amount {
			set(&p.rest.Currencies, id, amount-n)
			if p.obstacle == nil {
				p.obstacle = d.walletFull(id, amount, n)
			}
		}
	}
	for _, item := range goods.Items {
		var n int64
		if entries(p.fitted) < maxEntries {
			n = d.bag.fill(item.TemplateID, item.Quantity, d.maxStack(item.TemplateID), stopAt)
		}
		if n > 0 {
			p.fitted.Items = append(p.fitted.Items, commands.Item{TemplateID: item.TemplateID, Quantity: n})
		}
		if n < item.Quantity {
			p.rest.Items = append(p.rest.Items, commands.Item{TemplateID: item.TemplateID, Quantity: item.Quantity - n})
			if p.obstacle == nil {
				p.obstacle = noRoom(events.BagFull, itemAsset(item.TemplateID), item.Quantity, n, int64(d.bag.size))
			}
		}
	}
	room := max(0, min(d.bag.room(), maxEntries-entries(p.fitted), stopAt-len(d.bag.changes)))
	if err := d.placeInstances(&p, goods.Instances, room); err != nil {
		return p, err
	}
	return p, d.bag.checkChanges()
}

// placeInstances reads only the instances that fit, so that a full bag costs no loading.
func (d *draft) placeInstances(p *placement, ids []string, room int) error {
	n := min(len(ids), room)
	instances, err := d.instances(ids[:n])
	if err != nil {
		return err
	}
	for _, instance := range instances {
		d.bag.put(instance)
	}
	p.fitted.Instances = append(p.fitted.Instances, ids[:n]...)
	p.rest.Instances = append(p.rest.Instances, ids[n:]...)
	switch {
	case n == len(ids) || p.obstacle != nil:
	case d.bag.room() > 0:
		p.obstacle = overLimit("", "changed slots in one command", int64(len(d.bag.changes)+len(ids)-n), maxChangedSlots)
	default:
		details := events.Details{Required: new(int64(len(ids))), Available: new(int64(n)), Limit: new(int64(d.bag.size))}
		p.obstacle = reject(events.BagFull, details, "no room for %d instances: %d would fit", len(ids), n)
	}
	return nil
}

// capOf and maxStack put no bound on goods whose definition is gone, so that none are stranded.
func (d *draft) capOf(currency string) int64 {
	if definition := d.Catalog.Currencies[currency]; definition != nil {
		return definition.Cap
	}
	return maxAmount
}

func (d *draft) maxStack(templateID string) int64 {
	if template := d.Catalog.Items[templateID]; template != nil {
		return template.MaxStack
	}
	return maxAmount
}

func (d *draft) walletRoom(currency string) int64 {
	if d.walletCrowded(currency) {
		return 0
	}
	return max(0, d.capOf(currency)-d.balance(currency))
}

func (d *draft) walletCrowded(currency string) bool {
	held, changes := d.player.Profile().Currencies, d.effects.Currencies
	return len(held)+len(changes) >= maxCurrencies && d.balance(currency) == 0 && entriesAfter(held, changes) >= maxCurrencies
}

func (d *draft) walletFull(currency string, amount, room int64) error {
	if d.walletCrowded(currency) {
		return overLimit(currency, "currencies in one wallet", maxCurrencies+1, maxCurrencies)
	}
	return noRoom(events.CapExceeded, currencyAsset(currency), amount, room, d.capOf(currency))
}

// split divides goods into parts of at most size entries.
func split(goods commands.Goods, size int) []commands.Goods {
	var parts []commands.Goods
	last := func() *commands.Goods {
		if len(parts) == 0 || entries(parts[len(parts)-1]) == size {
			parts = append(parts, commands.Goods{})
		}
		return &parts[len(parts)-1]
	}
	for _, id := range currenciesOf(goods) {
		set(&last().Currencies, id, goods.Currencies[id])
	}
	for _, item := range goods.Items {
		part := last()
		part.Items = append(part.Items, item)
	}
	for _, id := range goods.Instances {
		part := last()
		part.Instances = append(part.Instances, id)
	}
	return parts
}

// mint checks new goods against the catalog, and turns their equipment into instances that the
// source holds. The result shares its currencies with goods.
func (d *draft) mint(goods commands.Goods, source string) (commands.Goods, error) {
	minted := commands.Goods{Currencies: goods.Currencies}
	for _, id := range currenciesOf(goods) {
		if d.Catalog.Currencies[id] == nil {
			return minted, undefined("currency", id)
		}
	}
	count := int64(len(d.created.Instances))
	for _, item := range goods.Items {
		switch template := d.Catalog.Items[item.TemplateID]; {
		case template == nil:
			return minted, undefined("item", item.TemplateID)
		case template.Equipment != nil:
			count = sum(count, item.Quantity)
		case item.Attributes != nil:
			return minted, refuse(events.InvalidCommand, item.TemplateID, "item %q is not equipment, so it takes no attributes")
		}
	}
	if count > maxMinted {
		return minted, overLimit("", "new instances in one command", count, maxMinted)
	}
	for _, item := range goods.Items {
		template := d.Catalog.Items[item.TemplateID]
		if template.Equipment == nil {
			minted.Items = append(minted.Items, item)
			continue
		}
		for range item.Quantity {
			minted.Instances = append(minted.Instances, d.newInstance(item, template, source).InstanceID)
		}
	}
	return minted, nil
}

func (d *draft) newInstance(item commands.Item, template *catalog.Item, source string) *state.Instance {
	var imported commands.Attributes
	if item.Attributes != nil {
		imported = *item.Attributes
	}
	instance := &state.Instance{Instance: events.Instance{
		InstanceID: d.newID(state.KindInstance, &d.created.Instances), TemplateID: item.TemplateID, Owner: source,
		UpgradeLevel: imported.UpgradeLevel, Durability: template.Equipment.Durability, Bound: template.Bound || imported.Bound,
	}}
	if imported.Durability != nil {
		instance.Durability = *imported.Durability
	}
	instance.Affixes = append(instance.Affixes, imported.Affixes...)
	if imported.Affixes == nil {
		for _, affix := range template.Equipment.Affixes {
			instance.Affixes = append(instance.Affixes, commands.Affix{Stat: affix.Stat, Value: d.rollAffix(affix)})
		}
	}
	d.create(instance)
	return instance
}

func (d *draft) rollAffix(affix catalog.AffixRange) float64 {
	if affix.Min == math.Trunc(affix.Min) && affix.Max == math.Trunc(affix.Max) {
		return float64(int64(affix.Min) + d.random().Int64N(int64(affix.Max)-int64(affix.Min)+1))
	}
	// The conversion stops a fused multiply-add, which would round differently on some processors.
	return min(affix.Min+float64((affix.Max-affix.Min)*d.random().Float64()), affix.Max)
}
