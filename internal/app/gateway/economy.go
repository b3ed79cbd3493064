package gateway

import (
	"context"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/views/query"
)

// Period selects the buckets of a series. Those in which nothing happened are left out.
type Period struct {
	Resolution string    `query:"resolution" enum:"minute,hour,day" default:"hour" doc:"Buckets follow UTC."`
	From       time.Time `query:"from" doc:"60 buckets before to, by default, and at most 1,500."`
	To         time.Time `query:"to" doc:"The present, by default."`
}

func (p Period) buckets() query.Range {
	return query.Range{Resolution: query.Resolution(p.Resolution), From: p.From, To: p.To}
}

// OfAsset names the asset of a route under /v1/economy.
type OfAsset struct {
	Asset string `query:"asset" required:"true" doc:"As in currency:gold or item:1001."`
}

// AssetPeriod selects the buckets of one asset's series.
type AssetPeriod struct {
	OfAsset
	Period
}

// LongPaging is Paging for lists of small rows.
type LongPaging struct {
	Limit  int    `query:"limit" default:"1000" minimum:"1" maximum:"5000"`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

type flowsInput struct {
	AssetPeriod
	LongPaging
}

type pricesInput struct {
	AssetPeriod
	Currency string `query:"currency" required:"true" doc:"What it was sold for, as in gold."`
}

type coverageInput struct {
	Asset string `query:"asset" doc:"One whose series are to be read."`
	Period
}

type coverage struct {
	Resolution query.Resolution `json:"resolution" enum:"minute,hour,day"`
	From       time.Time        `json:"from" doc:"When the first bucket starts."`
	To         time.Time        `json:"to" doc:"When the last bucket ends."`
}

type holdersInput struct {
	OfAsset
	Limit int `query:"limit" default:"20" minimum:"1" maximum:"100"`
}

func (g *gateway) addEconomyRoutes() {
	const assets, aboutAssets = "/v1/economy/assets", "All-time totals of each asset"
	get(g, assets, "listAssets", aboutAssets, g.readAssets)
	export(g, assets, "exportAssets", aboutAssets, assetSheet,
		func(ctx context.Context, _ *struct{}, cursor string) (page[query.Asset], error) {
			return g.readAssets(ctx, &LongPaging{query.MaxRows, cursor})
		})

	const flows, aboutFlows = "/v1/economy/flows", "An asset's sources and sinks, by activity and reason"
	get(g, flows, "listFlows", aboutFlows, g.readFlows)
	export(g, flows, "exportFlows", aboutFlows, flowSheet,
		func(ctx context.Context, in *AssetPeriod, cursor string) (page[query.Flow], error) {
			return g.readFlows(ctx, &flowsInput{*in, LongPaging{query.MaxRows, cursor}})
		})

	const supply, aboutSupply = "/v1/economy/supply", "How much of an asset exists, now and over time"
	get(g, supply, "getSupply", aboutSupply, func(ctx context.Context, in *AssetPeriod) (query.Supply, error) {
		return g.views.Supply(ctx, in.Asset, in.buckets())
	})
	export(g, supply, "exportSupply", aboutSupply, supplySheet,
		func(ctx context.Context, in *AssetPeriod, _ string) (page[query.SupplyPoint], error) {
			series, err := g.views.Supply(ctx, in.Asset, in.buckets())
			return page[query.SupplyPoint]{Items: series.Points}, err
		})

	get(g, "/v1/economy/coverage", "getCoverage", "The whole buckets that answer a period: hours, if its minutes have expired",
		func(ctx context.Context, in *coverageInput) (coverage, error) {
			covered, err := g.views.Coverage(ctx, in.Asset, in.buckets())
			return coverage(covered), err
		})

	addTable(g, "Prices", "What one unit of an asset sold for on the market", candleSheet,
		func(ctx context.Context, in *pricesInput) ([]query.Candle, error) {
			return g.views.Prices(ctx, in.Asset, in.Currency, in.buckets())
		})
	addTable(g, "Holders", "The players who have the most of an asset", holderSheet,
		func(ctx context.Context, in *holdersInput) ([]query.Holder, error) {
			return g.views.TopHolders(ctx, in.Asset, in.Limit)
		})
	addTable(g, "Activity", "Active players and their commands", activitySheet,
		func(ctx context.Context, in *Period) ([]query.Activity, error) {
			return g.views.Activity(ctx, in.buckets())
		})
	addTable(g, "Rejections", "Rejected commands, by code", rejectionSheet,
		func(ctx context.Context, in *Period) ([]query.Rejections, error) {
			return g.views.Rejections(ctx, in.buckets())
		})
}

// addTable serves a list that always fits one page, as JSON and as CSV.
func addTable[In, T any](g *gateway, name, summary string, layout sheet[T], read func(context.Context, *In) ([]T, error)) {
	route := "/v1/economy/" + strings.ToLower(name)
	whole := func(ctx context.Context, in *In) (page[T], error) {
		items, err := read(ctx, in)
		return page[T]{Items: items}, err
	}
	get(g, route, "list"+name, summary, whole)
	export(g, route, "export"+name, summary, layout, func(ctx context.Context, in *In, _ string) (page[T], error) { return whole(ctx, in) })
}

func (g *gateway) readAssets(ctx context.Context, in *LongPaging) (page[query.Asset], error) {
	assets, err := g.views.Assets(ctx, query.AssetQuery{Cursor: in.Cursor, Limit: in.Limit})
	return page[query.Asset]{assets.Assets, assets.Next}, err
}

func (g *gateway) readFlows(ctx context.Context, in *flowsInput) (page[query.Flow], error) {
	flows, err := g.views.Flows(ctx, query.FlowQuery{Asset: in.Asset, Range: in.buckets(), Cursor: in.Cursor, Limit: in.Limit})
	return page[query.Flow]{flows.Flows, flows.Next}, err
}

var (
	assetSheet = oneRowEach([]string{"asset", "minted", "burned", "supply"}, func(a query.Asset) []string {
		return []string{textCell(a.Asset), string(a.Minted), string(a.Burned), string(a.Supply)}
	})
	flowSheet = oneRowEach([]string{"start", "direction", "activity", "reason", "amount"}, func(f query.Flow) []string {
		return []string{timeCell(f.Start), f.Direction, f.Activity, textCell(f.Reason), string(f.Amount)}
	})
	supplySheet = oneRowEach([]string{"start", "minted", "burned", "supply"}, func(p query.SupplyPoint) []string {
		return []string{timeCell(p.Start), string(p.Minted), string(p.Burned), string(p.Supply)}
	})
	candleSheet = oneRowEach([]string{"start", "open", "high", "low", "close", "volume", "turnover", "sales"}, func(c query.Candle) []string {
		return []string{
			timeCell(c.Start), priceCell(c.Open), priceCell(c.High), priceCell(c.Low), priceCell(c.Close),
			string(c.Volume), string(c.Turnover), wholeCell(c.Sales),
		}
	})
	holderSheet = oneRowEach([]string{"playerId", "amount"}, func(h query.Holder) []string {
		return []string{textCell(h.PlayerID), string(h.Amount)}
	})
	activitySheet = oneRowEach([]string{"start", "players", "commands", "rejected"}, func(a query.Activity) []string {
		return []string{timeCell(a.Start), wholeCell(a.Players), wholeCell(a.Commands), wholeCell(a.Rejected)}
	})
	rejectionSheet = oneRowEach([]string{"start", "code", "count"}, func(r query.Rejections) []string {
		return []string{timeCell(r.Start), string(r.Code), wholeCell(r.Count)}
	})
)
