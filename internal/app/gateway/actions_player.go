package gateway

import (
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/app/gateway/access"
	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/pkg/commands"
)

// OnPlayer names the player of an action.
type OnPlayer struct {
	PlayerID id `json:"playerId" minLength:"1"`
}

type grantInput struct {
	OnPlayer
	Goods commands.Goods `json:"goods"`
}

type playerMailInput struct {
	OnPlayer
	commands.MailGrant
}

func (g *gateway) addPlayerActions() {
	givers := []access.Role{access.Support, access.Economy}
	addCommandAction(g, commandAction[grantInput]{
		name: "grant", about: "Give a player goods", roles: givers,
		command:  func(in grantInput) (string, commands.Payload) { return string(in.PlayerID), commands.Grant(in.Goods) },
		describe: func(in grantInput, e *desk.Effect) { e.Summary = fmt.Sprintf("Give goods to %s.", in.PlayerID) },
	})
	addCommandAction(g, commandAction[playerMailInput]{
		name: "mail", about: "Mail a player goods", roles: givers,
		command: func(in playerMailInput) (string, commands.Payload) { return string(in.PlayerID), in.MailGrant },
		describe: func(in playerMailInput, e *desk.Effect) {
			e.Summary = fmt.Sprintf("Mail goods to %s.", in.PlayerID)
			if in.MessageKey != "" {
				e.Summary += fmt.Sprintf(" The message key is %q.", in.MessageKey)
			}
			if in.ExpiresInSeconds > 0 {
				e.Summary += fmt.Sprintf(" They are lost unless claimed within %g days.", float64(in.ExpiresInSeconds)/(24*time.Hour).Seconds())
			}
		},
	})
}
