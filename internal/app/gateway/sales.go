package gateway

import (
	"context"
	"time"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/commands"
)

// Days is Period, by the day unless the caller asks otherwise.
type Days struct {
	Resolution string    `query:"resolution" enum:"minute,hour,day" default:"day" doc:"Buckets follow UTC."`
	From       time.Time `query:"from" doc:"60 buckets before to, by default, and at most 1,500."`
	To         time.Time `query:"to" doc:"The present, by default."`
}

// SaleFilter selects sales.
type SaleFilter struct {
	OfferID id `query:"offerId" doc:"Every offer, by default."`
	Days
}

type salesInput struct {
	SaleFilter
	LongPaging
}

type drawsInput struct {
	LootID id `query:"lootId" required:"true" doc:"The table that was opened, by name or through an offer or an item."`
	Days
}

type drawReport struct {
	Catalog string       `json:"catalog" doc:"The hash of the catalog that these were drawn under."`
	Last    time.Time    `json:"last"`
	Draws   int64        `json:"draws" doc:"Rolls of the table itself."`
	Prizes  []prizeCount `json:"prizes" doc:"Nested tables' too, in the order of satchel catalog odds."`
	NoOdds  string       `json:"noOdds,omitempty" doc:"Why the odds are not known. Only prizes that were won are then listed."`
}

type prizeCount struct {
	query.PrizeTally
	Rate float64    `json:"rate" doc:"Wins for each draw."`
	Odds *prizeOdds `json:"odds,omitempty"`
}

type prizeOdds struct {
	Base     float64        `json:"base" doc:"The rate by the weights alone."`
	WithPity float64        `json:"withPity" doc:"The rate that one player gets in the long run."`
	Gives    commands.Goods `json:"gives,omitzero" doc:"With the top of each range."`
	Loot     string         `json:"loot,omitempty"`
}

func (g *gateway) addSalesRoutes() {
	const sales, aboutSales = "/v1/economy/sales", "Purchases, buyers and what they spent, by offer"
	get(g, sales, "listSales", aboutSales, g.readSales)
	export(g, sales, "exportSales", aboutSales, saleSheet,
		func(ctx context.Context, in *SaleFilter, cursor string) (page[query.Sale], error) {
			return g.readSales(ctx, &salesInput{*in, LongPaging{query.MaxRows, cursor}})
		})
	addTable(g, "Draws", "What a loot table gave, against its odds", drawSheet, g.readDraws)
}

func (g *gateway) readSales(ctx context.Context, in *salesInput) (page[query.Sale], error) {
	sales, next, err := g.views.Sales(ctx, query.SaleQuery{OfferID: string(in.OfferID), Range: Period(in.Days).buckets(), Cursor: in.Cursor, Limit: in.Limit})
	return page[query.Sale]{sales, next}, err
}

func (g *gateway) readDraws(ctx context.Context, in *drawsInput) ([]drawReport, error) {
	tallies, err := g.views.Draws(ctx, string(in.LootID), Period(in.Days).buckets())
	if err != nil {
		return nil, err
	}
	reports := make([]drawReport, len(tallies))
	for i, tally := range tallies {
		odds, err := g.odds.of(ctx, tally.Catalog, string(in.LootID))
		if err != nil {
			return nil, err
		}
		reports[i] = compareDraws(tally, odds)
	}
	return reports, nil
}

// compareDraws lists every prize that has odds, won or not, and then any other that was won.
func compareDraws(tally query.Tally, odds printedOdds) drawReport {
	type place struct {
		table string
		entry int
	}
	report, rows := drawReport{tally.Catalog, tally.Last.UTC(), tally.Draws, nil, odds.unknown}, map[place]int{}
	for i, prize := range odds.prizes {
		report.Prizes, rows[place{prize.Table, prize.Entry}] = append(report.Prizes, prize), i
	}
	for _, won := range tally.Prizes {
		row, listed := rows[place{won.Table, won.Entry}]
		if !listed {
			row, report.Prizes = len(report.Prizes), append(report.Prizes, prizeCount{})
		}
		report.Prizes[row].PrizeTally, report.Prizes[row].Rate = won, float64(won.Wins)/float64(tally.Draws)
	}
	return report
}

// saleSheet has a row for each asset spent. Only the first has the counts, so that columns add up.
var saleSheet = sheet[query.Sale]{
	header: []string{"start", "offerId", "purchases", "buyers", "asset", "spent", "refunds", "refunded"},
	rows: func(s query.Sale) [][]string {
		rows := make([][]string, max(len(s.Spent), 1))
		for i := range rows {
			rows[i] = []string{timeCell(s.Start), textCell(s.OfferID), "", "", "", "", "", ""}
		}
		rows[0][2], rows[0][3], rows[0][6] = string(s.Purchases), wholeCell(s.Buyers), string(s.Refunds)
		for i, spent := range s.Spent {
			rows[i][4], rows[i][5], rows[i][7] = textCell(spent.Asset), string(spent.Amount), string(spent.Refunded)
		}
		return rows
	},
}

var drawSheet = sheet[drawReport]{
	header: []string{"catalog", "draws", "table", "entry", "wins", "byPity", "rate", "base", "withPity"},
	rows: func(r drawReport) (rows [][]string) {
		for _, p := range r.Prizes {
			var base, withPity string
			if p.Odds != nil {
				base, withPity = priceCell(p.Odds.Base), priceCell(p.Odds.WithPity)
			}
			rows = append(rows, []string{
				r.Catalog, wholeCell(r.Draws), textCell(p.Table), wholeCell(p.Entry), wholeCell(p.Wins), wholeCell(p.ByPity), priceCell(p.Rate), base, withPity,
			})
		}
		return rows
	},
}
