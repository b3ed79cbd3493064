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
