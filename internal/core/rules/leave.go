package rules

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.PlayerClose]{
		about: "Ends the account: returns what others are owed, destroys the rest and clears accountId. The sweeper finishes what one event cannot hold.",
		event: "satchel.player.closed",
		since: format.Two,
		staff: true,
		parse: func(intake.Object) commands.PlayerClose { return commands.PlayerClose{} },
		loads: func(f *forecast, _ commands.PlayerClose) { f.leaving() },
		rule:  func(d *draft, _ commands.PlayerClose) error { return d.playerClose() },
	})
}

const closeSink = "sink:close"

// What one part of a closing takes on.
const (
	partBytes = maxEventBytes - 64<<10
	// partDocuments is of each listing, and partInstances is more than partBytes has room for.
	partDocuments = maxOpen
	partInstances = 1200
	// changeBytes is for an emptied slot or balance, besides its name.
	changeBytes = 48
)

// errPartFull ends a part of a closing, which keeps what it has done.
var errPartFull = errors.New("this part of the closing is full")

// departure is one event's part of closing an account.
type departure struct {
	*draft
	// bytes is no less than the part has added to the event.
	bytes int
}

// tiesOf lists where a player can have a part besides their inbox.
func tiesOf(playerID string) []state.Listing {
	return []state.Listing{
		{Kind: state.KindOrder, PlayerID: playerID}, {Kind: state.KindOrder, PlayerID: playerID, Part: state.Bidder},
		{Kind: state.KindTrade, PlayerID: playerID}, {Kind: state.KindTrade, PlayerID: playerID, Part: state.Recipient},
		{Kind: state.KindGuild, PlayerID: playerID, Part: state.GuildMember},
	}
}

func (d *draft) playerClose() error {
	if _, isBatch := d.request.Payload.(commands.Batch); isBatch {
		return reject(events.NotAllowed, events.Details{}, "player.close needs a whole event: send it alone")
	}
	old := d.restriction()
	next := &state.Restriction{Scope: commands.ScopeAll, Since: d.Now, Closed: true}
	if old != nil {
		next.Since = old.Since
	}
	d.effects.Restriction, d.effects.AccountID = next, new("")

	part := &departure{draft: d}
	switch err := part.run(); {
	case errors.Is(err, errPartFull):
		next.Closing = true
	case err != nil:
		return err
	case old.IsClosed() && !old.Closing && part.bytes == 0:
		return restricted(d.request.PlayerID, old)
	}
	return d.setRestriction(next)
}

// continueClosing is the sweeper's.
func (d *draft) continueClosing(standing *state.Standing) error {
	if standing.ID != d.request.PlayerID || standing.ExpiresAt == nil {
		return refuse(events.Closed, standing.ID, "this player has no closing of %q to finish")
	}
	return d.playerClose()
}

// run serves other players first.
func (p *departure) run() error {
	for _, listing := range tiesOf(p.request.PlayerID) {
		if err := p.cutTies(listing); err != nil {
			return err
		}
	}
	for _, stage := range []func() error{p.clearInbox, p.clearWallet, p.clearGear, p.clearStacks, p.clearCounters} {
		if err := stage(); err != nil {
			return err
		}
	}
	return nil
}

// reserve always grants a part's first request: no escrow or guild is let grow past one event.
func (p *departure) reserve(bytes int) error {
	if p.bytes > 0 && p.bytes+bytes > partBytes || len(p.bag.changes) == maxChangedSlots {
		return errPartFull
	}
	p.bytes += bytes
	return nil
}

func (p *departure) reserveImages(documents ...state.Document) error {
	size, err := sizeOf(p.draft, documents)
	return cmp.Or(err, p.reserve(size))
}

// reserveExit is for an escrow that closes whole.
func (p *departure) reserveExit(escrow state.Document) error {
	// The slack is for two mails and their notices, with the longest ids.
	const slack = 4 << 10
	size, err := p.exitBytes(escrow)
	if err != nil {
		return err
	}
	return p.reserve(size + slack)
}

// textBytes allows for escapes, which may double each byte.
func textBytes(texts ...string) (bytes int) {
	for _, text := range texts {
		bytes += 2 * len(text)
	}
	return bytes
}

func (p *departure) cutTies(listing state.Listing) error {
	ids, known := p.world.Listed(listing)
	if !known {
		p.missing.Listings = append(p.missing.Listings, listing)
		return errNotLoaded
	}
	slices.Sort(ids)
	part := ids[:min(len(ids), partDocuments)]
	if err := p.require(listing.Kind, part...); err != nil {
		return err
	}
	for _, id := range part {
		document, err := p.lookup(listing.Kind, id)
		if err != nil {
			return err
		}
		switch document := document.(type) {
		case *state.Guild:
			err = p.leaveGuild(document)
		case *state.Trade:
			if err = p.reserveExit(document); err == nil {
				err = p.closeTrade(document, state.Cancelled, events.NoticeTradeCancelled)
			}
		case *state.Order:
			if listing.Part == state.Bidder {
				err = p.withdrawBid(document)
			} else if err = p.reserveExit(document); err == nil {
				err = p.unwindOrder(document, state.Cancelled)
			}
		}
		if err != nil {
			return err
		}
	}
	if len(part) < len(ids) {
		return errPartFull
	}
	return nil
}

