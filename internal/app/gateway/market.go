package gateway

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

var marketSorts = map[string]store.MarketSort{"price": store.ByListedPrice, "currentPrice": store.ByCurrentPrice, "unitPrice": store.ByUnitPrice}

type marketInput struct {
	Sort            string            `query:"sort" enum:"price,currentPrice,unitPrice" default:"price" doc:"unitPrice needs templateId, and leaves out bundles."`
	TemplateID      id                `query:"templateId"`
	Currency        id                `query:"currency"`
	MinPrice        int64             `query:"minPrice" minimum:"1" doc:"Of price, which in an auction is the opening bid."`
	MaxPrice        int64             `query:"maxPrice" minimum:"1"`
	MinCurrentPrice optional[float64] `query:"minCurrentPrice"`
	MaxCurrentPrice optional[float64] `query:"maxCurrentPrice"`
	MinUnitPrice    optional[float64] `query:"minUnitPrice" doc:"Needs templateId, and leaves out bundles."`
	MaxUnitPrice    optional[float64] `query:"maxUnitPrice" doc:"Needs templateId, and leaves out bundles."`
	Auction         optional[bool]    `query:"auction"`
	MinUpgradeLevel int               `query:"minUpgradeLevel" minimum:"0"`
	Stat            id                `query:"stat" doc:"An affix that the lot must have."`
	MinValue        optional[float64] `query:"minValue" doc:"Of that affix."`
	MaxValue        optional[float64] `query:"maxValue" doc:"Of that affix."`
	Paging
}

func (in *marketInput) query() (store.MarketQuery, error) {
	q := store.MarketQuery{
		Sort: marketSorts[in.Sort], Currency: string(in.Currency), MinPrice: in.MinPrice, MaxPrice: in.MaxPrice, Auction: in.Auction.pointer(),
		Current:    store.Bounds{Min: in.MinCurrentPrice.pointer(), Max: in.MaxCurrentPrice.pointer()},
		Unit:       store.Bounds{Min: in.MinUnitPrice.pointer(), Max: in.MaxUnitPrice.pointer()},
		TemplateID: string(in.TemplateID), MinUpgradeLevel: in.MinUpgradeLevel,
		Stat: string(in.Stat), MinValue: in.MinValue.pointer(), MaxValue: in.MaxValue.pointer(),
	}
	switch {
	case in.Stat == "" && (in.MinValue.given || in.MaxValue.given):
		return q, huma.Error422UnprocessableEntity("minValue and maxValue bound an affix: name it with stat.")
	case anyNaN(in.MinValue, in.MaxValue):
		return q, huma.Error422UnprocessableEntity("minValue and maxValue must be numbers.")
	case anyNaN(in.MinCurrentPrice, in.MaxCurrentPrice, in.MinUnitPrice, in.MaxUnitPrice):
		return q, huma.Error422UnprocessableEntity("minCurrentPrice, maxCurrentPrice, minUnitPrice and maxUnitPrice must be numbers.")
	case q.PerUnit() && q.TemplateID == "":
		return q, huma.Error422UnprocessableEntity("Unit prices compare the orders of one item: name it with templateId.")
	}
	return q, nil
}

func anyNaN(numbers ...optional[float64]) bool {
	return slices.ContainsFunc(numbers, func(n optional[float64]) bool { return math.IsNaN(n.value) })
}

func (g *gateway) searchMarket(ctx context.Context, in *marketInput) (page[order], error) {
	q, err := in.query()
	if err != nil {
		return page[order]{}, err
	}
	latest, err := g.catalogs.latest(ctx)
	if err != nil {
		return page[order]{}, err
	}
	open, err := store.SearchTakeable(ctx, g.escrows, g.documents, q, time.Now(), in.stored())
	return presentPage(open, func(o *state.Order) order {
		shown := presentOrder(o)
		if least, allowed := rules.LeastBid(latest.Market, o); o.Auction && allowed {
			shown.MinBid = least
		}
		return shown
	}), err
}
