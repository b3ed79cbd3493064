package mongostore

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// openAt leaves out what is past its deadline, however late the sweeper is.
func openAt(now time.Time) bson.D {
	return bson.D{isOpen, {Key: "expiresAt", Value: equals("$not", equals("$lte", now))}}
}

func openFor(party store.Party, playerID string, now time.Time) bson.D {
	return append(openAt(now), equals(string(party), playerID)...)
}

// OpenMail implements store.EscrowReader.
func (s *Store) OpenMail(ctx context.Context, party store.Party, playerID string, now time.Time, paging store.Paging) (store.Page[*state.Mail], error) {
	l := listing[*state.Mail]{
		collection: mail, filter: openFor(party, playerID, now), key: keyByID,
		index: ascending("from", "_id"),
	}
	if party == store.Recipient {
		l.index = ascending("to", "createdAt", "sequence", "_id")
		l.key = func(p store.Place) bson.D {
			return bson.D{{Key: "createdAt", Value: p.Time}, {Key: "sequence", Value: p.Number}, {Key: "_id", Value: p.ID}}
		}
	}
	return l.page(ctx, s, paging)
}

// OpenTrades implements store.EscrowReader.
func (s *Store) OpenTrades(ctx context.Context, party store.Party, playerID string, now time.Time, paging store.Paging) (store.Page[*state.Trade], error) {
	return listing[*state.Trade]{
		collection: trades, filter: openFor(party, playerID, now), key: keyByID,
		index: ascending(string(party), "_id"),
	}.page(ctx, s, paging)
}

// OpenOrders implements store.EscrowReader.
func (s *Store) OpenOrders(ctx context.Context, party store.Party, playerID string, now time.Time, paging store.Paging) (store.Page[*state.Order], error) {
	return listing[*state.Order]{
		collection: orders, filter: openFor(party, playerID, now), key: keyByID,
		index: ascending(string(party), "_id"),
	}.page(ctx, s, paging)
}

// SearchMarket implements store.EscrowReader.
func (s *Store) SearchMarket(ctx context.Context, q store.MarketQuery, now time.Time, paging store.Paging) (store.Page[*state.Order], error) {
	index := ordersByPrice
	if q.TemplateID != "" {
		index = ordersByTemplate
	}
	return listing[*state.Order]{
		collection: orders, filter: append(openAt(now), marketFilter(q)...), index: index,
		key: func(p store.Place) bson.D {
			return bson.D{{Key: "currency", Value: p.Group}, {Key: "price", Value: p.Number}, {Key: "_id", Value: p.ID}}
		},
	}.page(ctx, s, paging)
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
