package rules

import (
	"cmp"
	"errors"
	"slices"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.AdminBroadcast]{
		about:  "Mails goods to every player who exists now. They are made only as each claims them.",
		event:  "satchel.broadcast.sent",
		since:  format.Two,
		staff:  true,
		global: true,
		parse:  parseBroadcast,
		loads:  func(f *forecast, _ commands.AdminBroadcast) { f.broadcasts() },
		rule:   (*draft).adminBroadcast,
	})
	define(command[commands.AdminWithdraw]{
		about:  "Takes a broadcast out of the inboxes of those who have yet to claim it.",
		event:  "satchel.broadcast.withdrawn",
		since:  format.Two,
		staff:  true,
		global: true,
		parse: func(o intake.Object) commands.AdminWithdraw {
			return commands.AdminWithdraw{BroadcastID: o.ID("broadcastId")}
		},
		loads: func(f *forecast, _ commands.AdminWithdraw) { f.broadcasts() },
		rule:  (*draft).adminWithdraw,
	})
}

const broadcastSource = "source:broadcast"

// These keep the list a small document, and one claim inside an event whatever affixes a patch adds.
const (
	maxBroadcasts         = 100
	maxBroadcastsBytes    = 128 << 10
	maxBroadcastEntries   = 50
	maxBroadcastInstances = 50
)

func parseBroadcast(o intake.Object) commands.AdminBroadcast {
	c := commands.AdminBroadcast{
		Goods: o.Goods("goods", intake.PlainGoods), MessageKey: o.OptionalID("messageKey"), ExpiresInSeconds: o.Expiry(never),
		MinLevel: o.AmountOr("minLevel", 0), MaxLevel: o.AmountOr("maxLevel", 0),
	}
	if c.MaxLevel > 0 && c.MaxLevel < c.MinLevel {
		o.Refuse("maxLevel", "is below minLevel")
	}
	return c
}

// broadcasts is nil if there never was one.
func (d *draft) broadcasts() (*state.Broadcasts, error) {
	if d.Format < format.Two {
		return nil, nil
	}
	found, err := d.lookup(state.KindBroadcasts, state.BroadcastsID)
	broadcasts, _ := found.(*state.Broadcasts)
	return broadcasts, err
}

func (d *draft) adminBroadcast(c commands.AdminBroadcast) error {
	broadcasts, err := d.broadcasts()
	if err != nil {
		return err
	}
	goods, err := merged(c.Goods)
	if err != nil {
		return err
	}
	switch instances, err := d.countMinted(goods); {
	case err != nil:
		return err
	case instances > maxBroadcastInstances:
		return overLimit("", "instances in one broadcast", instances, maxBroadcastInstances)
	case entries(goods) > maxBroadcastEntries:
		return overLimit("", "entries in one broadcast", int64(entries(goods)), maxBroadcastEntries)
	}
	// The result names it as mail, which is what it is to each player.
	list := append(slices.Clone(broadcasts.All()), state.Broadcast{
		ID: d.newID(state.KindMail, &d.created.Mail), Number: broadcasts.Last() + 1, Goods: goods, MessageKey: c.MessageKey,
		MinLevel: c.MinLevel, MaxLevel: c.MaxLevel, CreatedAt: d.Now, ExpiresAt: d.deadline(c.ExpiresInSeconds),
	})
	d.steps[d.current].BroadcastID = list[len(list)-1].ID
	list, err = d.makeRoom(list)
	edit(d, cmp.Or(broadcasts, &state.Broadcasts{ID: state.BroadcastsID})).List = list
	return err
}

// makeRoom drops the withdrawn first, since the expired may be waiting for a restricted player.
func (d *draft) makeRoom(list []state.Broadcast) ([]state.Broadcast, error) {
	for {
		var err error
		if len(list) > maxBroadcasts {
			err = overLimit("", "open broadcasts", int64(len(list)), maxBroadcasts)
		} else {
			err = checkSize(d, list, 0, maxBroadcastsBytes, "the open broadcasts")
		}
		if !errors.Is(err, events.LimitReached) {
			return list, err
		}
		ended := slices.IndexFunc(list, func(b state.Broadcast) bool { return b.Withdrawn })
		if ended < 0 {
			ended = slices.IndexFunc(list, func(b state.Broadcast) bool { return b.Status(d.Now) == state.Expired })
		}
		if ended < 0 {
			return nil, err
		}
		list = slices.Delete(list, ended, ended+1)
	}
}

func (d *draft) adminWithdraw(c commands.AdminWithdraw) error {
	broadcasts, err := d.broadcasts()
	if err != nil {
		return err
	}
	list := slices.Clone(broadcasts.All())
	i := slices.IndexFunc(list, func(b state.Broadcast) bool { return b.ID == c.BroadcastID })
	switch {
	case i < 0:
		return refuse(events.NotFound, c.BroadcastID, "there is no broadcast %q")
	case list[i].Withdrawn:
		return refuse(events.Closed, c.BroadcastID, "broadcast %q was withdrawn already")
	}
	list[i].Withdrawn, edit(d, broadcasts).List = true, list
	return nil
}

// waitingBroadcasts lists those that the player may claim now.
func (d *draft) waitingBroadcasts(broadcasts *state.Broadcasts) []state.Broadcast {
	d.spend(len(broadcasts.All()), entryWork)
	profile := *d.player.Profile()
	profile.Restriction, profile.Broadcasts = d.restriction(), cmp.Or(d.effects.BroadcastMark, profile.Broadcasts)
	return broadcasts.WaitingFor(&profile, d.Now)
}

