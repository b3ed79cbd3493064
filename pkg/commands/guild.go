package commands

// GuildCreate makes a guild that the player owns.
type GuildCreate struct {
	GuildID string `json:"guildId"`
}

// CommandType is "guild.create".
func (GuildCreate) CommandType() string { return "guild.create" }

// GuildSetMember adds a member, changes their role or removes them.
type GuildSetMember struct {
	GuildID  string `json:"guildId"`
	MemberID string `json:"memberId"`
	Role     Role   `json:"role"`
}

// CommandType is "guild.setMember".
func (GuildSetMember) CommandType() string { return "guild.setMember" }

// GuildDeposit moves goods into a guild's vault.
type GuildDeposit struct {
	GuildID string `json:"guildId"`
	Goods   Goods  `json:"goods"`
}

// CommandType is "guild.deposit".
func (GuildDeposit) CommandType() string { return "guild.deposit" }

// GuildWithdraw moves goods out of a guild's vault.
type GuildWithdraw struct {
	GuildID string `json:"guildId"`
	Goods   Goods  `json:"goods"`
}

// CommandType is "guild.withdraw".
func (GuildWithdraw) CommandType() string { return "guild.withdraw" }

// GuildDisband ends a guild whose vault is empty, which frees its id. Only an owner may.
type GuildDisband struct {
	GuildID string `json:"guildId"`
}

// CommandType is "guild.disband".
func (GuildDisband) CommandType() string { return "guild.disband" }

// Role is what a guild's member may do.
type Role string

// Members deposit, officers also withdraw, and owners also set roles. RoleNone removes a member.
const (
	RoleOwner   Role = "owner"
	RoleOfficer Role = "officer"
	RoleMember  Role = "member"
	RoleNone    Role = "none"
)
