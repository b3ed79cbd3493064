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

func (d *draft) spendFrom(name string) []string {
	if pool := d.Catalog.Pools[name]; pool != nil {
		return pool.SpendFrom
	}
	return nil
}

// byChoice puts a cost's names with the least choice first, so that a pool leaves them what they need.
func (d *draft) byChoice(cost commands.Goods) []string {
	names := currenciesOf(cost)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(len(d.spendFrom(a)), len(d.spendFrom(b))) })
	return names
}

// divide checks only that the pools are covered.
func (d *draft) divide(cost commands.Goods) (divided shares, _ error) {
	taken := map[string]int64{}
	for _, name := range d.byChoice(cost) {
		due := cost.Currencies[name]
		if d.spendFrom(name) == nil {
			divided, taken[name] = append(divided, share{name, name, due}), due
			continue
		}
		for _, currency := range d.currenciesUnder(name) {
			if n := min(due, d.balance(currency)-taken[currency]); n > 0 {
				divided, taken[currency], due = append(divided, share{name, currency, n}), taken[currency]+n, due-n
			}
		}
		for required := cost.Currencies[name]; due > 0; {
			n := d.shift(&divided, taken, name, due)
			if n == 0 {
				return nil, insufficient(events.InsufficientFunds, currencyAsset(name), required, required-due)
			}
			if err := d.checkWork(); err != nil {
				return nil, err
			}
			due -= n
		}
	}
	return divided, nil
}

// shift pays up to due more of a name whose currencies are all taken, and returns how much. It finds
// the shortest chain of names that each give up a currency to the one before, and take another.
func (d *draft) shift(divided *shares, taken map[string]int64, name string, due int64) int64 {
	type link struct {
		name string
		most int64
		// givesUp is a place in divided, and before one in the chain.
		givesUp, before int
	}
	chain, linked, tried := []link{{name: name, most: due}}, map[string]bool{name: true}, map[string]bool{}
	for i := 0; i < len(chain); i++ {
		for _, currency := range d.currenciesUnder(chain[i].name) {
			if tried[currency] {
				continue
			}
			tried[currency] = true
			if n := min(chain[i].most, d.balance(currency)-taken[currency]); n > 0 {
				taken[currency] += n
				for ; i > 0; i = chain[i].before {
					*divided = append(*divided, share{chain[i].name, currency, n})
					freed := &(*divided)[chain[i].givesUp]
					freed.amount, currency = freed.amount-n, freed.currency
				}
				*divided = append(*divided, share{name, currency, n})
				return n
			}
			d.spend(len(*divided), 1)
			for place, part := range *divided {
				if part.currency == currency && part.amount > 0 && !linked[part.name] {
					chain, linked[part.name] = append(chain, link{part.name, min(chain[i].most, part.amount), place, i}), true
				}
			}
		}
	}
	return 0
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

// noCurrency rejects an id that is no currency, and says so if it is a pool.
func (d *draft) noCurrency(id string) error {
	if d.Catalog.Pools[id] != nil {
		return refuse(events.UnknownDefinition, id, "%q has spendFrom, so nobody holds it: name one of its currencies")
	}
	return undefined("currency", id)
}
