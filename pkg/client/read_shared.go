package client

import (
	"context"
	"time"

	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Escrow is what mail, trades and orders have in common.
type Escrow struct {
	ID string `json:"id"`
	// Status is "open", or how it closed, such as "claimed", "sold" or "expired".
	Status string `json:"status"`
	// From is the sender, offerer or seller, and To the recipient, the other party or the buyer.
	From      string         `json:"from,omitempty"`
	To        string         `json:"to,omitempty"`
	Goods     commands.Goods `json:"goods"`
	CreatedAt time.Time      `json:"createdAt"`
	// ExpiresAt is zero on mail that never expires.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	ClosedAt  time.Time `json:"closedAt,omitzero"`
}

// Mail holds what its recipient has not claimed.
type Mail struct {
	Escrow
	// Cause says why it was sent, such as "send", "overflow" or "proceeds".
	Cause string `json:"cause"`
	// About is the escrow that the goods came from.
	About      string `json:"about,omitempty"`
	MessageKey string `json:"messageKey,omitempty"`
}

// Trade holds the offerer's goods.
type Trade struct {
	Escrow
	Want commands.Goods `json:"want"`
	// FeeBasisPoints is taken from the currency on each side.
	FeeBasisPoints int64 `json:"feeBasisPoints,omitzero"`
	// Void marks an open trade that cannot be accepted, since an instance that it wants has changed.
	Void bool `json:"void,omitzero"`
}

// Order holds goods for sale.
type Order struct {
	Escrow
	Currency string `json:"currency"`
	// Price is for all the goods. In an auction it is the opening bid.
	Price          int64  `json:"price"`
	Auction        bool   `json:"auction"`
	FeeBasisPoints int64  `json:"feeBasisPoints"`
	Bid            int64  `json:"bid,omitzero"`
	Bidder         string `json:"bidder,omitempty"`
	Lots           []Lot  `json:"lots"`
	// CurrentPrice is what wins now: Bid if there is one, and otherwise Price.
	CurrentPrice int64 `json:"currentPrice"`
	// UnitPrice is CurrentPrice for one unit, or 0 for a bundle of different assets.
	UnitPrice float64 `json:"unitPrice,omitzero"`
	// MinBid is the least bid that would lead an auction. Only [Gateway.Market] sets it.
	MinBid int64 `json:"minBid,omitzero"`
}

// Lot is one item entry or instance of an [Order].
type Lot struct {
	TemplateID   string           `json:"templateId"`
	Quantity     int64            `json:"quantity"`
	InstanceID   string           `json:"instanceId,omitempty"`
	UpgradeLevel int              `json:"upgradeLevel,omitempty"`
	Durability   int64            `json:"durability,omitempty"`
	Affixes      []commands.Affix `json:"affixes,omitempty"`
	// ExpiresAt is a rental's deadline.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// Party is the part that a player has in an escrow.
type Party string

// Mail and trades have a Recipient and a Sender. Orders have a Seller and a leading Bidder.
const (
	Recipient Party = "recipient"
	Sender    Party = "sender"
	Seller    Party = "seller"
	Bidder    Party = "bidder"
)

// OpenMail lists a player's unclaimed mail. A recipient's comes oldest first.
func (g *Gateway) OpenMail(playerID string, as Party) List[Mail] {
	return List[Mail]{g, "players/{playerId}/mail", parameters{"playerId": playerID, "role": string(as)}}
}

// OpenTrades lists a player's open trades.
func (g *Gateway) OpenTrades(playerID string, as Party) List[Trade] {
	return List[Trade]{g, "players/{playerId}/trades", parameters{"playerId": playerID, "role": string(as)}}
}

// OpenOrders lists a player's open orders.
func (g *Gateway) OpenOrders(playerID string, as Party) List[Order] {
	return List[Order]{g, "players/{playerId}/orders", parameters{"playerId": playerID, "role": string(as)}}
}

// Mail reads a mail, open or closed.
func (g *Gateway) Mail(ctx context.Context, mailID string) (Mail, error) {
	return get[Mail](ctx, g, "mail/{mailId}", parameters{"mailId": mailID})
}

// Trade reads a trade, open or closed.
func (g *Gateway) Trade(ctx context.Context, tradeID string) (Trade, error) {
	return get[Trade](ctx, g, "trades/{tradeId}", parameters{"tradeId": tradeID})
}

// Order reads an order, open or closed.
func (g *Gateway) Order(ctx context.Context, orderID string) (Order, error) {
	return get[Order](ctx, g, "orders/{orderId}", parameters{"orderId": orderID})
}

// MarketFilter narrows a search by the fields that are set.
type MarketFilter struct {
	// Sort is "price", "currentPrice" or "unitPrice". The default is the first.
	Sort                             string
	Currency                         string
	MinPrice, MaxPrice               int64
	MinCurrentPrice, MaxCurrentPrice int64
	// Sorting or bounding by the unit price needs TemplateID, and leaves out bundles.
	MinUnitPrice, MaxUnitPrice *float64
	Auction                    *bool
	// The rest must hold for one lot. MinValue and MaxValue bound the affix named by Stat.
	TemplateID         string
	MinUpgradeLevel    int
	Stat               string
	MinValue, MaxValue *float64
}

// Market lists open orders, by currency and then price.
func (g *Gateway) Market(f MarketFilter) List[Order] {
	return List[Order]{g, "orders", parameters{
		"currency": f.Currency, "minPrice": optional(f.MinPrice), "maxPrice": optional(f.MaxPrice), "auction": given(f.Auction),
		"sort": f.Sort, "minCurrentPrice": optional(f.MinCurrentPrice), "maxCurrentPrice": optional(f.MaxCurrentPrice),
		"minUnitPrice": given(f.MinUnitPrice), "maxUnitPrice": given(f.MaxUnitPrice),
		"templateId": f.TemplateID, "minUpgradeLevel": optional(f.MinUpgradeLevel),
		"stat": f.Stat, "minValue": given(f.MinValue), "maxValue": given(f.MaxValue),
	}}
}

// Guild is a roster.
type Guild struct {
	ID      string   `json:"id"`
	Members []Member `json:"members"`
}

// Member is one line of a roster.
type Member struct {
	PlayerID string        `json:"playerId"`
	Role     commands.Role `json:"role"`
}

// Guild reads a guild's roster.
func (g *Gateway) Guild(ctx context.Context, guildID string) (Guild, error) {
	return get[Guild](ctx, g, "guilds/{guildId}", parameters{"guildId": guildID})
}

// Vault is a guild's goods, with the instances that they name.
type Vault struct {
	GuildID   string            `json:"guildId"`
	Goods     commands.Goods    `json:"goods"`
	Instances []events.Instance `json:"instances"`
}

// Vault reads a guild's goods.
func (g *Gateway) Vault(ctx context.Context, guildID string) (Vault, error) {
	return get[Vault](ctx, g, "guilds/{guildId}/vault", parameters{"guildId": guildID})
}

// Membership is a player's place in a guild.
type Membership struct {
	GuildID string        `json:"guildId"`
	Role    commands.Role `json:"role"`
}

// Memberships lists the guilds that a player is in.
func (g *Gateway) Memberships(playerID string) List[Membership] {
	return List[Membership]{g, "players/{playerId}/guilds", parameters{"playerId": playerID}}
}
