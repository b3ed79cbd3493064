package client

import "github.com/satchel/satchel/pkg/commands"

// ByStaff wraps a payload in a command with the two labels that every admin command needs.
func ByStaff(playerID string, payload commands.Payload, actor, reason string) commands.Command {
	command := NewCommand(playerID, payload)
	command.Actor, command.Reason = actor, reason
	return command
}

// Revoke takes goods from the player, even if they are worn, locked or bound.
func Revoke(playerID string, goods commands.Goods, shortfall commands.Shortfall, actor, reason string) commands.Command {
	return ByStaff(playerID, commands.AdminRevoke{Goods: goods, Shortfall: shortfall}, actor, reason)
}

// Reverse undoes one of the player's applied commands, as for a refund or a store's chargeback.
func Reverse(playerID, requestID string, shortfall commands.Shortfall, actor, reason string) commands.Command {
	return ByStaff(playerID, commands.AdminReverse{RequestID: requestID, Shortfall: shortfall}, actor, reason)
}
