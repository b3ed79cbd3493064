package query

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/pkg/events"
)

// MaxRows is the size, by default and at most, of a page of assets or flows.
const MaxRows = 5000

// Asset is the all-time totals of a currency or an item.
type Asset struct {
	Asset  string `json:"asset" bson:"-"`
	Minted Total  `json:"minted" bson:"minted"`
	Burned Total  `json:"burned" bson:"burned"`
	// Supply is what players, escrows and vaults hold.
	Supply Total `json:"supply" bson:"-"`
	// SoldFor lists the currencies, as in "currency:gold", in which it has prices.
	SoldFor []string `json:"soldFor,omitempty" bson:"soldFor,omitempty"`
}

// AssetQuery selects a page of the assets.
type AssetQuery struct {
	Cursor string
	Limit  int
}

// AssetPage is a page of assets, by name, so currencies come first.
type AssetPage struct {
	Assets []Asset `json:"assets"`
	Next   string  `json:"next,omitempty"`
}

// Assets returns the assets that have ever been minted.
func (r *Reader) Assets(ctx context.Context, q AssetQuery) (AssetPage, error) {
	after, err := decodeCursor(q.Cursor, "")
	if err := cmp.Or(err, bounded("limit", &q.Limit, MaxRows, MaxRows)); err != nil {
		return AssetPage{}, err
	}
	return read(ctx, r, EconomyView, func(ctx context.Context, tables Tables) (page AssetPage, err error) {
		// An asset starts with its kind, in ASCII.
		found, err := readPage[Asset](ctx, tables, AssetsTable, Span{From: following(after), Before: "\x7f", Limit: q.Limit})
		page.Assets, page.Next = found.cut()
		return page, err
	})
}

func (a *Asset) complete(key string) {
	a.Asset, a.Supply = key, a.Minted.minus(a.Burned)
	slices.Sort(a.SoldFor)
}

// Flow is what one source minted or one sink burned of an asset, for one reason, in one bucket.
type Flow struct {
	Start time.Time `json:"start" bson:"start"`
	// Direction is "source" or "sink".
	Direction string `json:"direction" bson:"direction"`
	// Activity is the account's id, such as "shop" or "loot".
	Activity string `json:"activity" bson:"activity"`
	// Reason is the commands' label, if they had one.
	Reason string `json:"reason,omitempty" bson:"reason"`
	Amount Total  `json:"amount" bson:"amount"`
}

// FlowQuery selects a page of an asset's flows. Reasons are the studio's, so they may be many.
type FlowQuery struct {
	Asset string
	Range
	Cursor string
	Limit  int
}

// FlowPage is a page of flows, by bucket, direction, activity and reason.
type FlowPage struct {
	Flows []Flow `json:"flows"`
	Next  string `json:"next,omitempty"`
}

// Flows returns an asset's sources and sinks.
func (r *Reader) Flows(ctx context.Context, q FlowQuery) (page FlowPage, err error) {
	if err := requireAsset(q.Asset); err != nil {
		return page, err
	}
	page.Flows, page.Next, err = readSeriesPage[Flow](ctx, r, EconomyView, FlowSeries(q.Asset), q.Range, q.Cursor, q.Limit)
	return page, err
}

// Supply is how much of an asset exists, now and over time.
type Supply struct {
	Asset   string `json:"asset"`
	Current Total  `json:"current"`
	// AtEnd is what existed when the range's last bucket ended.
	AtEnd  Total         `json:"atEnd"`
	Points []SupplyPoint `json:"points"`
}

// SupplyPoint is one bucket of a Supply. Until the next point the supply stays as it is.
type SupplyPoint struct {
	Start  time.Time `json:"start" bson:"start"`
	Minted Total     `json:"minted" bson:"minted"`
	Burned Total     `json:"burned" bson:"burned"`
	// Supply is what existed at the end of the bucket.
	Supply Total `json:"supply" bson:"-"`
}

