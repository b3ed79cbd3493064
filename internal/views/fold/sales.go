package fold

import (
	"time"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// Sales is purchases by offer and draws by loot table, by minute, hour and day. It reads an event's
// steps, so events of format 1 add nothing.
var Sales = View{query.SalesView, []query.Table{query.SeriesTable, query.RostersTable, query.PagesTable}, foldSales}

func foldSales(batch []*events.Event) (Change, error) {
	return changes{foldPurchases(batch), foldDraws(batch)}, nil
}

func foldPurchases(batch []*events.Event) Change {
	minutes, buyers := map[in[string]]*query.Sale{}, visits{}
	for _, e := range batch {
		for i, step := range e.Data.Steps {
			for _, refund := range step.Refunds {
				sale := query.Sale{Refunds: totalOf(refund.Count)}
				for asset, amount := range refund.Price {
					sale.Spent = append(sale.Spent, query.Spending{Asset: asset, Amount: "0", Refunded: totalOf(amount)})
				}
				at(minutes, in[string]{minuteOf(e), refund.OfferID}).Add(sale)
			}
			if step.OfferID == "" {
				continue
			}
			sale := query.Sale{Purchases: totalOf(step.Count)}
			for _, p := range e.Data.PostingsOf(i) {
				if p.To == "sink:shop" {
					sale.Spent = append(sale.Spent, query.Spending{Asset: p.Asset, Amount: totalOf(p.Amount)})
				}
			}
			at(minutes, in[string]{minuteOf(e), step.OfferID}).Add(sale)
			buyers.add(step.OfferID, e)
		}
	}
	sales := newSums(query.SeriesTable, (*query.Sale).Add)
	add := func(b bucket, offerID string, more query.Sale) {
		for _, series := range []query.Series{query.SaleSeries(""), query.SaleSeries(offerID)} {
			// Each row needs a list of its own, to add to.
			row := query.Sale{Start: b.start, OfferID: offerID, Spent: []query.Spending{}}
			row.Add(more)
			sales.addToBucket(series, b, row, offerID)
		}
	}
	for minute, sale := range minutes {
		for _, b := range bucketsOf(minute.start) {
			add(b, minute.of, *sale)
		}
	}
	return buyers.count(sales, func(b bucket, offerID string, players int64) { add(b, offerID, query.Sale{Buyers: players}) })
}

func foldDraws(batch []*events.Event) Change {
	type edition struct{ lootID, catalog string }
	minutes := map[in[edition]]*query.Tally{}
	for _, e := range batch {
		for _, step := range e.Data.Steps {
			if len(step.Draws) > 0 {
				at(minutes, in[edition]{minuteOf(e), edition{step.LootID, e.Data.Catalog}}).Add(tallyOf(step, e.Time))
			}
		}
	}
	tallies := newSums(query.SeriesTable, (*query.Tally).Add)
	for minute, tally := range minutes {
		for _, b := range bucketsOf(minute.start) {
			row := query.Tally{Catalog: minute.of.catalog}
			row.Add(*tally)
			tallies.addToBucket(query.DrawSeries(minute.of.lootID), b, row, row.Catalog)
		}
	}
	return tallies
}

func tallyOf(step events.Step, when time.Time) query.Tally {
	tally := query.Tally{Last: when}
	for _, draw := range step.Draws {
		prize := query.PrizeTally{Table: draw.Table, Entry: draw.Entry, Wins: max(draw.Times, 1)}
		if draw.Table == step.LootID && !draw.Also {
			tally.Draws += prize.Wins
		}
		if draw.Pity {
			prize.ByPity = prize.Wins
		}
		if draw.Entry != events.NoEntry {
			tally.Prizes = append(tally.Prizes, prize)
		}
	}
	return tally
}
