package fold

import (
	"fmt"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

func addCandle(sum *query.StoredCandle, more query.StoredCandle) {
	if more.First.Order < sum.First.Order {
		sum.First = more.First
	}
	if more.Last.Order > sum.Last.Order {
		sum.Last = more.Last
	}
	sum.High, sum.Low = max(sum.High, more.High), min(sum.Low, more.Low)
	sum.Volume, sum.Turnover = sum.Volume.Plus(more.Volume), sum.Turnover.Plus(more.Turnover)
	sum.Sales += more.Sales
}

// foldPrices also notes, in assets, what each was sold for.
func foldPrices(batch []*events.Event, assets *sums[query.Asset]) (Change, error) {
	candles := newSums(query.SeriesTable, addCandle)
	for _, e := range batch {
		if !takesFrom(e, "order:") {
			continue
		}
		effects, err := effectsOf[state.Effects](e)
		if err != nil {
			return nil, err
		}
		for i, order := range effects.Orders {
			sold := AssetsOf(order.Goods, effects.Instances)
			if order.Status != state.Sold || len(sold) != 1 {
				continue
			}
			for asset, units := range sold {
				currency, paid := "currency:"+order.Currency, pricePaid(order)
				// The sale may be seen before the asset's minting, so this too must start its totals.
				assets.add(asset, query.Asset{Minted: "0", Burned: "0", SoldFor: []string{currency}})
				// A batch command can buy several orders.
				tick := query.Tick{Order: fmt.Sprintf("%s%04x", RefOf(e).Order(), i), Price: float64(paid) / float64(units)}
				for _, b := range bucketsOf(e.Time) {
					candles.addToBucket(query.PriceSeries(asset, currency), b, query.StoredCandle{First: tick, Last: tick, Candle: query.Candle{
						Start: b.start, High: tick.Price, Low: tick.Price, Volume: totalOf(units), Turnover: totalOf(paid), Sales: 1,
					}})
				}
			}
		}
	}
	return candles, nil
}
