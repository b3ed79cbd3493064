package client

import "github.com/satchel/satchel/pkg/commands"

// Control is a command for the whole namespace, such as [commands.AdminSwitch] or [commands.AdminRollback].
func Control(actor, reason string, payload commands.Payload) commands.Command {
	command := NewCommand(commands.NamespacePlayerID, payload)
	command.Actor, command.Reason = actor, reason
	return command
}
