package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.MailClaim]{
		about: "Takes what fits from one mail, or by default from the oldest that fit, and leaves the rest.",
		event: "satchel.mail.claimed",
		parse: func(o intake.Object) commands.MailClaim { return commands.MailClaim{MailID: o.OptionalID("mailId")} },
		loads: func(f *forecast, c commands.MailClaim) { f.claim(c.MailID) },
		rule:  (*draft).mailClaim,
	})
}

// haul is how far a claim has got.
type haul struct {
	// mails counts those that gave something.
	mails int
	// obstacle is the first reason that anything was left.
	obstacle error
	// full is set once the command can take no more.
	full bool
}

func (d *draft) mailClaim(c commands.MailClaim) error {
	var h haul
	var err error
	if c.MailID == "" {
		err = d.claimAll(&h)
	} else if c.MailID, err = d.mailToClaim(c.MailID); err == nil {
		err = d.claimEach(&h, []string{c.MailID})
	}
	if err != nil || h.mails > 0 {
		return err
	}
	return cmp.Or(h.obstacle, reject(events.NotFound, events.Details{}, "there is no mail to claim"))
}

// claimAll starts with broadcasts and then the oldest mail, which is loaded in bulk and explains a
// rejection. If some of that does not fit, it has the store search the rest.
func (d *draft) claimAll(h *haul) error {
	if err := d.claimBroadcasts(h); err != nil || h.full || h.mails == maxClaimedMail {
		return err
	}
	var room *state.Room
	for searches := 0; ; searches++ {
		mails, more, err := d.oldestMail(h, room)
		if err != nil {
			return err
		}
		ids := make([]string, len(mails))
		for i, mail := range mails {
			ids[i] = mail.ID
		}
		if err := d.claimEach(h, ids); err != nil {
			d.wantInstancesOf(mails)
			return err
		}
		if !more || h.full || h.mails == maxClaimedMail || searches == maxMailSearches || h.mails > 0 && d.workAtWorst() > maxWork/4 {
			return nil
		}
		// A search has the command decided again from its start.
		d.keptWork = sum(d.keptWork, d.workDone()+queryWork)
		if err := d.checkWork(); err != nil {
			return err
		}
		room = d.room()
	}
}

// wantInstancesOf widens a draft's missing documents, so that it is not decided again for each mail.
func (d *draft) wantInstancesOf(mails []*state.Mail) {
	for _, mail := range mails {
		if n := len(d.missing.Documents); n > 0 && n < maxChangedSlots {
			_ = d.require(state.KindInstance, mail.Goods.Instances...)
		}
	}
}

func (d *draft) claimEach(h *haul, ids []string) error {
	for _, id := range ids {
		if h.full = len(d.postings) >= d.allowance || len(d.bag.changes) >= d.allowance; h.full {
			h.obstacle = cmp.Or(h.obstacle, reject(events.LimitReached, events.Details{Limit: new(int64(d.allowance))},
				"this command has no room left for a claim: send it alone"))
			break
		}
		placed, err := d.claim(id)
		if err != nil {
			return err
		}
		if placed.advanced() {
			h.mails++
		}
		h.obstacle = cmp.Or(h.obstacle, placed.obstacle)
	}
	return nil
}

func (d *draft) claim(id string) (placement, error) {
	mail, err := find[*state.Mail](d, state.KindMail, id)
	if err != nil {
		return placement{}, err
	}
	if mail.To != d.request.PlayerID {
		return placement{}, refuse(events.NotAllowed, id, "mail %q is for another player")
	}
	if !d.claimable(&mail.Escrow) {
		return placement{}, closed(mail)
	}
	if d.withheld(mail) {
		return placement{}, restricted(mail.To, d.restriction())
	}
	goods, err := d.partMail(mail)
	if err != nil {
		return placement{}, err
	}
	s, err := d.sift(goods.free, accountOf(mail))
	if err != nil {
		return placement{}, err
	}
	placed, err := d.place(s.kept, d.allowance-len(d.postings), d.allowance)
	if placed.sifted = s.gone; err == nil && entries(s.withheld) > 0 {
		placed.obstacle = cmp.Or(placed.obstacle, reject(events.LimitReached, events.Details{ID: id}, "mail %q holds duplicates that this command has no room for", id))
		placed.rest, err = merged(placed.rest, s.withheld)
	}
	if err == nil && goods.why != nil {
		placed.obstacle = cmp.Or(placed.obstacle, goods.why)
		placed.rest, err = merged(placed.rest, goods.stopped)
	}
	if err != nil || !placed.advanced() {
		return placed, err
	}
	mail = edit(d, mail)
	if mail.Goods = placed.rest; entries(placed.rest) == 0 {
		mail.Status = state.Claimed
	}
	return placed, d.arrive(placed, accountOf(mail))
}

