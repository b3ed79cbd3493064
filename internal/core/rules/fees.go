package rules

import (
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const feeSink = "sink:fee"

// feeOn rounds up. It divides first, since the largest price times a rate would overflow.
func feeOn(price, basisPoints int64) int64 {
	const whole = 10_000
	return price/whole*basisPoints + (price%whole*basisPoints+whole-1)/whole
}

// lessFee divides goods into what arrives and the fee on their currencies.
func lessFee(goods commands.Goods, basisPoints int64) (net, fee commands.Goods) {
	net = commands.Goods{Items: goods.Items, Instances: goods.Instances}
	for id, amount := range goods.Currencies {
		n := feeOn(amount, basisPoints)
		if n > 0 {
			set(&fee.Currencies, id, n)
		}
		if n < amount {
			set(&net.Currencies, id, amount-n)
		}
	}
	return net, fee
}

func (d *draft) priceBand(order *state.Order) catalog.Band {
	d.spend(len(order.Lots), 1)
	return bandOf(d.Catalog.Market, order)
}

// LeastBid returns the lowest bid that would lead an auction, and whether the price band allows it.
func LeastBid(market catalog.Market, order *state.Order) (least int64, allowed bool) {
	// A bid at the top of the band need not make a whole step, which would pass it.
	most := bandOf(market, order).Max
	least = max(order.Price, order.Bid+1, min(order.Bid+feeOn(order.Bid, market.MinBidStepBasisPoints), most))
	return least, least <= most
}

// bandOf adds up the bands of an order's goods. Whatever has none may be worth anything, as it may
// when listed alone, but for the order's own currency: a coin thrown in must not void a band.
func bandOf(market catalog.Market, order *state.Order) (total catalog.Band) {
	add := func(band catalog.Band, quantity int64) {
		total.Min = sum(total.Min, product(band.Min, quantity))
		total.Max = min(sum(total.Max, product(band.Max, quantity)), maxAmount)
	}
	unbanded, anyBand := catalog.Band{Max: maxAmount}, false
	for _, lot := range order.Lots {
		band, banded := market.Prices[lot.TemplateID][order.Currency]
		if anyBand = anyBand || banded; !banded {
			band = unbanded
		}
		add(band, lot.Quantity)
	}
	for id, amount := range order.Goods.Currencies {
		if id == order.Currency && anyBand {
			add(catalog.Band{Min: 1, Max: 1}, amount)
		} else {
			add(unbanded, amount)
		}
	}
	return total
}

func checkBand(band catalog.Band, currency string, price int64) error {
	details := events.Details{Asset: currencyAsset(currency), Actual: new(price)}
	switch {
	case band.Min > maxAmount:
		return tooMuch(details.Asset)
	case price < band.Min:
		details.Required = new(band.Min)
		return reject(events.NotAllowed, details, "these goods must cost at least %d %s", band.Min, currency)
	case price > band.Max:
		details.Limit = new(band.Max)
		return reject(events.NotAllowed, details, "these goods may cost at most %d %s", band.Max, currency)
	}
	return nil
}
