package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[intake.Expire]{
		about: "Closes a mail, trade or order that is past its deadline, which settles an auction, destroys a rental, starts a scheduled catalog, or goes on closing an account. Only the sweeper sends it.",
		event: "satchel.escrow.expired",
		parse: func(o intake.Object) intake.Expire {
			return intake.Expire{Kind: intake.OneOf(o, "kind", "mail", "trade", "order", "instance", "standing", "catalog"), ID: o.ID("id")}
		},
		loads: func(f *forecast, c intake.Expire) { f.expiring(state.Kind(c.Kind), c.ID) },
		rule:  (*draft).expire,
	})
}

// The default lives of escrows are in seconds.
const (
	never = 0
	hour  = 60 * 60
	day   = 24 * hour
)

// What an event that closes an escrow takes besides its goods: in all, and for each posting.
const (
	closingBytes = 16 << 10
	postingBytes = 160
	// keeperBytes is for a rental, whose keeper may become a player with a longer id.
	keeperBytes = 256
)

func (d *draft) deadline(seconds int64) *time.Time {
	if seconds == 0 {
		return nil
	}
	return new(d.Now.Add(time.Duration(seconds) * time.Second))
}

func (d *draft) overdue(escrow *state.Escrow) bool {
	return escrow.ExpiresAt != nil && !d.Now.Before(*escrow.ExpiresAt)
}

// live is false from the deadline on, however late the sweeper is.
func (d *draft) live(escrow *state.Escrow) bool {
	return escrow.Status == state.Open && !d.overdue(escrow)
}

func (d *draft) checkLive(document state.Document) error {
	if d.live(state.EscrowOf(document)) {
		return nil
	}
	return closed(document)
}

func closed(document state.Document) error {
	key, status := document.Key(), state.EscrowOf(document).Status
	if status == state.Open {
		status = state.Expired
	}
	return reject(events.Closed, events.Details{ID: key.ID}, "%s %q is closed: %s", key.Kind, key.ID, status)
}

// checkOpenCount rejects one more mail, trade or order from a player who has the most already.
func (d *draft) checkOpenCount(kind state.Kind, created []string, what string) error {
	listing := state.Listing{Kind: kind, PlayerID: d.request.PlayerID}
	ids, known := d.world.Listed(listing)
	if !known {
		d.missing.Listings = append(d.missing.Listings, listing)
		return errNotLoaded
	}
	d.spend(len(ids), 1)
	if ids = append(ids, created...); len(ids) < maxOpen {
		return nil
	}
	if err := d.require(kind, ids...); err != nil {
		return err
	}
	var open int64
	for _, id := range ids {
		document, err := d.lookup(kind, id)
		if err != nil {
			return err
		}
		if escrow := state.EscrowOf(document); escrow != nil && escrow.From == listing.PlayerID && d.live(escrow) {
			open++
		}
	}
	if open >= maxOpen {
		return overLimit("", what, open+1, maxOpen)
	}
	return nil
}

// checkExit refuses an escrow that might be too large to cancel, expire or settle.
func (d *draft) checkExit(document state.Document) error {
	size, err := d.exitBytes(document)
	if size += closingBytes; err == nil && size > maxEventBytes {
		return overLimit("", "bytes in the event that would close this escrow", int64(size), maxEventBytes)
	}
	return err
}

// exitBytes measures what closing an escrow carries: the document, its instances, and its goods
// twice more, as mail and as postings.
func (d *draft) exitBytes(document state.Document) (int, error) {
	goods := state.EscrowOf(document).Goods
	instances, err := d.instances(goods.Instances)
	if err != nil {
		return 0, err
	}
	extra := postingBytes * entries(goods)
	for _, instance := range instances {
		// Its posting names its template, in which escapes may double each byte.
		extra += 2 * len(instance.TemplateID)
		if instance.ExpiresAt != nil {
			extra += keeperBytes
		}
	}
	carried := struct {
		Document       state.Document
		Instances      []*state.Instance
		Mail, Postings commands.Goods
	}{document, instances, goods, goods}
	size, err := sizeOf(d, carried)
	return size + extra, err
}

// expire is the sweeper's command. It touches nothing that the player owns, but for a rental or a closing.
func (d *draft) expire(c intake.Expire) error {
	document, err := find[state.Document](d, state.Kind(c.Kind), c.ID)
	if err != nil {
		return err
	}
	switch document := document.(type) {
	case *state.Instance:
		return d.expireRental(document)
	case *state.Standing:
		return d.continueClosing(document)
	case *state.CatalogVersion:
		return d.startScheduled(document)
	}
	switch escrow := state.EscrowOf(document); {
	case escrow.Status != state.Open:
		return closed(document)
	case !d.overdue(escrow):
		return refuse(events.NotAllowed, c.ID, "%q has not reached a deadline")
	case d.request.PlayerID != cmp.Or(escrow.From, escrow.To):
		return refuse(events.NotAllowed, c.ID, "%q expires under another player's id")
	}
	return d.closeOverdue(document)
}

func (d *draft) closeOverdue(document state.Document) error {
	switch document := document.(type) {
	case *state.Mail:
		return d.expireMail(document)
	case *state.Trade:
		return d.closeTrade(document, state.Expired, events.NoticeExpired)
	case *state.Order:
		return d.expireOrder(document)
	}
	return fmt.Errorf("no rule expires a %s", document.Key().Kind)
}

func (f *forecast) opening(kind state.Kind, goods commands.Goods) {
	listing := state.Listing{Kind: kind, PlayerID: f.playerID}
	f.needs.Listings = append(f.needs.Listings, listing)
	if ids, _ := f.world.Listed(listing); len(ids) >= maxOpen {
		for _, id := range ids {
			f.want(kind, id)
		}
	}
	f.instances(goods.Instances...)
}

func (f *forecast) closing(kind state.Kind, id string) state.Document {
	document := f.want(kind, id)
	if escrow := state.EscrowOf(document); escrow != nil && escrow.Status == state.Open {
		f.instances(escrow.Goods.Instances...)
		f.standings(escrow.From)
	}
	return document
}