// room describes what place would take now.
func (d *draft) room() *state.Room {
	held := d.player.Profile().Currencies
	room := &state.Room{At: d.Now, FreeSlot: d.bag.room() > 0, AllBut: len(held)+d.walletGrowth < maxCurrencies}
	// A currency that is not held has room, unless the wallet is crowded or regen has filled it.
	ids := slices.AppendSeq(slices.Collect(maps.Keys(held)), maps.Keys(d.effects.Currencies))
	for id, currency := range d.Catalog.Currencies {
		if currency.Regen != nil {
			ids = append(ids, id)
		}
	}
	for _, id := range ids {
		if fits := d.walletRoom(id) > 0; fits != room.AllBut {
			room.Currencies = append(room.Currencies, id)
		}
	}
	slices.Sort(room.Currencies)
	room.Currencies = slices.Compact(room.Currencies)
	d.spend(len(ids), entryWork)
	if room.FreeSlot {
		return room
	}
	partial := map[string]bool{}
	for asset := range d.debts() {
		if templateID, ok := strings.CutPrefix(asset, itemAsset("")); ok {
			partial[templateID] = true
		}
	}
	for n := range d.bag.size {
		if slot := d.bag.at(n); slot.Quantity > 0 && slot.InstanceID == "" && slot.Quantity < d.maxStack(slot.TemplateID) {
			partial[slot.TemplateID] = true
		}
	}
	// A duplicate needs no slot either.
	for id, template := range d.Catalog.Items {
		if template.MaxOwned > 0 && template.Equipment == nil && d.bag.held(id) >= template.MaxOwned {
			partial[id] = true
		}
	}
	d.spend(len(d.Catalog.Items), 1)
	d.spend(d.bag.size+len(partial), entryWork)
	room.Stacks = slices.Sorted(maps.Keys(partial))
	return room
}

// oldestMail lists as many live mails that fit a room as the haul may yet take, this command's own
// included, and says whether there may be more.
func (d *draft) oldestMail(h *haul, room *state.Room) (oldest []*state.Mail, more bool, err error) {
	playerID, most := d.request.PlayerID, maxClaimedMail-h.mails
	inbox := d.world.Fitting(playerID, room)
	mails := inbox.Mail
	for _, id := range d.created.Mail {
		mail, ok := d.images[state.Key{Kind: state.KindMail, ID: id}].(*state.Mail)
		if ok && mail.To == playerID && (inbox.Whole || len(inbox.Mail) > 0 && state.CompareMail(mail, inbox.Mail[len(inbox.Mail)-1]) < 0) {
			mails = append(mails, mail)
		}
	}
	slices.SortFunc(mails, state.CompareMail)

	skipped := 0
	for _, mail := range mails {
		d.spend(1, entryWork)
		if image, ok := d.images[mail.Key()].(*state.Mail); ok {
			mail = image
		}
		// A search passes over what a switch stops, or enough of that would hide the rest.
		goods := parted{free: mail.Goods}
		if room != nil {
			if goods, err = d.partMail(mail); err != nil {
				d.wantInstancesOf(mails)
				return nil, false, err
			}
		}
		switch {
		case !room.Fits(mail):
		case goods.why != nil && entries(goods.free) == 0:
			skipped++
		case d.claimable(&mail.Escrow) && d.withheld(mail):
			if skipped++; h.obstacle == nil {
				h.obstacle = restricted(playerID, d.restriction())
			}
		case d.claimable(&mail.Escrow):
			oldest = append(oldest, mail)
		case mail.Status == state.Open:
			skipped++
		}
		if len(oldest) == most || skipped == maxSkippedMail {
			return oldest, true, nil
		}
	}
	if !inbox.Whole {
		d.missing.Inboxes = append(d.missing.Inboxes, state.Inbox{PlayerID: playerID, Limit: max(maxClaimedMail, 2*inbox.Loaded), Room: room})
		return nil, false, errNotLoaded
	}
	return oldest, false, nil
}

func (f *forecast) claim(mailID string) {
	var mails []*state.Mail
	if mailID = f.mailToClaim(mailID); mailID == "" {
		f.broadcasts()
		f.needs.Inboxes = append(f.needs.Inboxes, state.Inbox{PlayerID: f.playerID, Limit: maxClaimedMail})
		mails = f.world.Inbox(f.playerID).Mail
	} else if mail, ok := f.want(state.KindMail, mailID).(*state.Mail); ok {
		mails = append(mails, mail)
	}
	// A batch may free slots first, and each step that lacks an instance means deciding it all again.
	if f.inBatch && mailID != "" {
		f.closing(state.KindMail, mailID)
	} else if !f.inBatch && f.player != nil {
		f.claimable = min(f.claimable, max(0, bagSize(f.player, f.catalog)-f.player.Bag().Used())+readPastRoom(f.catalog))
	}
	for _, mail := range mails[:min(len(mails), maxClaimedMail)] {
		n := min(len(mail.Goods.Instances), f.claimable)
		f.instances(mail.Goods.Instances[:n]...)
		f.claimable -= n
	}
}