// withdrawBid leaves the auction open at its opening price.
func (p *departure) withdrawBid(order *state.Order) error {
	// An image twice over has room for a posting and a notice.
	if err := p.reserveImages(order, order); err != nil {
		return err
	}
	p.post(currencyAsset(order.Currency), order.Bid, accountOf(order), closeSink)
	p.notify(order.From, events.NoticeBidWithdrawn, accountOf(order))
	order = edit(p.draft, order)
	order.Bid, order.Bidder = 0, ""
	return nil
}

// leaveGuild hands a guild that would have no owner to its first officer, or else its first member.
// The last member takes the vault with them.
func (p *departure) leaveGuild(guild *state.Guild) error {
	vault, err := find[*state.Vault](p.draft, state.KindVault, guild.ID)
	if err != nil {
		return err
	}
	const noticeBytes = 640
	if err := p.reserveImages(guild, vault); err != nil {
		return err
	}
	p.bytes += noticeBytes
	// A withdrawal only reads the roster. Writing the vault makes it conflict with this.
	vault = edit(p.draft, vault)
	members := slices.DeleteFunc(slices.Clone(guild.Members), func(m state.Member) bool { return m.PlayerID == p.request.PlayerID })
	first := func(role commands.Role) int {
		return slices.IndexFunc(members, func(m state.Member) bool { return m.Role == role })
	}
	switch {
	case len(members) == 0:
		if err := p.destroyGoods(&vault.Goods, guildAccount(guild.ID)); err != nil {
			return err
		}
	case first(commands.RoleOwner) < 0:
		heir := &members[max(0, first(commands.RoleOfficer))]
		heir.Role = commands.RoleOwner
		p.notify(heir.PlayerID, events.NoticeRole, guildAccount(guild.ID))
	}
	edit(p.draft, guild).Members = members
	return nil
}

func (p *departure) clearInbox() error {
	inbox := p.world.Inbox(p.request.PlayerID)
	if !inbox.Whole && len(inbox.Mail) < partDocuments {
		p.missing.Inboxes = append(p.missing.Inboxes, state.Inbox{PlayerID: p.request.PlayerID, Limit: max(partDocuments, 2*inbox.Loaded)})
		return errNotLoaded
	}
	for _, listed := range inbox.Mail[:min(len(inbox.Mail), partDocuments)] {
		mail, err := find[*state.Mail](p.draft, state.KindMail, listed.ID)
		if err != nil {
			return err
		}
		if err := p.clearMail(mail); err != nil {
			return err
		}
	}
	if len(inbox.Mail) >= partDocuments {
		return errPartFull
	}
	return nil
}

func (p *departure) clearMail(mail *state.Mail) error {
	if mail.From != "" {
		if err := p.reserveExit(mail); err != nil {
			return err
		}
		return p.returnMail(mail)
	}
	if err := p.reserveImages(mail); err != nil {
		return err
	}
	mail = edit(p.draft, mail)
	err := p.destroyGoods(&mail.Goods, accountOf(mail))
	if entries(mail.Goods) == 0 {
		mail.Status = state.Cancelled
	}
	return err
}

// destroyGoods takes what the part has room for out of an image's goods.
func (p *departure) destroyGoods(goods *commands.Goods, account string) error {
	if err := p.require(state.KindInstance, goods.Instances...); err != nil {
		return err
	}
	goods.Currencies = maps.Clone(goods.Currencies)
	// Whatever is empty must be nil, as decoding the event makes it.
	for _, id := range currenciesOf(*goods) {
		if err := p.destroyAmount(currencyAsset(id), goods.Currencies[id], account); err != nil {
			return err
		}
		delete(goods.Currencies, id)
	}
	for goods.Currencies = nil; len(goods.Items) > 0; goods.Items = goods.Items[1:] {
		if err := p.destroyAmount(itemAsset(goods.Items[0].TemplateID), goods.Items[0].Quantity, account); err != nil {
			return err
		}
	}
	for goods.Items = nil; len(goods.Instances) > 0; goods.Instances = goods.Instances[1:] {
		if err := p.destroyInstance(goods.Instances[0], account); err != nil {
			return err
		}
	}
	goods.Instances = nil
	return nil
}

