package gateway

import (
	"context"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
)

// These leave out the stored fields that only the processor needs.

// Escrow is exported because huma describes only such embedded structs.
type Escrow struct {
	state.Escrow
	ClosedAt time.Time `json:"closedAt,omitzero"`
}

func presentEscrow(document state.Document) Escrow {
	shown := Escrow{Escrow: *state.EscrowOf(document)}
	if shown.Status != state.Open {
		shown.ClosedAt = document.Meta().UpdatedAt.UTC()
	}
	return shown
}

type mail struct {
	Escrow
	Cause      string `json:"cause" doc:"send, grant, overflow, proceeds, refund, return, win, trade or broadcast."`
	About      string `json:"about,omitempty" doc:"The escrow that the goods came from."`
	MessageKey string `json:"messageKey,omitempty"`
}

type trade struct {
	Escrow
	Want           commands.Goods `json:"want"`
	FeeBasisPoints int64          `json:"feeBasisPoints,omitzero" doc:"Taken from the currency on each side."`
	Void           bool           `json:"void,omitzero" doc:"It is open, but cannot be accepted: an instance that it wants has changed."`
}

type order struct {
	Escrow
	Currency       string      `json:"currency"`
	Price          int64       `json:"price" doc:"For all the goods. In an auction, the opening bid."`
	Auction        bool        `json:"auction"`
	FeeBasisPoints int64       `json:"feeBasisPoints"`
	Bid            int64       `json:"bid,omitzero"`
	Bidder         string      `json:"bidder,omitempty"`
	Lots           []state.Lot `json:"lots" doc:"One for each item entry and each instance."`
	CurrentPrice   int64       `json:"currentPrice" doc:"What wins now: the highest bid if there is one, and otherwise price."`
	UnitPrice      float64     `json:"unitPrice,omitzero" doc:"currentPrice for one unit. Absent from a bundle of different assets."`
	MinBid         int64       `json:"minBid,omitzero" doc:"In a search, the least bid that would lead an auction. Absent once the price band allows none."`
}

func presentMail(m *state.Mail) mail { return mail{presentEscrow(m), m.Cause, m.About, m.MessageKey} }

func presentTrade(t *state.Trade) trade {
	return trade{presentEscrow(t), t.Want, t.FeeBasisPoints, false}
}

func presentOrder(o *state.Order) order {
	return order{presentEscrow(o), o.Currency, o.Price, o.Auction, o.FeeBasisPoints, o.Bid, o.Bidder, o.Lots, o.CurrentPrice(), o.UnitPrice(), 0}
}

var parties = map[string]store.Party{
	"recipient": store.Recipient, "sender": store.Sender, "seller": store.Sender, "bidder": store.Bidder,
}

type correspondenceInput struct {
	OfPlayer
	Role string `query:"role" enum:"recipient,sender" default:"recipient"`
	Paging
}

type playerOrdersInput struct {
	OfPlayer
	Role string `query:"role" enum:"seller,bidder" default:"seller" doc:"A bidder is listed only while their bid is the highest."`
	Paging
}

func (g *gateway) addEscrowRoutes() {
	get(g, "/v1/players/{playerId}/mail", "listMail", "A player's unclaimed mail",
		func(ctx context.Context, in *correspondenceInput) (page[mail], error) {
			if parties[in.Role] == store.Recipient {
				inboxes := store.Inboxes{Players: g.players, Documents: g.documents, Escrows: g.escrows}
				open, err := inboxes.Page(ctx, in.player(), time.Now(), in.stored())
				return presentPage(open, presentMail), err
			}
			open, err := g.escrows.OpenMail(ctx, parties[in.Role], in.player(), time.Now(), in.stored())
			return presentPage(open, presentMail), err
		})
	get(g, "/v1/players/{playerId}/trades", "listTrades", "A player's open trades",
		func(ctx context.Context, in *correspondenceInput) (page[trade], error) {
			open, err := g.escrows.OpenTrades(ctx, parties[in.Role], in.player(), time.Now(), in.stored())
			if err != nil {
				return page[trade]{}, err
			}
			return g.markVoid(ctx, open)
		})
	get(g, "/v1/players/{playerId}/orders", "listPlayerOrders", "A player's open orders",
		func(ctx context.Context, in *playerOrdersInput) (page[order], error) {
			open, err := g.escrows.OpenOrders(ctx, parties[in.Role], in.player(), time.Now(), in.stored())
			return presentPage(open, presentOrder), err
		})
	get(g, "/v1/orders", "searchMarket", "Orders that can be taken, by currency and then price", g.searchMarket)

	get(g, "/v1/mail/{mailId}", "getMail", "A mail, open or closed",
		func(ctx context.Context, in *struct {
			ID id `path:"mailId"`
		}) (mail, error) {
			stored, err := store.FindMail(ctx, g.documents, string(in.ID), time.Now())
			return found("mail", in.ID, stored, err, presentMail)
		})
	get(g, "/v1/trades/{tradeId}", "getTrade", "A trade, open or closed",
		func(ctx context.Context, in *struct {
			ID id `path:"tradeId"`
		}) (trade, error) {
			stored, err := store.Find[*state.Trade](ctx, g.documents, string(in.ID))
			if stored == nil {
				return found("trade", in.ID, stored, err, presentTrade)
			}
			one, err := g.markVoid(ctx, store.Page[*state.Trade]{Items: []*state.Trade{stored}})
			return one.Items[0], err
		})
	get(g, "/v1/orders/{orderId}", "getOrder", "An order, open or closed",
		func(ctx context.Context, in *struct {
			ID id `path:"orderId"`
		}) (order, error) {
			stored, err := store.Find[*state.Order](ctx, g.documents, string(in.ID))
			return found("order", in.ID, stored, err, presentOrder)
		})
}
