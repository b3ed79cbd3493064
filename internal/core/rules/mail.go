package rules

import (
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.MailGrant]{
		about: "Mails goods from the studio. They are burned if the mail expires, which by default it never does.",
		event: "satchel.mail.granted",
		parse: func(o intake.Object) commands.MailGrant {
			return commands.MailGrant{
				Goods: o.Goods("goods", intake.GrantedGoods), MessageKey: o.OptionalID("messageKey"), ExpiresInSeconds: o.Expiry(never),
			}
		},
		rule: (*draft).mailGrant,
	})
	define(command[commands.MailSend]{
		about: "Mails goods to another player. They return once if the mail expires.",
		event: "satchel.mail.sent",
		parse: func(o intake.Object) commands.MailSend {
			return commands.MailSend{
				To: o.ID("to"), Goods: o.Goods("goods", intake.HeldGoods),
				MessageKey: o.OptionalID("messageKey"), ExpiresInSeconds: o.Expiry(30 * day),
			}
		},
		loads: func(f *forecast, c commands.MailSend) {
			f.opening(state.KindMail, c.Goods)
			f.standings(c.To)
		},
		rule: (*draft).mailSend,
	})
}

// mailPerEvent is more mail than an event has room for, so sequences rise with positions.
const mailPerEvent = 1 << 12

func (d *draft) nextSequence() int64 {
	return d.Origin.Position*mailPerEvent + int64(len(d.created.Mail))
}

// newMail makes mail from no player that never expires. The caller posts its goods.
func (d *draft) newMail(to, cause string, goods commands.Goods) *state.Mail {
	mail := &state.Mail{Cause: cause, Sequence: d.nextSequence()}
	mail.Escrow = state.Escrow{
		ID: d.newID(state.KindMail, &d.created.Mail), Status: state.Open, To: to, Goods: goods, CreatedAt: d.Now,
	}
	d.create(mail)
	d.notify(to, events.NoticeMail, accountOf(mail))
	return mail
}

// forward mails a player goods that an escrow holds.
func (d *draft) forward(goods commands.Goods, escrow state.Document, to, cause string) error {
	goods, err := d.dropLapsed(goods, accountOf(escrow))
	if err != nil || entries(goods) == 0 {
		return err
	}
	// Closing an account ends its orders, bids and trades. Only the mail that it sent can come back later.
	if _, isMail := escrow.(*state.Mail); isMail || to == d.request.PlayerID {
		switch r, err := d.restrictionOf(to); {
		case err != nil:
			return err
		case r.IsClosed():
			return d.transfer(goods, accountOf(escrow), closeSink)
		}
	}
	mail := d.newMail(to, cause, goods)
	mail.About = accountOf(escrow)
	return d.transfer(goods, mail.About, accountOf(mail))
}

func (d *draft) mailGrant(c commands.MailGrant) error {
	const source = "source:grant"
	goods, err := d.mint(c.Goods, source)
	if err != nil {
		return err
	}
	if goods, err = merged(goods); err != nil {
		return err
	}
	for _, part := range split(goods, maxMailEntries) {
		mail := d.newMail(d.request.PlayerID, "grant", part)
		mail.MessageKey, mail.ExpiresAt = c.MessageKey, d.deadline(c.ExpiresInSeconds)
		if err := d.transfer(part, source, accountOf(mail)); err != nil {
			return err
		}
		if err := d.checkExit(mail); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) mailSend(c commands.MailSend) error {
	if c.To == d.request.PlayerID {
		return refuse(events.NotAllowed, c.To, "player %q cannot send mail to themselves")
	}
	if err := d.checkOpenCount(state.KindMail, d.created.Mail, "unclaimed sent mails"); err != nil {
		return err
	}
	if err := d.checkUnclosed(c.To); err != nil {
		return err
	}
	goods, err := merged(c.Goods)
	if err != nil {
		return err
	}
	mail := d.newMail(c.To, "send", goods)
	mail.From, mail.MessageKey, mail.ExpiresAt = d.request.PlayerID, c.MessageKey, d.deadline(c.ExpiresInSeconds)
	if err := d.surrender(goods, accountOf(mail)); err != nil {
		return err
	}
	return d.checkExit(mail)
}

// expireMail returns a player's mail in one that never expires, and burns the studio's. Mail that
// waited through a restriction loses its deadline instead.
func (d *draft) expireMail(mail *state.Mail) error {
	switch r, err := d.restrictionOf(mail.To); {
	case err != nil:
		return err
	case r.Spares(mail.CreatedAt, *mail.ExpiresAt):
		edit(d, mail).ExpiresAt = nil
		return nil
	}
	goods := mail.Goods
	mail = edit(d, mail)
	mail.Status, mail.Goods = state.Expired, commands.Goods{}
	d.notify(mail.To, events.NoticeExpired, accountOf(mail))
	if mail.From == "" {
		return d.transfer(goods, accountOf(mail), expirySink)
	}
	return d.forward(goods, mail, mail.From, "return")
}
