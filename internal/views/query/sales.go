package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// SaleSeries holds one offer's sales or, for "", a bucket for each offer.
func SaleSeries(offerID string) Series { return Series(Key("sale", offerID)) }

// DrawSeries holds the openings of a loot table, with a bucket for each catalog.
func DrawSeries(lootID string) Series { return Series(Key("draw", lootID)) }

// Sale is what one offer sold in one bucket.
type Sale struct {
	Start   time.Time `json:"start" bson:"start"`
	OfferID string    `json:"offerId" bson:"offerId"`
	// Purchases sums the counts bought, and Buyers is how many different players bought them.
	Purchases Total `json:"purchases" bson:"purchases"`
	Buyers    int64 `json:"buyers" bson:"buyers"`
	// Refunds sums the counts reversed in this bucket, whenever they were bought. It is empty for none.
	Refunds Total `json:"refunds,omitempty" bson:"refunds,omitempty"`
	// Spent is by asset, and names the currencies that were really taken.
	Spent []Spending `json:"spent" bson:"spent"`
}

// Spending is an amount of one asset.
type Spending struct {
	Asset  string `json:"asset" bson:"asset"`
	Amount Total  `json:"amount" bson:"amount"`
	// Refunded is what reversals gave back, and is empty for none.
	Refunded Total `json:"refunded,omitempty" bson:"refunded,omitempty"`
}

// Add adds more sales of the same offer.
func (s *Sale) Add(more Sale) {
	s.Purchases, s.Buyers = s.Purchases.Plus(more.Purchases), s.Buyers+more.Buyers
	s.Spent = merge(s.Spent, more.Spent, func(a, b Spending) int { return cmp.Compare(a.Asset, b.Asset) },
		func(sum *Spending, more Spending) {
			sum.Amount, sum.Refunded = sum.Amount.Plus(more.Amount), plusUnlessEmpty(sum.Refunded, more.Refunded)
		})
	s.Refunds = plusUnlessEmpty(s.Refunds, more.Refunds)
}

func plusUnlessEmpty(sum, more Total) Total {
	if more == "" {
		return sum
	}
	return sum.Plus(more)
}

// SaleQuery selects a page of the sales of one offer, or of all.
type SaleQuery struct {
	OfferID string
	Range
	Cursor string
	Limit  int
}

// Sales returns a page of sales, by bucket and offer, and the cursor of the next.
func (r *Reader) Sales(ctx context.Context, q SaleQuery) (sales []Sale, next string, err error) {
	if err := checkText("offerId", q.OfferID); err != nil {
		return nil, "", err
	}
	return readSeriesPage[Sale](ctx, r, SalesView, SaleSeries(q.OfferID), q.Range, q.Cursor, q.Limit)
}

// Tally is what the openings of a loot table won under one catalog. Another catalog may give the
// entries other places and other odds, so their tallies do not add up.
type Tally struct {
	Catalog string    `json:"catalog" bson:"catalog"`
	Last    time.Time `json:"last" bson:"last"`
	// Draws counts the rolls of the table itself, and not of those that it opened.
	Draws int64 `json:"draws" bson:"draws"`
	// Prizes has those that were won, in the nested tables too, by table and entry.
	Prizes []PrizeTally `json:"prizes" bson:"prizes"`
}

// PrizeTally counts the wins of one entry or drop.
type PrizeTally struct {
	Table string `json:"table" bson:"table"`
	Entry int    `json:"entry" bson:"entry"`
	Wins  int64  `json:"wins" bson:"wins"`
	// ByPity counts the wins whose chance pity had raised.
	ByPity int64 `json:"byPity" bson:"byPity"`
}

// Add adds more openings under the same catalog.
func (t *Tally) Add(more Tally) {
	if t.Draws += more.Draws; more.Last.After(t.Last) {
		t.Last = more.Last
	}
	t.Prizes = merge(t.Prizes, more.Prizes,
		func(a, b PrizeTally) int { return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Entry, b.Entry)) },
		func(sum *PrizeTally, more PrizeTally) {
			sum.Wins, sum.ByPity = sum.Wins+more.Wins, sum.ByPity+more.ByPity
		})
}

// Draws sums a table's openings over a range: a tally for each catalog, the last drawn under first.
func (r *Reader) Draws(ctx context.Context, lootID string, within Range) ([]Tally, error) {
	buckets, err := DrawSeries(lootID).span(within)
	if err := cmp.Or(requireText("lootId", lootID), err); err != nil {
		return nil, err
	}
	return read(ctx, r, SalesView, func(ctx context.Context, tables Tables) ([]Tally, error) {
		sums := map[string]Tally{}
		for row, err := range scan[Tally](ctx, tables, SeriesTable, buckets) {
			if err != nil {
				return nil, err
			}
			sum := sums[row.value.Catalog]
			sum.Catalog = row.value.Catalog
			sum.Add(*row.value)
			sums[sum.Catalog] = sum
		}
		tallies := slices.AppendSeq([]Tally{}, maps.Values(sums))
		slices.SortFunc(tallies, func(a, b Tally) int { return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.Catalog, b.Catalog)) })
		return tallies, nil
	})
}

// merge adds rows, in any order, to a sorted list. It keeps no reference to more.
func merge[T any](sorted, more []T, compare func(a, b T) int, plus func(sum *T, more T)) []T {
	for _, row := range more {
		if i, found := slices.BinarySearchFunc(sorted, row, compare); found {
			plus(&sorted[i], row)
		} else {
			sorted = slices.Insert(sorted, i, row)
		}
	}
	return sorted
}
