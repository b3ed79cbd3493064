package rules

import (
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.MailDecline]{
		about: "Returns what is left of another player's mail to its sender.",
		event: "satchel.mail.declined",
		since: format.Two,
		parse: func(o intake.Object) commands.MailDecline { return commands.MailDecline{MailID: o.ID("mailId")} },
		loads: func(f *forecast, c commands.MailDecline) { f.closing(state.KindMail, c.MailID) },
		rule:  (*draft).mailDecline,
	})
}

func (d *draft) mailDecline(c commands.MailDecline) error {
	mail, err := find[*state.Mail](d, state.KindMail, c.MailID)
	switch {
	case err != nil:
		return err
	case mail.To != d.request.PlayerID:
		return refuse(events.NotAllowed, c.MailID, "mail %q is for another player")
	case !d.claimable(&mail.Escrow):
		return closed(mail)
	case mail.From == "":
		return refuse(events.NotAllowed, c.MailID, "mail %q is from no player, so it cannot be returned")
	}
	return d.returnMail(mail)
}

func (d *draft) returnMail(mail *state.Mail) error {
	goods := mail.Goods
	mail = edit(d, mail)
	mail.Status, mail.Goods = state.Cancelled, commands.Goods{}
	return d.forward(goods, mail, mail.From, "return")
}
