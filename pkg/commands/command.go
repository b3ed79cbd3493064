// Package commands holds what a game server sends to Satchel.
// A [Command] marshals to the JSON record that the command topic takes.
package commands

// Command asks for one change to one player's inventory.
type Command struct {
	// RequestID names the command for ever: a retry with the same id gets the first answer.
	RequestID string
	// PlayerID is the player who acts, and the record's key.
	PlayerID string
	// Payload says what to do, and gives the command its type.
	Payload Payload
	// ExpectedVersion, if set, rejects the command unless the player is at this version.
	ExpectedVersion *int64
	// OnceKey, if set, succeeds once in the namespace, whoever sends it. Only success spends it.
	OnceKey string
	// MustExist rejects the command with not_found if the player is at version 0, as a mistyped id is.
	MustExist bool
	// Reason labels the command for analytics, as in "quest:12".
	Reason string
	// Actor labels the command for audit, as in "gm:17".
	Actor string
	// ReplyTo names a topic starting "NS.results." to receive the result.
	ReplyTo string
	// Metadata is copied to the event, and like the labels is not compared on a retry.
	// It is a pointer so that commands can be compared with ==.
	Metadata *Metadata
}

// NamespacePlayerID is the PlayerID of the commands that concern the whole namespace. It is no player.
const NamespacePlayerID = "satchel:namespace"

// Metadata is up to 1 KiB of the game's own pairs, such as platform or region.
type Metadata map[string]string

// Payload is the body of one type of command. Payloads are passed by value.
type Payload interface {
	// CommandType is the command's "type" on the wire.
	CommandType() string
}
