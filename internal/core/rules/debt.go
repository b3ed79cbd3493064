package rules

import (
	"maps"
	"strings"

	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// indebted is false for nearly every command, which then does no more about debts.
func (d *draft) indebted() bool { return len(d.player.Profile().Debts)+len(d.effects.Debts) > 0 }

// debt is what the postings so far leave the player owing.
func (d *draft) debt(asset string) int64 {
	if debt, ok := d.effects.Debts[asset]; ok {
		return debt
	}
	return d.player.Profile().Debts[asset]
}

// debts returns a copy of them all.
func (d *draft) debts() (debts map[string]int64) {
	debts = maps.Clone(d.player.Profile().Debts)
	for asset, debt := range d.effects.Debts {
		if set(&debts, asset, debt); debt == 0 {
			delete(debts, asset)
		}
	}
	return debts
}

// borrow gives an account what the player should have, and has them owe it.
func (d *draft) borrow(asset string, amount int64, to string) error {
	debt := d.debt(asset)
	switch {
	case amount == 0:
		return nil
	case debt+amount > maxAmount:
		return tooMuch(asset)
	case debt == 0 && entriesAfter(d.player.Profile().Debts, d.effects.Debts) >= maxDebts:
		return overLimit(asset, "assets owed by one player", maxDebts+1, maxDebts)
	}
	d.spend(len(d.effects.Debts)+postingWork, 1)
	set(&d.effects.Debts, asset, debt+amount)
	d.post(asset, amount, events.SourceDebt, to)
	return nil
}

// repay lowers a debt by as much of an income as it takes, and returns that. The caller posts it.
func (d *draft) repay(asset string, income int64) int64 {
	debt := d.debt(asset)
	repaid := min(debt, income)
	if repaid > 0 {
		set(&d.effects.Debts, asset, debt-repaid)
	}
	return repaid
}

// repayCurrency and repayItem note in a placement what never needs room, since it pays a debt.
func (d *draft) repayCurrency(p *placement, id string, income int64) int64 {
	if !d.indebted() || d.debt(currencyAsset(id)) == 0 {
		return 0
	}
	// What regen has earned by now pays before this does.
	d.setBalance(id, d.balance(id))
	repaid := d.repay(currencyAsset(id), income)
	if repaid > 0 {
		set(&p.repaid.Currencies, id, repaid)
	}
	return repaid
}

func (d *draft) repayItem(p *placement, item commands.Item) int64 {
	if !d.indebted() {
		return 0
	}
	repaid := d.repay(itemAsset(item.TemplateID), item.Quantity)
	if repaid > 0 {
		p.repaid.Items = append(p.repaid.Items, commands.Item{TemplateID: item.TemplateID, Quantity: repaid})
	}
	return repaid
}

// arrive posts what was placed, and then the debts that it pays.
func (d *draft) arrive(p placement, from string) error {
	if from != d.self {
		if err := d.transfer(p.fitted, from, d.self); err != nil {
			return err
		}
	}
	if !d.indebted() {
		return nil
	}
	instances, err := d.instances(p.fitted.Instances)
	if err != nil {
		return err
	}
	for _, instance := range instances {
		if d.repay(itemAsset(instance.TemplateID), 1) > 0 {
			if err := d.destroy(instance, events.SinkDebt); err != nil {
				return err
			}
		}
	}
	return d.transfer(p.repaid, d.self, events.SinkDebt)
}

// Debts returns what the player owes, by asset, less what regen has paid.
func (o Outlook) Debts() map[string]int64 {
	debts := o.d.debts()
	for asset := range debts {
		if id, ok := strings.CutPrefix(asset, currencyAsset("")); ok && o.d.regenOf(id) != nil {
			_, repaid, _ := o.d.refilled(id, o.d.regenOf(id))
			if debts[asset] -= repaid; debts[asset] == 0 {
				delete(debts, asset)
			}
		}
	}
	return debts
}
