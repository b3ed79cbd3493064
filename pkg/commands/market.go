package commands

// MarketList puts goods in escrow for sale or auction.
type MarketList struct {
	Goods    Goods  `json:"goods"`
	Currency string `json:"currency"`
	// Price is for all the goods. In an auction it is the opening bid.
	Price   int64 `json:"price"`
	Auction bool  `json:"auction,omitzero"`
	// ExpiresInSeconds is 2 days when zero.
	ExpiresInSeconds int64 `json:"expiresInSeconds,omitzero"`
}

// CommandType is "market.list".
func (MarketList) CommandType() string { return "market.list" }

// MarketBuy buys an order at its fixed price.
type MarketBuy struct {
	OrderID string `json:"orderId"`
}

// CommandType is "market.buy".
func (MarketBuy) CommandType() string { return "market.buy" }

// MarketCancel closes the player's own order, unless it has a bid.
type MarketCancel struct {
	OrderID string `json:"orderId"`
}

// CommandType is "market.cancel".
func (MarketCancel) CommandType() string { return "market.cancel" }

// MarketBid holds an amount against an auction, and refunds the last bidder by mail.
type MarketBid struct {
	OrderID string `json:"orderId"`
	Amount  int64  `json:"amount"`
	// TopUp has the leading bidder pay only the difference. Anyone else pays the whole Amount.
	TopUp bool `json:"topUp,omitzero"`
}

// CommandType is "market.bid".
func (MarketBid) CommandType() string { return "market.bid" }
