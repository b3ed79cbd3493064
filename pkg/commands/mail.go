package commands

// MailGrant mails the player goods from the studio. They are burned if the mail expires.
type MailGrant struct {
	Goods      Goods  `json:"goods"`
	MessageKey string `json:"messageKey,omitempty"`
	// ExpiresInSeconds is never when zero.
	ExpiresInSeconds int64 `json:"expiresInSeconds,omitzero"`
}

// CommandType is "mail.grant".
func (MailGrant) CommandType() string { return "mail.grant" }

// MailSend mails goods to another player. They return once if the mail expires.
type MailSend struct {
	To         string `json:"to"`
	Goods      Goods  `json:"goods"`
	MessageKey string `json:"messageKey,omitempty"`
	// ExpiresInSeconds is 30 days when zero.
	ExpiresInSeconds int64 `json:"expiresInSeconds,omitzero"`
}

// CommandType is "mail.send".
func (MailSend) CommandType() string { return "mail.send" }

// MailClaim takes what fits from mail and leaves the rest.
type MailClaim struct {
	// MailID means the oldest 100 that fit when empty.
	MailID string `json:"mailId,omitempty"`
}

// CommandType is "mail.claim".
func (MailClaim) CommandType() string { return "mail.claim" }

// MailDecline returns what is left of another player's mail to its sender.
type MailDecline struct {
	MailID string `json:"mailId"`
}

// CommandType is "mail.decline".
func (MailDecline) CommandType() string { return "mail.decline" }

// AdminBroadcast mails goods to every player who exists now. They are made only as each claims them.
type AdminBroadcast struct {
	Goods      Goods  `json:"goods"`
	MessageKey string `json:"messageKey,omitempty"`
	// ExpiresInSeconds is never when zero.
	ExpiresInSeconds int64 `json:"expiresInSeconds,omitzero"`
	// MinLevel and MaxLevel, unless zero, bound the level that a player has now.
	MinLevel int64 `json:"minLevel,omitzero"`
	MaxLevel int64 `json:"maxLevel,omitzero"`
}

// CommandType is "admin.broadcast".
func (AdminBroadcast) CommandType() string { return "admin.broadcast" }

// AdminWithdraw takes a broadcast out of the inboxes of those who have yet to claim it.
type AdminWithdraw struct {
	BroadcastID string `json:"broadcastId"`
}

// CommandType is "admin.withdraw".
func (AdminWithdraw) CommandType() string { return "admin.withdraw" }
