package mongostore

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/core/state"
)

// Party is the part that a player has in an escrow. Each value is a stored field.
type Party string

// Only auctions have a Bidder, and an open order has no Recipient.
const (
	Sender    Party = "from"
	Recipient Party = "to"
	Bidder    Party = "bidder"
)

// openAt leaves out what is past its deadline, however late the sweeper is.
func openAt(now time.Time) bson.D {
	return bson.D{isOpen, {Key: "expiresAt", Value: equals("$not", equals("$lte", now))}}
}

func openFor(party Party, playerID string, now time.Time) bson.D {
	return append(openAt(now), equals(string(party), playerID)...)
}

// Mail returns a mail, open or closed, or nil if there is none.
func (s *Store) Mail(ctx context.Context, id string) (*state.Mail, error) {
	return findByID[state.Mail](ctx, s.db.Collection(mail), id)
}

// Trade returns a trade, open or closed, or nil if there is none.
func (s *Store) Trade(ctx context.Context, id string) (*state.Trade, error) {
	return findByID[state.Trade](ctx, s.db.Collection(trades), id)
}

// Order returns an order, open or closed, or nil if there is none.
func (s *Store) Order(ctx context.Context, id string) (*state.Order, error) {
	return findByID[state.Order](ctx, s.db.Collection(orders), id)
}

// OpenMail lists a recipient's mail oldest first, as it is claimed, and a sender's by id.
func (s *Store) OpenMail(ctx context.Context, party Party, playerID string, now time.Time, paging Paging) (Page[*state.Mail], error) {
	l := listing[*state.Mail]{
		collection: mail, filter: openFor(party, playerID, now), key: keyByID,
		placeOf: func(m *state.Mail) place { return place{Time: m.CreatedAt, Number: m.Sequence, ID: m.ID} },
		index:   ascending("from", "_id"),
	}
	if party == Recipient {
		l.index = ascending("to", "createdAt", "sequence", "_id")
		l.key = func(p place) bson.D {
			return bson.D{{Key: "createdAt", Value: p.Time}, {Key: "sequence", Value: p.Number}, {Key: "_id", Value: p.ID}}
		}
	}
	return l.page(ctx, s, paging)
}

// OpenTrades lists a player's trades by id.
func (s *Store) OpenTrades(ctx context.Context, party Party, playerID string, now time.Time, paging Paging) (Page[*state.Trade], error) {
	return listing[*state.Trade]{
		collection: trades, filter: openFor(party, playerID, now), key: keyByID,
		placeOf: func(t *state.Trade) place { return place{ID: t.ID} },
		index:   ascending(string(party), "_id"), projection: equals("wantedVersions", 0),
	}.page(ctx, s, paging)
}

// OpenOrders lists by id the orders that a player sells or leads the bidding on.
func (s *Store) OpenOrders(ctx context.Context, party Party, playerID string, now time.Time, paging Paging) (Page[*state.Order], error) {
	return listing[*state.Order]{
		collection: orders, filter: openFor(party, playerID, now), key: keyByID,
		placeOf: func(o *state.Order) place { return place{ID: o.ID} },
		index:   ascending(string(party), "_id"),
	}.page(ctx, s, paging)
}

// MarketQuery narrows a search by the fields that are set. Those about a lot must all hold for
// the same one.
type MarketQuery struct {
	Currency           string
	MinPrice, MaxPrice int64
	Auction            *bool

	TemplateID      string
	MinUpgradeLevel int
	// MinValue and MaxValue bound the affix named by Stat.
	Stat               string
	MinValue, MaxValue *float64
}

// SearchMarket lists open orders by currency, then price, cheapest first.
func (s *Store) SearchMarket(ctx context.Context, q MarketQuery, now time.Time, paging Paging) (Page[*state.Order], error) {
	index := ordersByPrice
	if q.TemplateID != "" {
		index = ordersByTemplate
	}
	return listing[*state.Order]{
		collection: orders, filter: append(openAt(now), q.filter()...), index: index,
		key: func(p place) bson.D {
			return bson.D{{Key: "currency", Value: p.Group}, {Key: "price", Value: p.Number}, {Key: "_id", Value: p.ID}}
		},
		placeOf: func(o *state.Order) place { return place{Group: o.Currency, Number: o.Price, ID: o.ID} },
	}.page(ctx, s, paging)
}

func (q MarketQuery) filter() bson.D {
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
	return append(filter, q.lotFilter()...)
}

// lotFilter is shaped by how MongoDB bounds an index on nested arrays: by the conditions directly
// inside one $elemMatch, and never by those of a second within it.
func (q MarketQuery) lotFilter() bson.D {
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
