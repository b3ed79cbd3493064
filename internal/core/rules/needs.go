package rules

import (
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
)

// Needs lists the shared state that a request will probably read, loaded or not. It can say more
// once the player and that state are in the world, so call it in rounds until nothing is unmet.
// It is a forecast for loading in bulk: Decide reports whatever it missed.
func Needs(w *state.World, r *intake.Request, c *catalog.Catalog) state.Needs {
	if r.Invalid != nil {
		return state.Needs{}
	}
	f := forecast{world: w, catalog: c, playerID: r.PlayerID, player: w.Player(r.PlayerID), claimable: maxChangedSlots}
	if r.OnceKey != "" {
		f.want(state.KindOnceKey, r.OnceKey)
	}
	f.add(r.Payload)
	return f.needs
}

// Unmet gathers what some requests need and the world lacks.
func Unmet(w *state.World, requests []*intake.Request, c *catalog.Catalog) state.Needs {
	var all state.Needs
	for _, r := range requests {
		needs := Needs(w, r, c)
		all.Documents = append(all.Documents, needs.Documents...)
		all.Inboxes = append(all.Inboxes, needs.Inboxes...)
		all.Listings = append(all.Listings, needs.Listings...)
	}
	return w.Unmet(all)
}

type forecast struct {
	world    *state.World
	catalog  *catalog.Catalog
	playerID string
	// player is nil until it is loaded.
	player *state.Player
	// claimable is how many more mailed instances are worth loading.
	claimable int
	needs     state.Needs
}

func (f *forecast) add(payload commands.Payload) {
	switch c := payload.(type) {
	case commands.Batch:
		for _, payload := range c.Commands {
			f.add(payload)
		}
	case commands.Consume:
		f.instances(c.Instances...)
	case commands.ShopSell:
		f.instances(c.Instances...)
	case commands.Exchange:
		f.instances(c.Take.Instances...)
	case commands.ItemEquip:
		f.equip(c.InstanceID)
	case commands.ItemUnequip:
		f.worn(c.Slot)
	case commands.ItemUpgrade:
		f.instances(c.InstanceID)
	case commands.ItemRepair:
		f.instances(c.InstanceID)
	case commands.ItemWear:
		f.instances(c.InstanceID)
	case commands.ItemLock:
		f.instances(c.InstanceID)
	case commands.MailSend:
		f.opening(state.KindMail, c.Goods)
	case commands.MailClaim:
		f.claim(c.MailID)
	case commands.TradeOffer:
		f.opening(state.KindTrade, c.Give)
		f.instances(c.Want.Instances...)
	case commands.TradeAccept:
		if trade, ok := f.closing(state.KindTrade, c.TradeID).(*state.Trade); ok && trade.Status == state.Open {
			f.instances(trade.Want.Instances...)
		}
	case commands.TradeCancel:
		f.closing(state.KindTrade, c.TradeID)
	case commands.MarketList:
		f.opening(state.KindOrder, c.Goods)
	case commands.MarketBuy:
		f.closing(state.KindOrder, c.OrderID)
	case commands.MarketCancel:
		f.closing(state.KindOrder, c.OrderID)
	case commands.MarketBid:
		f.want(state.KindOrder, c.OrderID)
	case commands.GuildCreate:
		f.want(state.KindGuild, c.GuildID)
	case commands.GuildSetMember:
		f.guild(c.GuildID, nil)
	case commands.GuildDeposit:
		f.guild(c.GuildID, c.Goods.Instances)
	case commands.GuildWithdraw:
		f.guild(c.GuildID, c.Goods.Instances)
	case intake.Expire:
		f.closing(state.Kind(c.Kind), c.ID)
	}
}

// want returns the document if it is loaded.
func (f *forecast) want(kind state.Kind, id string) state.Document {
	key := state.Key{Kind: kind, ID: id}
	f.needs.Documents = append(f.needs.Documents, key)
	document, _ := f.world.Document(key)
	return document
}

func (f *forecast) instances(ids ...string) {
	for _, id := range ids {
		f.want(state.KindInstance, id)
	}
}

func (f *forecast) equip(id string) {
	if instance, ok := f.want(state.KindInstance, id).(*state.Instance); ok {
		if template := f.catalog.Items[instance.TemplateID]; template != nil && template.Equipment != nil {
			f.worn(template.Equipment.Slot)
		}
	}
}

func (f *forecast) worn(slot string) {
	if f.player != nil && f.player.Profile().Equipment[slot] != "" {
		f.instances(f.player.Profile().Equipment[slot])
	}
}

func (f *forecast) opening(kind state.Kind, goods commands.Goods) {
	f.needs.Listings = append(f.needs.Listings, state.Listing{Kind: kind, PlayerID: f.playerID})
	f.instances(goods.Instances...)
}

func (f *forecast) closing(kind state.Kind, id string) state.Document {
	document := f.want(kind, id)
	if escrow := state.EscrowOf(document); escrow != nil && escrow.Status == state.Open {
		f.instances(escrow.Goods.Instances...)
	}
	return document
}

func (f *forecast) guild(id string, instances []string) {
	f.want(state.KindGuild, id)
	f.want(state.KindVault, id)
	f.instances(instances...)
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
