package client

import (
	"time"

	"github.com/satchel/satchel/pkg/commands"
)

// Restrict replaces the restriction of a player who exists. A zero until means that it does not end.
func Restrict(playerID string, scope commands.Scope, until time.Time) commands.Command {
	return IfExists(NewCommand(playerID, commands.PlayerRestrict{Scope: scope, Until: until}))
}

// CloseAccount ends the account of a player who exists.
func CloseAccount(playerID string) commands.Command {
	return IfExists(NewCommand(playerID, commands.PlayerClose{}))
}

// IfExists returns the command so that a player at version 0 gets not_found.
func IfExists(command commands.Command) commands.Command {
	command.MustExist = true
	return command
}
