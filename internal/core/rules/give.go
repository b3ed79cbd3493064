package rules

import (
	"math"

	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// give makes goods that the player asked for, all of which must fit.
func (d *draft) give(goods commands.Goods, source string) error {
	goods, err := d.mintOwnable(goods, source)
	if err != nil {
		return err
	}
	return d.receive(goods, source)
}

// giveOrMail makes goods that the player is owed, and mails what does not fit.
func (d *draft) giveOrMail(goods commands.Goods, source string) error {
	goods, err := d.mintOwnable(goods, source)
	if err != nil {
		return err
	}
	return d.deliver(goods, source)
}

// deliver hands the player goods from an account, and mails what does not fit. After a roll, that
// includes what does not fit the limits of one command. The account may be the player's own, for
// goods that were removed and never posted.
func (d *draft) deliver(goods commands.Goods, source string) error {
	maxEntries, stopAt := math.MaxInt, maxChangedSlots+1
	// A claim cannot choose among duplicates, so theirs stop at the limit as rolled goods do.
	if d.rng != nil || source == duplicateSource {
		stopAt = maxChangedSlots - len(d.staked)
		if d.mailRolled && d.rng != nil {
			maxEntries = 0
		}
	}
	placed, err := d.place(goods, maxEntries, stopAt)
	if err != nil {
		return err
	}
	if err := d.arrive(placed, source); err != nil {
		return err
	}
	if source != d.self {
		d.discardOverflow(&placed.rest, source)
	}
	return d.mailOverflow(placed.rest, source)
}

func (d *draft) mailOverflow(goods commands.Goods, source string) error {
	for _, part := range split(goods, maxMailEntries) {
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
	return d.arrive(placed, from)
}

// placement divides goods into what went into the wallet and the bag and what did not.
type placement struct {
	fitted, rest commands.Goods
	// repaid is the part of fitted that pays debts, and so went nowhere.
	repaid commands.Goods
	// obstacle is the rejection that the first of the rest would earn.
	obstacle error
	// sifted is set by a claim that took something out of its mail without placing it.
	sifted bool
}

func (p placement) advanced() bool { return p.sifted || entries(p.fitted) > 0 || entries(p.rest) == 0 }

// place puts in what fits, until it has placed maxEntries or the command has changed stopAt slots.
// The caller posts it with arrive.
func (d *draft) place(goods commands.Goods, maxEntries, stopAt int) (placement, error) {
	var p placement
	d.spend(entries(goods), entryWork)
	for _, id := range currenciesOf(goods) {
		amount, n := goods.Currencies[id], int64(0)
		if entries(p.fitted) < maxEntries {
			n = d.repayCurrency(&p, id, amount)
			if kept := min(amount-n, d.walletRoom(id)); kept > 0 {
				d.setBalance(id, d.balance(id)+kept)
				n += kept
			}
		}
		if n > 0 {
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
			n = d.repayItem(&p, item)
			n += d.bag.fill(item.TemplateID, item.Quantity-n, d.maxStack(item.TemplateID), stopAt)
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
	return p, d.bag.checkChanges(0)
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
