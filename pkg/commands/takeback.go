package commands

// Shortfall says what staff's command does about goods that are gone. Empty means ShortfallReject.
type Shortfall string

// ShortfallForgive takes what is there. ShortfallDebt also has later income pay the rest.
const (
	ShortfallReject  Shortfall = "reject"
	ShortfallForgive Shortfall = "forgive"
	ShortfallDebt    Shortfall = "debt"
)

// AdminRevoke takes goods from the player, even if they are worn, locked or bound.
// Like every admin command it needs the labels Actor and Reason.
type AdminRevoke struct {
	Goods     Goods     `json:"goods"`
	Shortfall Shortfall `json:"shortfall,omitempty"`
}

// CommandType is "admin.revoke".
func (AdminRevoke) CommandType() string { return "admin.revoke" }

// AdminReverse undoes one of the player's applied commands with opposite postings.
type AdminReverse struct {
	RequestID string    `json:"requestId"`
	Shortfall Shortfall `json:"shortfall,omitempty"`
}

// CommandType is "admin.reverse".
func (AdminReverse) CommandType() string { return "admin.reverse" }

// AdminClose shuts a mail, trade or order, whose goods and bid return. Exactly one id is set.
type AdminClose struct {
	MailID  string `json:"mailId,omitempty"`
	TradeID string `json:"tradeId,omitempty"`
	OrderID string `json:"orderId,omitempty"`
}

// CommandType is "admin.close".
func (AdminClose) CommandType() string { return "admin.close" }

// AdminSeize takes goods out of a mail, trade, order or vault. Exactly one id is set.
// A trade or order is then closed, since its terms no longer hold.
type AdminSeize struct {
	MailID  string `json:"mailId,omitempty"`
	TradeID string `json:"tradeId,omitempty"`
	OrderID string `json:"orderId,omitempty"`
	GuildID string `json:"guildId,omitempty"`
	Goods   Goods  `json:"goods"`
	// Shortfall cannot be ShortfallDebt.
	Shortfall Shortfall `json:"shortfall,omitempty"`
}

// CommandType is "admin.seize".
func (AdminSeize) CommandType() string { return "admin.seize" }
