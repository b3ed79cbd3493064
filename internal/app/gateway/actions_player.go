package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/satchel/satchel/internal/app/gateway/access"
	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/internal/liveops"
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

// OnShortfall is what to do about goods that are gone.
type OnShortfall struct {
	Shortfall commands.Shortfall `json:"shortfall,omitempty" enum:"reject,forgive,debt"`
}

func (s OnShortfall) describe(e *desk.Effect) {
	switch s.Shortfall {
	case commands.ShortfallForgive:
		e.Summary += " Whatever is gone is forgiven."
	case commands.ShortfallDebt:
		e.Summary += " Whatever is gone becomes a debt, shown as coming from source:debt."
	}
}

type revokeInput struct {
	OnPlayer
	Goods commands.Goods `json:"goods"`
	OnShortfall
}

type reverseInput struct {
	OnPlayer
	RequestID id `json:"requestId" minLength:"1"`
	OnShortfall
}

type restrictInput struct {
	OnPlayer
	commands.PlayerRestrict
}

func (g *gateway) addPlayerActions() {
	both, support := []access.Role{access.Support, access.Economy}, []access.Role{access.Support}
	addCommandAction(g, commandAction[grantInput]{
		name: "grant", about: "Give a player goods", roles: both,
		command: func(in grantInput) (string, commands.Payload) { return string(in.PlayerID), commands.Grant(in.Goods) },
		describe: func(in grantInput, e *desk.Effect) {
			e.Summary = fmt.Sprintf("Give goods to %s.", in.PlayerID)
			// No posting shows these, and they may be all that an item is worth.
			for _, item := range in.Goods.Items {
				if item.Attributes != nil {
					text, _ := json.Marshal(item.Attributes) // they came as JSON
					e.Summary += fmt.Sprintf(" Item %s comes with %s.", item.TemplateID, text)
				}
			}
		},
	})
	addCommandAction(g, commandAction[playerMailInput]{
		name: "mail", about: "Mail a player goods", roles: both,
		command: func(in playerMailInput) (string, commands.Payload) { return string(in.PlayerID), in.MailGrant },
		describe: func(in playerMailInput, e *desk.Effect) {
			e.Summary = fmt.Sprintf("Mail goods to %s.%s", in.PlayerID, mailTerms(in.MessageKey, in.ExpiresInSeconds))
		},
	})
	addCommandAction(g, commandAction[revokeInput]{
		name: "revoke", about: "Take goods from a player", roles: both,
		command: func(in revokeInput) (string, commands.Payload) {
			return string(in.PlayerID), commands.AdminRevoke{Goods: in.Goods, Shortfall: in.Shortfall}
		},
		describe: func(in revokeInput, e *desk.Effect) {
			e.Summary = fmt.Sprintf("Take goods from %s.", in.PlayerID)
			in.describe(e)
		},
	})
	addCommandAction(g, commandAction[reverseInput]{
		name: "reverse", about: "Undo one of a player's commands", roles: both,
		command: func(in reverseInput) (string, commands.Payload) {
			return string(in.PlayerID), commands.AdminReverse{RequestID: string(in.RequestID), Shortfall: in.Shortfall}
		},
		describe: func(in reverseInput, e *desk.Effect) {
			e.Summary = fmt.Sprintf("Undo request %s of %s.", in.RequestID, in.PlayerID)
			in.describe(e)
		},
	})
	addCommandAction(g, commandAction[restrictInput]{
		name: "restrict", about: "Restrict a player, or lift their restriction", roles: both,
		command:  func(in restrictInput) (string, commands.Payload) { return string(in.PlayerID), in.PlayerRestrict },
		describe: describeRestriction,
	})
	addCommandAction(g, commandAction[OnPlayer]{
		name: "close", about: "End a player's account for ever", roles: support,
		command: func(in OnPlayer) (string, commands.Payload) { return string(in.PlayerID), commands.PlayerClose{} },
		describe: func(in OnPlayer, e *desk.Effect) {
			e.Summary = fmt.Sprintf("Close the account of %s for ever.", in.PlayerID)
			e.Warnings = []string{"Others get back what they are owed, and all else is destroyed. A very large account has more to lose than is listed here."}
			e.Size.Grave = "Closing an account cannot be undone."
		},
	})
	addAction(g, desk.Action[OnPlayer]{
		Name: "export", About: "Take a copy of all that is held about a player", Roles: support,
		Preview: g.previewExport,
		Run: func(ctx context.Context, order desk.Order, in OnPlayer) (desk.Effect, error) {
			_, err := order.Send(ctx, order.Sender, commands.NamespacePlayerID, commands.AdminExport{PlayerID: string(in.PlayerID)})
			if err != nil {
				return desk.Effect{}, err
			}
			return desk.Effect{Summary: "The export is recorded. Whoever asked for it can download it for an hour."}, nil
		},
		File: func(ctx context.Context, out io.Writer, in OnPlayer) error {
			_, err := liveops.Export(ctx, out, g.db, g.views, string(in.PlayerID))
			return err
		},
	})
}

func describeRestriction(in restrictInput, e *desk.Effect) {
	until := "until this is lifted"
	if !in.Until.IsZero() {
		until = "until " + in.Until.UTC().Format("2 Jan 2006 15:04 MST")
	}
	switch in.Scope {
	case commands.ScopeNone:
		e.Summary = fmt.Sprintf("Lift any restriction of %s.", in.PlayerID)
		return
	case commands.ScopeAll:
		e.Summary = fmt.Sprintf("Reject every command of %s, %s.", in.PlayerID, until)
	default:
		e.Summary = fmt.Sprintf("Stop all transfers to and from %s, %s.", in.PlayerID, until)
	}
	e.Warnings = []string{"This replaces any present restriction. Their open orders and trades cannot be taken, and what they are owed waits."}
}

func (g *gateway) previewExport(ctx context.Context, by liveops.Action, in OnPlayer) (desk.Effect, error) {
	if _, err := g.rehearse(ctx, by.Command(commands.NamespacePlayerID, commands.AdminExport{PlayerID: string(in.PlayerID)})); err != nil {
		return desk.Effect{}, err
	}
	held, err := g.players.Lobby(ctx, string(in.PlayerID), 0)
	effect := desk.Effect{
		Summary:  fmt.Sprintf("Export all that is held about %s.", in.PlayerID),
		Warnings: []string{"It changes nothing. The file has their profile, goods, mail, trades, orders, guilds and whole history."},
	}
	if held.Profile.Version == 0 {
		effect.Warnings = append(effect.Warnings, "No command has applied to this player. Check the id.")
	}
	return effect, err
}

// mailTerms is the sentences that follow a mail's summary.
func mailTerms(messageKey string, expiresInSeconds int64) (terms string) {
	if messageKey != "" {
		terms += fmt.Sprintf(" The message key is %q.", messageKey)
	}
	if expiresInSeconds > 0 {
		terms += fmt.Sprintf(" The goods are lost unless claimed within %g days.", float64(expiresInSeconds)/(24*time.Hour).Seconds())
	}
	return terms
}