// Supply returns an asset's supply, which is 0 for one never minted.
func (r *Reader) Supply(ctx context.Context, asset string, within Range) (Supply, error) {
	series := SupplySeries(asset)
	buckets, err := series.span(within)
	if err := cmp.Or(requireAsset(asset), err); err != nil {
		return Supply{}, err
	}
	return read(ctx, r, EconomyView, func(ctx context.Context, tables Tables) (Supply, error) {
		supply := Supply{Asset: asset, Current: "0", Points: []SupplyPoint{}}
		totals, err := readAll[Asset](ctx, tables, AssetsTable, Span{From: asset, Before: following(asset)})
		if err != nil {
			return Supply{}, err
		}
		for _, total := range totals {
			supply.Current = total.Supply
		}
		// Events arrive out of time order, so a running total cannot be stored. Work back from the present.
		running := supply.Current
		supply.AtEnd = running
		for row, err := range scan[SupplyPoint](ctx, tables, SeriesTable, Span{From: buckets.From, Before: series.end(within), Backward: true}) {
			if err != nil {
				return Supply{}, err
			}
			point := *row.value
			point.Supply, running = running, running.minus(point.Minted).Plus(point.Burned)
			if row.key < buckets.Before {
				supply.Points = append(supply.Points, point)
			} else {
				supply.AtEnd = running
			}
		}
		slices.Reverse(supply.Points)
		return supply, nil
	})
}

// Activity counts one bucket's commands, leaving out the sweeper's.
type Activity struct {
	Start time.Time `json:"start" bson:"start"`
	// Players is how many different players sent a command.
	Players int64 `json:"players" bson:"players"`
	// Commands includes those that were Rejected.
	Commands int64 `json:"commands" bson:"commands"`
	Rejected int64 `json:"rejected" bson:"rejected"`
}

// Activity returns the active players and their commands.
func (r *Reader) Activity(ctx context.Context, within Range) ([]Activity, error) {
	return readSeries[Activity](ctx, r, EconomyView, ActivitySeries, within)
}

// Rejections counts one code in one bucket.
type Rejections struct {
	Start time.Time   `json:"start" bson:"start"`
	Code  events.Code `json:"code" bson:"code"`
	Count int64       `json:"count" bson:"count"`
}

// Rejections returns players' rejected commands by code.
func (r *Reader) Rejections(ctx context.Context, within Range) ([]Rejections, error) {
	return readSeries[Rejections](ctx, r, EconomyView, RejectionSeries, within)
}

// Candle is one bucket of market sales. Prices are for one unit, before the fee.
type Candle struct {
	Start time.Time `json:"start" bson:"start"`
	Open  float64   `json:"open" bson:"-"`
	High  float64   `json:"high" bson:"high"`
	Low   float64   `json:"low" bson:"low"`
	Close float64   `json:"close" bson:"-"`
	// Volume is the units sold, and Turnover what was paid for them.
	Volume   Total `json:"volume" bson:"volume"`
	Turnover Total `json:"turnover" bson:"turnover"`
	Sales    int64 `json:"sales" bson:"sales"`
}

// Tick is a sale's price, and a text that orders it among the others by time.
type Tick struct {
	Order string  `bson:"order" json:"order"`
	Price float64 `bson:"price" json:"price"`
}

// StoredCandle is a Candle that can take more sales, in any order.
type StoredCandle struct {
	Candle `bson:",inline"`
	First  Tick `bson:"open" json:"first"`
	Last   Tick `bson:"close" json:"last"`
}

// Prices returns what an asset sold for in one currency, which is "gold" or "currency:gold".
// Orders that bundle different assets have no price for any of them.
func (r *Reader) Prices(ctx context.Context, asset, currency string, within Range) ([]Candle, error) {
	if err := cmp.Or(requireAsset(asset), requireText("currency", currency)); err != nil {
		return nil, err
	}
	buckets, err := readSeries[StoredCandle](ctx, r, EconomyView, PriceSeries(asset, "currency:"+strings.TrimPrefix(currency, "currency:")), within)
	candles := make([]Candle, len(buckets))
	for i, bucket := range buckets {
		bucket.Open, bucket.Close = bucket.First.Price, bucket.Last.Price
		candles[i] = bucket.Candle
	}
	return candles, err
}
