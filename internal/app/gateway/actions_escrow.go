package gateway

import (
	"fmt"

	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/pkg/commands"
)

// In these the player is a party to the escrow or a member of the guild, whose history shows the command.
type shutInput struct {
	OnPlayer
	commands.AdminClose
}

type seizeInput struct {
	OnPlayer
	commands.AdminSeize
}

func (g *gateway) addEscrowActions() {
	addCommandAction(g, commandAction[shutInput]{
		name: "shut", about: "Close a mail, trade or order, and return its goods", roles: gameRoles,
		command:  func(in shutInput) (string, commands.Payload) { return string(in.PlayerID), in.AdminClose },
		describe: func(in shutInput, e *desk.Effect) { e.Summary = fmt.Sprintf("Close %s.", escrowName(in.AdminClose)) },
	})
	addCommandAction(g, commandAction[seizeInput]{
		name: "seize", about: "Take goods out of a mail, trade, order or vault", roles: gameRoles,
		command: func(in seizeInput) (string, commands.Payload) { return string(in.PlayerID), in.AdminSeize },
		describe: func(in seizeInput, e *desk.Effect) {
			place := "the vault of " + in.GuildID
			if in.GuildID == "" {
				place = escrowName(commands.AdminClose{MailID: in.MailID, TradeID: in.TradeID, OrderID: in.OrderID})
			}
			e.Summary = fmt.Sprintf("Take goods out of %s.", place)
			if in.TradeID+in.OrderID != "" {
				e.Warnings = []string{"This also closes it, and the rest returns by mail."}
			}
		},
	})
}

func escrowName(ids commands.AdminClose) string {
	switch {
	case ids.MailID != "":
		return "mail " + ids.MailID
	case ids.TradeID != "":
		return "trade " + ids.TradeID
	}
	return "order " + ids.OrderID
}
