package rules

import (
	"cmp"
	"slices"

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
		loads: func(f *forecast, c commands.MailSend) { f.opening(state.KindMail, c.Goods) },
		rule:  (*draft).mailSend,
	})
	define(command[commands.MailClaim]{
		about: "Takes what fits from one mail, or by default from the oldest, and leaves the rest.",
		event: "satchel.mail.claimed",
		parse: func(o intake.Object) commands.MailClaim { return commands.MailClaim{MailID: o.OptionalID("mailId")} },
		loads: func(f *forecast, c commands.MailClaim) { f.claim(c.MailID) },
		rule:  (*draft).mailClaim,
	})
}

// mailPerEvent is more mail than an event has room for, so sequences rise with positions.
const mailPerEvent = 1 << 12

// newMail makes mail from no player that never expires. The caller posts its goods.
func (d *draft) newMail(to, cause string, goods commands.Goods) *state.Mail {
	mail := &state.Mail{Cause: cause, Sequence: d.Origin.Position*mailPerEvent + int64(len(d.created.Mail))}
	mail.Escrow = state.Escrow{
		ID: d.newID(state.KindMail, &d.created.Mail), Status: state.Open, To: to, Goods: goods, CreatedAt: d.Now,
	}
	d.create(mail)
	d.notify(to, events.NoticeMail, accountOf(mail))
	return mail
}

// forward mails a player goods that an escrow holds.
func (d *draft) forward(goods commands.Goods, escrow state.Document, to, cause string) error {
	if entries(goods) == 0 {
		return nil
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

func (d *draft) mailClaim(c commands.MailClaim) error {
	ids := []string{c.MailID}
	if c.MailID == "" {
		var err error
		if ids, err = d.oldestMail(); err != nil {
			return err
		}
	}
	var obstacle error
	claimed := false
	for _, id := range ids {
		if len(d.postings) >= d.allowance || len(d.bag.changes) >= d.allowance {
			obstacle = cmp.Or(obstacle, reject(events.LimitReached, events.Details{Limit: new(int64(d.allowance))},
				"this command has no room left for a claim: send it alone"))
			break
		}
		placed, err := d.claim(id)
		if err != nil {
			return err
		}
		claimed = claimed || entries(placed.fitted) > 0 || entries(placed.rest) == 0
		obstacle = cmp.Or(obstacle, placed.obstacle)
	}
	if claimed {
		return nil
	}
	return cmp.Or(obstacle, reject(events.NotFound, events.Details{}, "there is no mail to claim"))
}

func (d *draft) claim(id string) (placement, error) {
	mail, err := find[*state.Mail](d, state.KindMail, id)
	if err != nil {
		return placement{}, err
	}
	if mail.To != d.request.PlayerID {
		return placement{}, refuse(events.NotAllowed, id, "mail %q is for another player")
	}
	if err := d.checkLive(mail); err != nil {
		return placement{}, err
	}
	placed, err := d.place(mail.Goods, d.allowance-len(d.postings), d.allowance)
	if err != nil || entries(placed.fitted) == 0 && entries(placed.rest) > 0 {
		return placed, err
	}
	mail = edit(d, mail)
	if mail.Goods = placed.rest; entries(placed.rest) == 0 {
		mail.Status = state.Claimed
	}
	return placed, d.transfer(placed.fitted, accountOf(mail), d.self)
}

// oldestMail lists what a claim without an id covers, this command's own mail included.
func (d *draft) oldestMail() ([]string, error) {
	playerID := d.request.PlayerID
	inbox := d.world.Inbox(playerID)
	mails := slices.Clone(inbox.Mail)
	for _, id := range d.created.Mail {
		mail, ok := d.images[state.Key{Kind: state.KindMail, ID: id}].(*state.Mail)
		if ok && mail.To == playerID && (inbox.Whole || len(inbox.Mail) > 0 && state.CompareMail(mail, inbox.Mail[len(inbox.Mail)-1]) < 0) {
			mails = append(mails, mail)
		}
	}
	slices.SortFunc(mails, state.CompareMail)

	var ids []string
	skipped := 0
	for _, mail := range mails {
		if image, ok := d.images[mail.Key()].(*state.Mail); ok {
			mail = image
		}
		if d.live(&mail.Escrow) {
			ids = append(ids, mail.ID)
		} else if mail.Status == state.Open {
			skipped++
		}
		if len(ids) == maxClaimedMail || skipped == maxSkippedMail {
			return ids, nil
		}
	}
	if !inbox.Whole {
		d.missing.Inboxes = append(d.missing.Inboxes, state.Inbox{PlayerID: playerID, Limit: max(maxClaimedMail, 2*inbox.Loaded)})
		return nil, errNotLoaded
	}
	return ids, nil
}

// expireMail returns a player's mail in one that never expires, and burns the studio's.
func (d *draft) expireMail(mail *state.Mail) error {
	goods := mail.Goods
	mail = edit(d, mail)
	mail.Status, mail.Goods = state.Expired, commands.Goods{}
	d.notify(mail.To, events.NoticeExpired, accountOf(mail))
	if mail.From == "" {
		return d.transfer(goods, accountOf(mail), "sink:expiry")
	}
	return d.forward(goods, mail, mail.From, "return")
}

func (f *forecast) claim(mailID string) {
	var mails []*state.Mail
	if mailID == "" {
		f.needs.Inboxes = append(f.needs.Inboxes, state.Inbox{PlayerID: f.playerID, Limit: maxClaimedMail})
		mails = f.world.Inbox(f.playerID).Mail
	} else if mail, ok := f.want(state.KindMail, mailID).(*state.Mail); ok {
		mails = append(mails, mail)
	}
	if f.player != nil {
		f.claimable = min(f.claimable, max(0, bagSize(f.player, f.catalog)-f.player.Bag().Used()))
	}
	for _, mail := range mails[:min(len(mails), maxClaimedMail)] {
		n := min(len(mail.Goods.Instances), f.claimable)
		f.instances(mail.Goods.Instances[:n]...)
		f.claimable -= n
	}
}
