package commands

// AdminRefund mails the player goods that they had lost. Its Instances are destroyed ones, which come back.
type AdminRefund struct {
	Goods Goods `json:"goods"`
	// GuildID names a vault that gets the goods in the player's place. It takes no instances.
	GuildID string `json:"guildId,omitempty"`
	// Force accepts currencies and items that the catalog lacks, as after a rollback.
	Force bool `json:"force,omitzero"`
}

// CommandType is "admin.refund".
func (AdminRefund) CommandType() string { return "admin.refund" }
