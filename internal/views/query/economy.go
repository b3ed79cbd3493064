package query

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/pkg/events"
)

// AssetsCollection holds [Asset] documents.
const AssetsCollection = "assets"

// MaxRows is the size, by default and at most, of a page of assets or flows.
const MaxRows = 5000

// Asset is the all-time totals of a currency or an item.
type Asset struct {
	Asset  string `json:"asset" bson:"_id"`
	Minted Total  `json:"minted" bson:"minted"`
	Burned Total  `json:"burned" bson:"burned"`
	// Supply is what players, escrows and vaults hold.
	Supply Total `json:"supply" bson:"-"`
	// SoldFor lists the currencies, as in "currency:gold", in which it has prices.
	SoldFor []string `json:"soldFor,omitempty" bson:"soldFor"`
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
func (r *Reader) Assets(ctx context.Context, q AssetQuery) (page AssetPage, err error) {
	after, err := decodeCursor(q.Cursor, "")
	if err := cmp.Or(err, bounded("limit", &q.Limit, MaxRows, MaxRows)); err != nil {
		return page, err
	}
	assets, err := find[Asset](ctx, r, EconomyView, AssetsCollection, bson.M{"_id": bson.M{"$gt": after}}, byID().SetLimit(int64(q.Limit+1)))
	for i, asset := range assets {
		assets[i].Supply = asset.Minted.minus(asset.Burned)
		slices.Sort(asset.SoldFor)
	}
	page.Assets, page.Next = cut(assets, q.Limit, func(a Asset) string { return a.Asset })
	return page, err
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
	series := FlowSeries(q.Asset)
	buckets, err := series.span(q.Range)
	if err := cmp.Or(requireAsset(q.Asset), err, bounded("limit", &q.Limit, MaxRows, MaxRows)); err != nil {
		return page, err
	}
	after, err := decodeCursor(q.Cursor, buckets.prefix)
	if err != nil {
		return page, err
	}
	buckets.first = max(buckets.first, after+"\x00")
	flows, err := find[Flow](ctx, r, EconomyView, SeriesCollection, buckets.filter(), byID().SetLimit(int64(q.Limit+1)))
	page.Flows, page.Next = cut(flows, q.Limit, func(f Flow) string {
		return series.BucketID(cmp.Or(q.Resolution, Hour), f.Start, f.Direction, f.Activity, f.Reason)
	})
	return page, err
}

// Supply is how much of an asset exists, now and over time.
type Supply struct {
	Asset   string        `json:"asset"`
	Current Total         `json:"current"`
	Points  []SupplyPoint `json:"points"`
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
	var totals []Asset
	var points []SupplyPoint
	err = r.registry.Snapshot(ctx, func(ctx context.Context) (err error) {
		if totals, err = find[Asset](ctx, r, EconomyView, AssetsCollection, bson.M{"_id": asset}, options.Find()); err != nil {
			return err
		}
		points, err = find[SupplyPoint](ctx, r, EconomyView, SeriesCollection, buckets.andLater().filter(), byID())
		return err
	})
	if err != nil {
		return Supply{}, err
	}
	supply := Supply{Asset: asset, Current: "0"}
	for _, total := range totals {
		supply.Current = total.Minted.minus(total.Burned)
	}
	// Events arrive out of time order, so a running total cannot be stored. Work back from the present.
	running := supply.Current
	for i, point := range slices.Backward(points) {
		points[i].Supply = running
		running = running.minus(point.Minted).plus(point.Burned)
	}
	supply.Points = slices.DeleteFunc(points, func(p SupplyPoint) bool {
		return series.BucketID(cmp.Or(within.Resolution, Hour), p.Start) >= buckets.end
	})
	return supply, nil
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
	return readSeries[Activity](ctx, r, ActivitySeries, within)
}

// Rejections counts one code in one bucket.
type Rejections struct {
	Start time.Time   `json:"start" bson:"start"`
	Code  events.Code `json:"code" bson:"code"`
	Count int64       `json:"count" bson:"count"`
}

// Rejections returns players' rejected commands by code.
func (r *Reader) Rejections(ctx context.Context, within Range) ([]Rejections, error) {
	return readSeries[Rejections](ctx, r, RejectionSeries, within)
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

// Tick is a sale's price, in a form that MongoDB's $min and $max order by time.
type Tick struct {
	Order string  `bson:"order"`
	Price float64 `bson:"price"`
}

// Prices returns what an asset sold for in one currency, which is "gold" or "currency:gold".
// Orders that bundle different assets have no price for any of them.
func (r *Reader) Prices(ctx context.Context, asset, currency string, within Range) ([]Candle, error) {
	if err := cmp.Or(requireAsset(asset), requireText("currency", currency)); err != nil {
		return nil, err
	}
	type stored struct {
		Candle `bson:",inline"`
		First  Tick `bson:"open"`
		Last   Tick `bson:"close"`
	}
	buckets, err := readSeries[stored](ctx, r, PriceSeries(asset, "currency:"+strings.TrimPrefix(currency, "currency:")), within)
	candles := make([]Candle, len(buckets))
	for i, bucket := range buckets {
		bucket.Open, bucket.Close = bucket.First.Price, bucket.Last.Price
		candles[i] = bucket.Candle
	}
	return candles, err
}
