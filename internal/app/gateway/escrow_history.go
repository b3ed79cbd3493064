package gateway

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/fold"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

const maxEscrowEvents = 500

type escrowHistory struct {
	Items     []escrowEvent `json:"items" doc:"Oldest first."`
	Truncated bool          `json:"truncated" doc:"There are over 500, and later ones are left out."`
}

type escrowEvent struct {
	query.EventRef
	Postings []events.Posting `json:"postings" doc:"Those into and out of the escrow."`
}

func (g *gateway) addEscrowHistoryRoutes() {
	get(g, "/v1/mail/{mailId}/history", "getMailHistory", "What went into a mail, and where it went",
		func(ctx context.Context, in *struct {
			ID id `path:"mailId"`
		}) (escrowHistory, error) {
			return g.readEscrowHistory(ctx, state.KindMail, in.ID)
		})
	get(g, "/v1/trades/{tradeId}/history", "getTradeHistory", "What went into a trade, and where it went",
		func(ctx context.Context, in *struct {
			ID id `path:"tradeId"`
		}) (escrowHistory, error) {
			return g.readEscrowHistory(ctx, state.KindTrade, in.ID)
		})
	get(g, "/v1/orders/{orderId}/history", "getOrderHistory", "What went into an order, and where it went",
		func(ctx context.Context, in *struct {
			ID id `path:"orderId"`
		}) (escrowHistory, error) {
			return g.readEscrowHistory(ctx, state.KindOrder, in.ID)
		})
}

func (g *gateway) readEscrowHistory(ctx context.Context, kind state.Kind, escrowID id) (history escrowHistory, err error) {
	account := string(kind) + ":" + string(escrowID)
	history.Items, history.Truncated, err = tagged(ctx, g, query.DocumentTag(string(escrowID)), maxEscrowEvents, func(e *events.Event) ([]escrowEvent, error) {
		if !slices.Contains(fold.DocumentsOf(&e.Data), account) {
			return nil, nil
		}
		own := slices.DeleteFunc(slices.Clone(e.Data.Postings), func(p events.Posting) bool { return p.From != account && p.To != account })
		return []escrowEvent{{fold.RefOf(e), slices.Clone(own)}}, nil
	})
	slices.SortFunc(history.Items, func(a, b escrowEvent) int { return strings.Compare(a.Order(), b.Order()) })
	return history, err
}

// markVoid presents trades, and marks the open ones that can never be accepted.
func (g *gateway) markVoid(ctx context.Context, stored store.Page[*state.Trade]) (page[trade], error) {
	var keys []state.Key
	for _, t := range stored.Items {
		if t.Status == state.Open {
			keys = append(keys, instanceKeys(slices.Collect(maps.Keys(t.WantedVersions)))...)
		}
	}
	wanted, err := g.instances(ctx, keys)
	return presentPage(stored, func(t *state.Trade) trade {
		shown := presentTrade(t)
		for id, version := range t.WantedVersions {
			shown.Void = shown.Void || t.Status == state.Open && wanted[id] != nil && wanted[id].Version != version
		}
		return shown
	}), err
}
