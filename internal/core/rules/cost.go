package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// share is what one currency pays of one name in a cost.
type share struct {
	name, currency string
	amount         int64
}

// shares is a cost's currencies as one player would pay them, in the order taken.
type shares []share

// payable turns a cost into goods that name no pool. The result is only for reading.
func (d *draft) payable(cost commands.Goods) (commands.Goods, error) {
	if len(d.Catalog.Pools) == 0 {
		return cost, nil
	}
	for name := range cost.Currencies {
		if d.Catalog.Pools[name] != nil {
			divided, err := d.divide(cost)
			return divided.pay(cost), err
		}
	}
	return cost, nil
}

// divide serves the names with the least choice first, so that a pool leaves them what they need.
// It checks only that the pools are covered.
func (d *draft) divide(cost commands.Goods) (divided shares, _ error) {
	spendFrom := func(name string) []string {
		if pool := d.Catalog.Pools[name]; pool != nil {
			return pool.SpendFrom
		}
		return nil
	}
	names := currenciesOf(cost)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(len(spendFrom(a)), len(spendFrom(b))) })
	taken := map[string]int64{}
	for _, name := range names {
		due := cost.Currencies[name]
		if spendFrom(name) == nil {
			divided, taken[name] = append(divided, share{name, name, due}), due
			continue
		}
		for _, currency := range d.currenciesUnder(name) {
			if n := min(due, d.balance(currency)-taken[currency]); n > 0 {
				divided, taken[currency], due = append(divided, share{name, currency, n}), taken[currency]+n, due-n
			}
		}
		if required := cost.Currencies[name]; due > 0 {
			return nil, insufficient(events.InsufficientFunds, currencyAsset(name), required, required-due)
		}
	}
	return divided, nil
}

// currenciesUnder lists the balances that pay for a name, in order. A pool's own name comes first:
// it may have been a currency in an earlier catalog, and that balance must not be stranded.
func (d *draft) currenciesUnder(name string) []string {
	currencies := []string{name}
	if pool := d.Catalog.Pools[name]; pool != nil {
		currencies = append(currencies, pool.SpendFrom...)
	}
	d.spend(len(currencies), entryWork)
	return currencies
}

// pay returns a cost in real currencies. It may be any part of the cost that was divided.
func (s shares) pay(cost commands.Goods) commands.Goods {
	due := maps.Clone(cost.Currencies)
	cost.Currencies = nil
	for _, part := range s {
		if n := min(due[part.name], part.amount); n > 0 {
			due[part.name] -= n
			set(&cost.Currencies, part.currency, cost.Currencies[part.currency]+n)
		}
	}
	return cost
}
