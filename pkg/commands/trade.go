package commands

// TradeOffer puts goods in escrow until another player accepts the terms.
type TradeOffer struct {
	To   string `json:"to"`
	Give Goods  `json:"give"`
	Want Goods  `json:"want"`
	// ExpiresInSeconds is 1 hour when zero.
	ExpiresInSeconds int64 `json:"expiresInSeconds,omitzero"`
}

// CommandType is "trade.offer".
func (TradeOffer) CommandType() string { return "trade.offer" }

// TradeAccept completes a trade offered to the player.
type TradeAccept struct {
	TradeID string `json:"tradeId"`
}

// CommandType is "trade.accept".
func (TradeAccept) CommandType() string { return "trade.accept" }

// TradeCancel closes a trade. Either party may send it.
type TradeCancel struct {
	TradeID string `json:"tradeId"`
}

// CommandType is "trade.cancel".
func (TradeCancel) CommandType() string { return "trade.cancel" }
