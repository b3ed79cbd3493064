package fold

import (
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// Economy is sources and sinks, supply, active players, rejections and market prices by minute,
// hour and day, and each asset's top holders.
var Economy = View{query.EconomyView, []query.Table{query.SeriesTable, query.AssetsTable, query.RostersTable, query.PagesTable}, foldEconomy}

func foldEconomy(batch []*events.Event) (Change, error) {
	assets := newSums(query.AssetsTable, addAsset)
	prices, err := foldPrices(batch, assets)
	return changes{foldFlows(batch, assets), prices, assets, foldActivity(batch), foldHoldings(batch)}, err
}

func addAsset(sum *query.Asset, more query.Asset) {
	sum.Minted, sum.Burned = sum.Minted.Plus(more.Minted), sum.Burned.Plus(more.Burned)
	for _, currency := range more.SoldFor {
		if !slices.Contains(sum.SoldFor, currency) {
			sum.SoldFor = append(sum.SoldFor, currency)
		}
	}
}

func addFlow(sum *query.Flow, more query.Flow) { sum.Amount = sum.Amount.Plus(more.Amount) }

func addSupply(sum *query.SupplyPoint, more query.SupplyPoint) {
	sum.Minted, sum.Burned = sum.Minted.Plus(more.Minted), sum.Burned.Plus(more.Burned)
}

// flow is one source or sink of an asset, for one reason.
type flow struct{ asset, account, reason string }

// mintedBy returns the source of a posting, if it has one. What a reversal brings back from a sink
// counts as minted, so that no flow is negative.
func mintedBy(p events.Posting) string {
	switch {
	case strings.HasPrefix(p.From, "source:"):
		return p.From
	case strings.HasPrefix(p.From, "sink:"):
		return "source:reversal"
	}
	return ""
}

// burnedBy is the mirror of mintedBy.
func burnedBy(p events.Posting) string {
	switch {
	case strings.HasPrefix(p.To, "sink:"):
		return p.To
	case strings.HasPrefix(p.To, "source:"):
		return "sink:reversal"
	}
	return ""
}

// foldFlows also adds to the totals in assets.
func foldFlows(batch []*events.Event, assets *sums[query.Asset]) Change {
	// Postings are summed by minute alone. The far fewer sums then make up everything else.
	minutes := map[in[flow]]*total{}
	for _, e := range batch {
		minute := minuteOf(e)
		for _, p := range e.Data.Postings {
			for _, account := range [...]string{mintedBy(p), burnedBy(p)} {
				if account != "" {
					at(minutes, in[flow]{minute, flow{p.Asset, account, e.Data.Reason}}).add(p.Amount)
				}
			}
		}
	}
	flows, supplies := newSums(query.SeriesTable, addFlow), newSums(query.SeriesTable, addSupply)
	for minute, sum := range minutes {
		asset, reason, amount := minute.of.asset, minute.of.reason, sum.text()
		direction, activity, _ := strings.Cut(minute.of.account, ":")
		minted, burned := amount, query.Total("0")
		if direction == "sink" {
			minted, burned = burned, minted
		}
		assets.add(asset, query.Asset{Minted: minted, Burned: burned})
		for _, b := range bucketsOf(minute.start) {
			flow := query.Flow{Start: b.start, Direction: direction, Activity: activity, Reason: reason, Amount: amount}
			flows.addToBucket(query.FlowSeries(asset), b, flow, direction, activity, reason)
			supplies.addToBucket(query.SupplySeries(asset), b, query.SupplyPoint{Start: b.start, Minted: minted, Burned: burned})
		}
	}
	return changes{flows, supplies}
}
