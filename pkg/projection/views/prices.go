package views

import (
	"context"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

type market struct{ asset, currency string }

type candle struct {
	open, close      query.Tick
	high, low        float64
	volume, turnover total
	sales            int64
}

func (c *candle) add(order string, units, paid int64) {
	tick := query.Tick{Order: order, Price: float64(paid) / float64(units)}
	if c.sales == 0 {
		c.open, c.low = tick, tick.Price
	}
	if tick.Order < c.open.Order {
		c.open = tick
	}
	if tick.Order > c.close.Order {
		c.close = tick
	}
	c.high, c.low = max(c.high, tick.Price), min(c.low, tick.Price)
	c.volume.add(units)
	c.turnover.add(paid)
	c.sales++
}

func applyPrices(ctx context.Context, c projection.Copy, batch []*events.Event) error {
	candles, markets := map[in[market]]*candle{}, map[market]bool{}
	for _, e := range batch {
		if !takesFrom(e, "order:") {
			continue
		}
		effects, err := effectsOf[state.Effects](e)
		if err != nil {
			return err
		}
		for i, order := range effects.Orders {
			sold := assetsOf(order.Goods, effects.Instances)
			if order.Status != state.Sold || len(sold) != 1 {
				continue
			}
			for asset, units := range sold {
				pair := market{asset, "currency:" + order.Currency}
				markets[pair] = true
				for _, b := range bucketsOf(e.Time) {
					// A batch command can buy several orders.
					at(candles, in[market]{b, pair}).add(fmt.Sprintf("%s%04x", refOf(e).Order(), i), units, pricePaid(order))
				}
			}
		}
	}
	var series, assets []mongo.WriteModel
	for key, sales := range candles {
		series = append(series, key.upsert(query.PriceSeries(key.of.asset, key.of.currency), bson.M{
			"$min": bson.M{"open": sales.open, "low": sales.low},
			"$max": bson.M{"close": sales.close, "high": sales.high},
			"$inc": bson.M{"volume": sales.volume.decimal(), "turnover": sales.turnover.decimal(), "sales": sales.sales},
		}))
	}
	for pair := range markets {
		// The sale may be seen before the asset's minting, so this too must start its totals.
		update := new(supplyChange).update()
		update["$addToSet"] = bson.M{"soldFor": pair.currency}
		assets = append(assets, upsert(pair.asset, update))
	}
	if err := write(ctx, c.Collection(query.SeriesCollection), series); err != nil {
		return err
	}
	return write(ctx, c.Collection(query.AssetsCollection), assets)
}
