package events

// The kinds of [Notice].
const (
	NoticeMail           = "mail"
	NoticeExpired        = "expired"
	NoticeTradeOffered   = "trade_offered"
	NoticeTradeAccepted  = "trade_accepted"
	NoticeTradeCancelled = "trade_cancelled"
	NoticeSold           = "sold"
	NoticeBid            = "bid"
	NoticeOutbid         = "outbid"
	NoticeBidWithdrawn   = "bid_withdrawn"
	NoticeWon            = "won"
	NoticeRole           = "role"
	NoticeRentalEnded    = "rental_ended"
	NoticeClosed         = "closed"
	NoticeSeized         = "seized"
)