// markBroadcasts settles which broadcasts are the player's, by their level before this command.
// The one that they are taking, if any, then waits no more.
func (d *draft) markBroadcasts(takenID string) error {
	broadcasts, err := d.broadcasts()
	if broadcasts == nil {
		return err
	}
	mark := &state.BroadcastMark{Seen: broadcasts.Last()}
	for _, b := range d.waitingBroadcasts(broadcasts) {
		if b.ID != takenID {
			mark.Waiting = append(mark.Waiting, b.Number)
		}
	}
	if old := cmp.Or(d.effects.BroadcastMark, d.player.Profile().Broadcasts); old == nil || old.Seen != mark.Seen || !slices.Equal(old.Waiting, mark.Waiting) {
		d.effects.BroadcastMark = mark
	}
	return nil
}

// copyID names the mail that a broadcast becomes when a player claims it.
func copyID(broadcastID, playerID string) string {
	return derivedID("broadcast", broadcastID, playerID)
}

// takeBroadcast makes a broadcast's goods, in mail of the player's own that never expires.
func (d *draft) takeBroadcast(b state.Broadcast) error {
	goods, err := d.mint(b.Goods, broadcastSource)
	if err != nil {
		return err
	}
	mail := b.AsMail(d.request.PlayerID, d.Now)
	mail.ID, mail.Goods, mail.CreatedAt, mail.ExpiresAt = copyID(b.ID, mail.To), goods, d.Now, nil
	mail.About, mail.Sequence = "broadcast:"+b.ID, d.nextSequence()
	d.created.Mail = append(d.created.Mail, mail.ID)
	d.create(mail)
	return cmp.Or(d.transfer(goods, broadcastSource, accountOf(mail)), d.markBroadcasts(b.ID))
}

// mailToClaim turns a broadcast's id into that of the player's copy, which it makes if need be.
// It returns any other id as it is.
func (d *draft) mailToClaim(id string) (string, error) {
	if mail, err := d.lookup(state.KindMail, id); mail != nil || err != nil {
		return id, err
	}
	broadcasts, err := d.broadcasts()
	b, listed := broadcasts.Find(id)
	if !listed {
		return id, err
	}
	own := copyID(id, d.request.PlayerID)
	if taken, err := d.lookup(state.KindMail, own); taken != nil || err != nil {
		return own, err
	}
	for _, waiting := range d.waitingBroadcasts(broadcasts) {
		if waiting.ID == id {
			return own, d.takeBroadcast(waiting)
		}
	}
	if b.Status(d.Now) != state.Open {
		return id, closed(b.AsMail("", d.Now))
	}
	return id, refuse(events.NotFound, id, "broadcast %q is not for this player")
}

// claimBroadcasts passes over those of which nothing would fit, so that they mint nothing.
func (d *draft) claimBroadcasts(h *haul) error {
	broadcasts, err := d.broadcasts()
	if broadcasts == nil {
		return err
	}
	for _, b := range d.waitingBroadcasts(broadcasts) {
		if obstacle := d.obstacleTo(b.Goods); obstacle != nil {
			h.obstacle = cmp.Or(h.obstacle, obstacle)
			continue
		}
		if !d.mayClaimMore() {
			break
		}
		if err := d.takeBroadcast(b); err != nil {
			return err
		}
		if err := d.claimEach(h, []string{copyID(b.ID, d.request.PlayerID)}); err != nil {
			return err
		}
	}
	return nil
}

// obstacleTo is nil if this command could make some new goods, and place at least one of them.
func (d *draft) obstacleTo(goods commands.Goods) (obstacle error) {
	d.spend(entries(goods), entryWork)
	switch instances, err := d.countMinted(goods); {
	case err != nil:
		return err
	case instances+int64(len(d.created.Instances)) > maxMinted:
		return overLimit("", "new instances in one command", instances+int64(len(d.created.Instances)), maxMinted)
	}
	for _, id := range currenciesOf(goods) {
		if d.walletRoom(id) > 0 {
			return nil
		}
		obstacle = cmp.Or(obstacle, d.walletFull(id, goods.Currencies[id], 0))
	}
	for _, item := range goods.Items {
		if !isEquipment(d.Catalog, item.TemplateID) && d.debt(itemAsset(item.TemplateID)) > 0 {
			return nil
		}
		if slot, partial := d.bag.firstPartial(item.TemplateID, d.maxStack(item.TemplateID)); d.bag.room() > 0 || partial && slot.Slot < d.bag.size {
			return nil
		}
		obstacle = cmp.Or(obstacle, noRoom(events.BagFull, itemAsset(item.TemplateID), item.Quantity, 0, int64(d.bag.size)))
	}
	return obstacle
}

func (f *forecast) broadcasts() *state.Broadcasts {
	broadcasts, _ := f.want(state.KindBroadcasts, state.BroadcastsID).(*state.Broadcasts)
	return broadcasts
}

// mailToClaim follows draft.mailToClaim.
func (f *forecast) mailToClaim(id string) string {
	if mail, known := f.world.Document(state.Key{Kind: state.KindMail, ID: id}); known && mail == nil {
		if _, listed := f.broadcasts().Find(id); listed {
			return copyID(id, f.playerID)
		}
	}
	return id
}
