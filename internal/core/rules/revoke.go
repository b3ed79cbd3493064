package rules

import (
	"cmp"
	"strings"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.AdminRevoke]{
		about: "Takes goods from the player, even if they are worn, locked or bound.",
		event: "satchel.goods.revoked",
		since: format.Two,
		staff: true,
		parse: func(o intake.Object) commands.AdminRevoke {
			return commands.AdminRevoke{Goods: o.Goods("goods", intake.HeldGoods), Shortfall: parseShortfall(o)}
		},
		loads: func(f *forecast, c commands.AdminRevoke) { f.instances(c.Goods.Instances...) },
		rule:  (*draft).adminRevoke,
	})
}

const revokeSink = "sink:revoke"

func parseShortfall(o intake.Object) commands.Shortfall {
	return intake.FirstOr(o, "shortfall", commands.ShortfallReject, commands.ShortfallForgive, commands.ShortfallDebt)
}

// due is an amount of one asset, or one instance, that is to pass between the player and an account.
type due struct {
	asset      string
	amount     int64
	instanceID string
	account    string
}

func (o due) goods(amount int64) commands.Goods {
	templateID, isItem := strings.CutPrefix(o.asset, itemAsset(""))
	switch {
	case amount == 0:
		return commands.Goods{}
	case o.instanceID != "":
		return commands.Goods{Instances: []string{o.instanceID}}
	case isItem:
		return commands.Goods{Items: []commands.Item{{TemplateID: templateID, Quantity: amount}}}
	}
	return money(strings.TrimPrefix(o.asset, currencyAsset("")), amount)
}

func (d *draft) adminRevoke(c commands.AdminRevoke) error {
	goods, err := merged(c.Goods)
	if err != nil {
		return err
	}
	instances, err := d.instances(goods.Instances)
	if err != nil {
		return err
	}
	if err := d.revokeCurrencies(goods, c.Shortfall); err != nil {
		return err
	}
	var dues []due
	for _, item := range goods.Items {
		// A mistyped id must not be forgiven or owed.
		_, known := d.Catalog.BoundItem(item.TemplateID)
		if d.bag.held(item.TemplateID) == 0 && (!known || isEquipment(d.Catalog, item.TemplateID)) {
			return d.lacking(item, 0)
		}
		dues = append(dues, due{itemAsset(item.TemplateID), item.Quantity, "", revokeSink})
	}
	for _, instance := range instances {
		dues = append(dues, due{itemAsset(instance.TemplateID), 1, instance.InstanceID, revokeSink})
	}
	for _, o := range dues {
		taken, err := d.takeBack(o)
		if err != nil {
			return err
		}
		if err := d.fallShort(o, taken, c.Shortfall); err != nil {
			return err
		}
	}
	return nil
}

// revokeCurrencies takes a spendFrom name as a cost would. What is lacking is owed in its last currency.
func (d *draft) revokeCurrencies(goods commands.Goods, shortfall commands.Shortfall) error {
	for _, name := range d.byChoice(goods) {
		if _, known := d.Catalog.BoundCurrency(name); !known && d.Catalog.Pools[name] == nil && d.balance(name) == 0 {
			return d.noCurrency(name)
		}
		o := due{amount: goods.Currencies[name], account: revokeSink}
		var taken int64
		for _, currency := range d.currenciesUnder(name) {
			o.asset = currencyAsset(currency)
			n, err := d.takeBack(due{o.asset, o.amount - taken, "", o.account})
			if err != nil {
				return err
			}
			taken += n
		}
		if shortfall == commands.ShortfallReject {
			o.asset = currencyAsset(name)
		}
		if err := d.fallShort(o, taken, shortfall); err != nil {
			return err
		}
	}
	return nil
}

// takeBack takes as much of what is due as the player holds, and returns how much that was.
func (d *draft) takeBack(o due) (taken int64, _ error) {
	if o.instanceID != "" {
		instance, err := find[*state.Instance](d, state.KindInstance, o.instanceID)
		if err := cmp.Or(err, d.checkUnstaked(o.instanceID)); err != nil || instance.Owner != d.self {
			return 0, err
		}
		return 1, d.destroy(instance, o.account)
	}
	d.spend(1, entryWork)
	if templateID, isItem := strings.CutPrefix(o.asset, itemAsset("")); isItem {
		taken = min(o.amount, d.bag.held(templateID))
		if err := d.bag.drain(templateID, taken); err != nil {
			return 0, err
		}
	} else if id := strings.TrimPrefix(o.asset, currencyAsset("")); d.balance(id) > 0 || d.regenOf(id) != nil {
		// Regen is posted even if it leaves nothing to take, or time already past would pay a new debt.
		taken = min(o.amount, d.balance(id))
		d.setBalance(id, d.balance(id)-taken)
	}
	return taken, d.transfer(o.goods(taken), d.self, o.account)
}

// fallShort deals with the part of what is due that was not found.
func (d *draft) fallShort(o due, found int64, shortfall commands.Shortfall) error {
	switch {
	case found == o.amount || shortfall == commands.ShortfallForgive:
		return nil
	case shortfall == commands.ShortfallDebt:
		return d.borrow(o.asset, o.amount-found, o.account)
	case o.instanceID != "":
		details := events.Details{ID: o.instanceID, Asset: o.asset, Required: new(o.amount), Available: new(found)}
		return reject(events.InsufficientItems, details, "the player does not hold instance %q", o.instanceID)
	case strings.HasPrefix(o.asset, itemAsset("")):
		return insufficient(events.InsufficientItems, o.asset, o.amount, found)
	}
	return insufficient(events.InsufficientFunds, o.asset, o.amount, found)
}
