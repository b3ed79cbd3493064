// Package intake turns a record of the command topic into a checked request.
package intake

import (
	"strings"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Request is a record whose playerId and requestId could be read, so that it can be answered.
type Request struct {
	// Command has its defaults filled in. RequestID keeps the sender's spelling.
	commands.Command
	// Type is the command's type, truncated, or empty if the record has none.
	Type string
	// CanonicalID is RequestID as the ledger knows it: a UUID in lower case.
	CanonicalID string
	// Fingerprint is equal for two requests exactly when they are the same command.
	Fingerprint string
	// FirstFormatFingerprint is what the first release takes for the same record. It differs where
	// that release knows no such type or field, and so rejects the command.
	FirstFormatFingerprint string
	// Needs is the least format that has the request's types and fields.
	Needs Need
	// Invalid is the invalid_command rejection that the request has earned, if any.
	// Payload is then nil, and the other optional fields are set only where they are valid.
	Invalid *events.Error
}

// Need is a format, and the first type or field that asks for it.
type Need struct {
	Format format.Format
	For    string
}

// SweeperPrefix starts the request ids that only the sweeper uses.
const SweeperPrefix = "satchel:"

// AdminPrefix starts the types of command that need the labels actor and reason.
const AdminPrefix = "admin."

// ServicePrefix starts the actor of what a gateway sends for a service token.
const ServicePrefix = "service:"

// ForStaff reports whether a type of command is staff's and not the game's. It goes by name, so that
// it also holds for a type that only a newer processor knows.
func ForStaff(commandType string) bool {
	return strings.HasPrefix(commandType, AdminPrefix) ||
		commandType == commands.PlayerRestrict{}.CommandType() || commandType == commands.PlayerClose{}.CommandType()
}

// Expire is the sweeper's command: it ends a mail, trade, order or rental that is past its deadline.
type Expire struct {
	// Kind is "mail", "trade", "order", "instance", "catalog", or "standing" for the next part of a closing account.
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

// CommandType is "system.expire".
func (Expire) CommandType() string { return "system.expire" }
