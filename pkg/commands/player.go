package commands

import "time"

// Scope is what a restriction stops.
type Scope string

// The scopes of a restriction.
const (
	// ScopeAll stops every command of the player's own.
	ScopeAll Scope = "all"
	// ScopeTransfers stops goods from passing to or from another player.
	ScopeTransfers Scope = "transfers"
	// ScopeNone lifts a restriction.
	ScopeNone Scope = "none"
)

// PlayerRestrict replaces the player's restriction.
type PlayerRestrict struct {
	Scope Scope `json:"scope"`
	// Until is when it ends by itself, or never when zero.
	Until time.Time `json:"until,omitzero"`
}

// CommandType is "player.restrict".
func (PlayerRestrict) CommandType() string { return "player.restrict" }

// PlayerClose ends an account for ever. It returns what others are owed, and destroys the rest.
type PlayerClose struct{}

// CommandType is "player.close".
func (PlayerClose) CommandType() string { return "player.close" }

// AdminExport records that staff took a copy of a player's data. Send it as [NamespacePlayerID].
type AdminExport struct {
	PlayerID string `json:"playerId"`
}

// CommandType is "admin.export".
func (AdminExport) CommandType() string { return "admin.export" }
