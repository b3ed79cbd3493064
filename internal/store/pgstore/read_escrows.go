package pgstore

import (
	"context"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

var partyColumns = map[store.Party]string{store.Sender: "sender", store.Recipient: "recipient", store.Bidder: "bidder"}

func (l *listing) openAt(now time.Time) *listing {
	return l.where("(expires_at IS NULL OR expires_at > ?)", now)
}

// openFor spells the kind out, so that even a generic plan can use an index of one kind.
func (l *listing) openFor(kind state.Kind, party store.Party, playerID string, now time.Time) *listing {
	return l.openAt(now).where("kind = '"+string(kind)+"' AND "+partyColumns[party]+" = ?", playerID)
}

// OpenMail implements store.EscrowReader.
func (s *Store) OpenMail(ctx context.Context, party store.Party, playerID string, now time.Time, paging store.Paging) (store.Page[*state.Mail], error) {
	l := byID()
	if party == store.Recipient {
		l = &listing{order: "sent_at, sequence, id", key: func(p store.Place) []any { return []any{p.Time, p.Number, p.ID} }}
	}
	return page[*state.Mail](ctx, s, l.openFor(state.KindMail, party, playerID, now), paging)
}

// OpenTrades implements store.EscrowReader.
func (s *Store) OpenTrades(ctx context.Context, party store.Party, playerID string, now time.Time, paging store.Paging) (store.Page[*state.Trade], error) {
	return page[*state.Trade](ctx, s, byID().openFor(state.KindTrade, party, playerID, now), paging)
}

// OpenOrders implements store.EscrowReader.
func (s *Store) OpenOrders(ctx context.Context, party store.Party, playerID string, now time.Time, paging store.Paging) (store.Page[*state.Order], error) {
	return page[*state.Order](ctx, s, byID().openFor(state.KindOrder, party, playerID, now), paging)
}

// SearchMarket implements store.EscrowReader.
func (s *Store) SearchMarket(ctx context.Context, q store.MarketQuery, now time.Time, paging store.Paging) (store.Page[*state.Order], error) {
	l := marketListing(q.Sort).openAt(now)
	if q.MinPrice > 0 {
		l.where("price >= ?", q.MinPrice)
	}
	if q.Current != (store.Bounds{}) {
		least, most := q.Current.Whole()
		l.where("current_price BETWEEN ? AND ?", least, most)
	}
	if q.PerUnit() {
		least, most := q.Unit.Range()
		l.where("unit_price BETWEEN ? AND ?", least, most)
	}
	if q.Currency != "" {
		l.where("currency = ?", q.Currency)
	}
	if q.MaxPrice > 0 {
		l.where("price <= ?", q.MaxPrice)
	}
	if q.Auction != nil {
		l.where("auction = ?", *q.Auction)
	}
	if q.NotSellers != nil {
		l.where("sender <> ALL(?)", q.NotSellers)
	}
	if q.TemplateID != "" {
		l.ranges = []string{l.bind("template_id = ?", q.TemplateID), l.bind("template_id = ?", mixed)}
	} else {
		l.where("kind = 'order'")
	}
	if lot := l.lotConditions(q); lot != nil {
		l.where("EXISTS (SELECT FROM jsonb_to_recordset(lots) l(template_id text, upgrade_level bigint, affixes jsonb) WHERE " +
			strings.Join(lot, " AND ") + ")")
	}
	return page[*state.Order](ctx, s, l, paging)
}

// marketListing names the condition of the indexes that give its order, and of no others.
func marketListing(sort store.MarketSort) *listing {
	l := &listing{order: "currency, price, id", key: func(p store.Place) []any { return []any{p.Group, p.Number, p.ID} }}
	indexed := "currency"
	switch sort {
	case store.ByCurrentPrice:
		l.order, l.key = "currency, current_price, id", func(p store.Place) []any { return []any{p.Group, p.CurrentPrice(), p.ID} }
		indexed = "current_price"
	case store.ByUnitPrice:
		l.order, l.key = "currency, unit_price, id", func(p store.Place) []any { return []any{p.Group, p.Unit, p.ID} }
		indexed = "unit_price"
	case store.ByListedPrice:
	}
	return l.where(indexed + " IS NOT NULL")
}

func (l *listing) lotConditions(q store.MarketQuery) (lot []string) {
	if q.TemplateID != "" {
		lot = append(lot, l.bind("l.template_id = ?", q.TemplateID))
	}
	if q.MinUpgradeLevel > 0 {
		lot = append(lot, l.bind("l.upgrade_level >= ?", q.MinUpgradeLevel))
	}
	if q.Stat != "" {
		lot = append(lot, l.bind(`EXISTS (SELECT FROM jsonb_to_recordset(l.affixes) a(stat text, value float8)
			WHERE stat = ? AND value BETWEEN coalesce(?, value) AND coalesce(?, value))`, q.Stat, q.MinValue, q.MaxValue))
	}
	return lot
}
