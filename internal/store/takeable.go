package store

import (
	"context"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/core/state"
)

// marketSearches bounds the searches for one page. Past it the page comes short, with its cursor.
const marketSearches = 10

// SearchTakeable is SearchMarket without the orders of restricted sellers.
func SearchTakeable(ctx context.Context, escrows EscrowReader, documents BulkReader, q MarketQuery, now time.Time, paging Paging) (Page[*state.Order], error) {
	for searches := 1; ; searches++ {
		page, err := escrows.SearchMarket(ctx, q, now, paging)
		if err != nil || len(page.Items) == 0 {
			return page, err
		}
		sellers := make([]state.Key, len(page.Items))
		for i, order := range page.Items {
			sellers[i] = state.Key{Kind: state.KindStanding, ID: order.From}
		}
		standings, err := documents.Documents(ctx, sellers)
		if err != nil {
			return Page[*state.Order]{}, err
		}
		known := len(q.NotSellers)
		for _, document := range standings {
			if standing, ok := document.(*state.Standing); ok && standing.Restriction.InForce(now) {
				q.NotSellers = append(q.NotSellers, standing.ID)
			}
		}
		if len(q.NotSellers) == known || searches == marketSearches {
			page.Items = slices.DeleteFunc(page.Items, func(order *state.Order) bool { return slices.Contains(q.NotSellers, order.From) })
			return page, nil
		}
	}
}