func (p *departure) destroyAmount(asset string, amount int64, account string) error {
	err := p.reserve(postingBytes + changeBytes + textBytes(asset, asset, account))
	if err == nil {
		p.post(asset, amount, account, closeSink)
	}
	return err
}

func (p *departure) destroyInstance(id, account string) error {
	instance, err := find[*state.Instance](p.draft, state.KindInstance, id)
	if err != nil {
		return err
	}
	if err := p.reserveImages(instance); err != nil {
		return err
	}
	p.bytes += postingBytes + changeBytes + textBytes(instance.TemplateID, account)
	return p.transferInstance(instance, account, closeSink)
}

func (p *departure) clearWallet() error {
	profile := p.player.Profile()
	for _, id := range slices.Sorted(maps.Keys(profile.Currencies)) {
		if err := p.destroyAmount(currencyAsset(id), profile.Currencies[id], p.self); err != nil {
			return err
		}
		set(&p.effects.Currencies, id, 0)
	}
	return p.zero(&p.effects.Regen, slices.Sorted(maps.Keys(profile.Regen)))
}

func (p *departure) clearCounters() error {
	names := p.player.CounterNames()
	p.spend(len(names), 1)
	return p.zero(&p.effects.Counters, slices.DeleteFunc(names, func(name string) bool { return p.player.Counter(name) == 0 }))
}

func (p *departure) zero(effects *map[string]int64, names []string) error {
	for _, name := range names {
		if err := p.reserve(changeBytes + textBytes(name)); err != nil {
			return err
		}
		set(effects, name, 0)
	}
	return nil
}

// firstGear lists the instances that a player wears, and the first that they carry.
func firstGear(player *state.Player) []string {
	ids := slices.Sorted(maps.Values(player.Profile().Equipment))
	for slot := range player.Bag().Instances() {
		if ids = append(ids, slot.InstanceID); len(ids) >= partInstances {
			break
		}
	}
	return ids
}

func (p *departure) clearGear() error {
	ids, wornAt := firstGear(p.player), map[string]string{}
	if err := p.require(state.KindInstance, ids...); err != nil {
		return err
	}
	for slot, id := range p.player.Profile().Equipment {
		wornAt[id] = slot
	}
	for _, id := range ids {
		if err := p.destroyInstance(id, p.self); err != nil {
			return err
		}
		if slot, worn := wornAt[id]; worn {
			p.bytes += textBytes(slot)
			set(&p.effects.Equipment, slot, "")
		} else if err := p.bag.lift(id); err != nil {
			return err
		}
	}
	if len(ids) >= partInstances {
		return errPartFull
	}
	return nil
}

func (p *departure) clearStacks() error {
	postingOf := map[string]int{}
	for slot := range p.player.Bag().Filled() {
		if slot.InstanceID != "" {
			continue
		}
		if i, posted := postingOf[slot.TemplateID]; posted && p.postings[i].Amount+slot.Quantity <= maxAmount {
			if err := p.reserve(changeBytes); err != nil {
				return err
			}
			p.postings[i].Amount += slot.Quantity
		} else {
			if err := p.destroyAmount(itemAsset(slot.TemplateID), slot.Quantity, p.self); err != nil {
				return err
			}
			postingOf[slot.TemplateID] = len(p.postings) - 1
		}
		p.bag.set(events.Slot{Slot: slot.Slot})
	}
	return nil
}

// leaving follows departure.run, as far as one part can get.
func (f *forecast) leaving() {
	f.want(state.KindStanding, f.playerID)
	room := partInstances
	holding := func(goods commands.Goods) {
		if room > 0 {
			f.instances(goods.Instances...)
			room -= len(goods.Instances)
		}
	}
	for _, listing := range tiesOf(f.playerID) {
		f.needs.Listings = append(f.needs.Listings, listing)
		ids, _ := f.world.Listed(listing)
		slices.Sort(ids)
		for _, id := range ids[:min(len(ids), partDocuments)] {
			switch document := f.want(listing.Kind, id).(type) {
			case nil:
			case *state.Guild:
				if vault, ok := f.want(state.KindVault, id).(*state.Vault); ok && len(document.Members) == 1 {
					holding(vault.Goods)
				}
			default:
				if listing.Part != state.Bidder {
					holding(state.EscrowOf(document).Goods)
				}
			}
		}
	}
	f.needs.Inboxes = append(f.needs.Inboxes, state.Inbox{PlayerID: f.playerID, Limit: partDocuments})
	inbox := f.world.Inbox(f.playerID).Mail
	for _, mail := range inbox[:min(len(inbox), partDocuments)] {
		f.standings(mail.From)
		holding(mail.Goods)
	}
	if f.player != nil {
		f.instances(firstGear(f.player)...)
	}
}
