package mongostore

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// These work out what state.Order's methods of the same names do. Format 1 stores neither.
var (
	currentPrice = equals("$max", []string{"$price", "$bid"})
	unitPrice    = equals("$divide", bson.A{currentPrice, equals("$max", bson.A{1, equals("$sum", "$lots.quantity")})})
)

// SearchMarket implements store.EscrowReader.
func (s *Store) SearchMarket(ctx context.Context, q store.MarketQuery, now time.Time, paging store.Paging) (store.Page[*state.Order], error) {
	l := listing[*state.Order]{
		collection: orders, filter: slices.Concat(openAt(now), marketFilter(q), unitFilter(q)), index: ordersByPrice,
		key: marketKey("price", func(p store.Place) int64 { return p.Number }),
	}
	if q.TemplateID != "" {
		l.index = ordersByTemplate
	}
	switch q.Sort {
	case store.ByCurrentPrice:
		return s.byCurrentPrice(ctx, q, l, paging)
	case store.ByUnitPrice:
		// This reads all of the template's open orders.
		l.computed, l.key = equals("unitPrice", unitPrice), marketKey("unitPrice", func(p store.Place) float64 { return p.Unit })
	case store.ByListedPrice:
	}
	if q.Current != (store.Bounds{}) {
		l.filter = both(l.filter, within(currentPrice, q.Current))
	}
	return l.page(ctx, s, paging)
}

// byCurrentPrice merges the orders that have no bid, which an index gives in order, with those
// that have one, which are all read.
func (s *Store) byCurrentPrice(ctx context.Context, q store.MarketQuery, all listing[*state.Order], paging store.Paging) (page store.Page[*state.Order], err error) {
	least, most := q.Current.Whole()
	bounds := bson.D{{Key: "$gte", Value: least}, {Key: "$lte", Value: most}}
	unbid, bid := all, all
	unbid.key = marketKey("price", store.Place.CurrentPrice)
	unbid.filter = both(all.filter, append(equals("price", bounds), equals("bid", equals("$not", equals("$gt", 0)))...))
	bid.key = marketKey("bid", store.Place.CurrentPrice)
	bid.filter = both(all.filter, append(equals("bid", bounds), equals("bidder", equals("$gt", ""))...))
	if q.TemplateID == "" {
		bid.index = ascending("bidder", "_id")
	}
	err = s.inSnapshot(ctx, func(ctx context.Context) error {
		page, err = store.FillPage(paging, cheapestFirst(unbid.documents(ctx, s, paging), bid.documents(ctx, s, paging)))
		return err
	})
	return page, err
}

// cheapestFirst merges two sequences that are each in the order of currency, current price and id.
func cheapestFirst(one, other iter.Seq2[*state.Order, error]) iter.Seq2[*state.Order, error] {
	before := func(a, b *state.Order) bool {
		return cmp.Or(cmp.Compare(a.Currency, b.Currency), cmp.Compare(a.CurrentPrice(), b.CurrentPrice()), cmp.Compare(a.ID, b.ID)) < 0
	}
	return func(yield func(*state.Order, error) bool) {
		next, stop := iter.Pull2(other)
		defer stop()
		waiting, failure, more := next()
		for order, err := range one {
			for ; more && err == nil && (failure != nil || before(waiting, order)); waiting, failure, more = next() {
				if !yield(waiting, failure) {
					return
				}
			}
			if !yield(order, err) {
				return
			}
		}
		for more && yield(waiting, failure) {
			waiting, failure, more = next()
		}
	}
}

func marketKey[Price int64 | float64](field string, price func(store.Place) Price) func(store.Place) bson.D {
	return func(p store.Place) bson.D {
		return bson.D{{Key: "currency", Value: p.Group}, {Key: field, Value: price(p)}, {Key: "_id", Value: p.ID}}
	}
}

func both(one, other bson.D) bson.D { return equals("$and", []bson.D{one, other}) }

func within(price bson.D, bounds store.Bounds) bson.D {
	least, most := bounds.Range()
	return equals("$expr", both(equals("$gte", bson.A{price, least}), equals("$lte", bson.A{price, most})))
}

func unitFilter(q store.MarketQuery) bson.D {
	if !q.PerUnit() {
		return nil
	}
	return both(within(unitPrice, q.Unit), bson.D{
		{Key: "goods.currencies.0", Value: equals("$exists", false)},
		{Key: "$expr", Value: equals("$eq", bson.A{equals("$min", "$lots.templateId"), equals("$max", "$lots.templateId")})},
	})
}

func marketFilter(q store.MarketQuery) bson.D {
	// MongoDB seeks by an index's later fields only if the first has a condition, even an idle one.
	currency, price := equals("$gte", ""), equals("$gte", q.MinPrice)
	if q.Currency != "" {
		currency = equals("$eq", q.Currency)
	}
	if q.MaxPrice > 0 {
		price = append(price, equals("$lte", q.MaxPrice)...)
	}
	filter := bson.D{{Key: "currency", Value: currency}, {Key: "price", Value: price}}
	if q.NotSellers != nil {
		filter = append(filter, equals("from", equals("$nin", q.NotSellers))...)
	}
	if q.Auction != nil {
		filter = append(filter, equals("auction", *q.Auction)...)
	}
	return append(filter, lotFilter(q)...)
}

// lotFilter is shaped by how MongoDB bounds an index on nested arrays: by the conditions directly
// inside one $elemMatch, and never by those of a second within it.
func lotFilter(q store.MarketQuery) bson.D {
	var lot, bounds bson.D
	if q.TemplateID != "" {
		lot = equals("templateId", q.TemplateID)
	}
	if q.MinUpgradeLevel > 0 {
		lot = append(lot, equals("upgradeLevel", equals("$gte", q.MinUpgradeLevel))...)
	}
	if q.MinValue != nil {
		bounds = equals("$gte", *q.MinValue)
	}
	if q.MaxValue != nil {
		bounds = append(bounds, equals("$lte", *q.MaxValue)...)
	}
	if q.Stat != "" {
		affix := equals("stat", q.Stat)
		if bounds != nil {
			affix = append(affix, equals("value", bounds)...)
		}
		if lot == nil {
			return equals("lots.affixes", equals("$elemMatch", affix))
		}
		lot = append(lot, equals("affixes", equals("$elemMatch", affix))...)
		if bounds != nil {
			// Implied by the line above, but one that the index can use.
			lot = append(lot, equals("affixes.value", bounds[:1])...)
		}
	}
	if lot == nil {
		return nil
	}
	return equals("lots", equals("$elemMatch", lot))
}
