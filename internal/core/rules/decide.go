package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Decide returns a request's event, and changes nothing. The request's player must be in the world.
// A rejection is an event too: an error means a bug or damaged state, and deciding again repeats it.
func Decide(w *state.World, r *intake.Request, s Setting) (Decision, error) {
	if w.Player(r.PlayerID) == nil {
		return Decision{}, fmt.Errorf("player %q was not loaded", r.PlayerID)
	}
	_, isClaim := r.Payload.(commands.MailClaim)
	for allowance := maxChangedSlots; ; {
		d := newDraft(w, r, s, allowance)
		decision, err := d.conclude(d.run())
		size := len(decision.Encoded)
		if err != nil || size <= maxEventBytes {
			return decision, err
		}
		// A claim cannot choose among a mail's goods, so refusing it would strand them: take less.
		if allowance = max(len(d.postings), len(d.bag.changes)) / 2; !isClaim || allowance == 0 {
			return d.conclude("", overLimit("", "bytes in one event", int64(size), maxEventBytes))
		}
	}
}

func (d *draft) run() (eventType string, err error) {
	r := d.request
	if r.Invalid != nil {
		return "", r.Invalid
	}
	if version := d.player.Version(); r.ExpectedVersion != nil && *r.ExpectedVersion != version {
		return "", reject(events.VersionConflict, events.Details{Expected: r.ExpectedVersion, Actual: new(version)},
			"the player is at version %d, not %d", version, *r.ExpectedVersion)
	}
	if r.OnceKey != "" {
		switch spent, err := d.lookup(state.KindOnceKey, r.OnceKey); {
		case err != nil:
			return "", err
		case spent != nil:
			return "", refuse(events.AlreadyUsed, r.OnceKey, "onceKey %q has been used")
		}
		d.create(&state.OnceKey{ID: r.OnceKey, PlayerID: r.PlayerID, RequestID: r.CanonicalID})
	}
	return d.step(r.Payload)
}

func (d *draft) step(payload commands.Payload) (eventType string, err error) {
	eventType, err = d.dispatch(payload)
	if err == nil {
		err = d.bag.checkChanges()
	}
	return eventType, err
}

func (d *draft) dispatch(payload commands.Payload) (eventType string, err error) {
	switch c := payload.(type) {
	case commands.Grant:
		return events.TypeGoodsGranted, d.giveOrMail(commands.Goods(c), "source:grant")
	case commands.Consume:
		return events.TypeGoodsConsumed, d.burn(commands.Goods(c), "sink:consume")
	case commands.Exchange:
		return events.TypeGoodsExchanged, d.exchange(c.Take, "sink:exchange", c.Give, "source:exchange")
	case commands.ShopBuy:
		return events.TypeItemPurchased, d.shopBuy(c)
	case commands.ShopSell:
		return events.TypeItemSold, d.shopSell(commands.Goods(c))
	case commands.Craft:
		return events.TypeItemCrafted, d.craft(c)
	case commands.LootRoll:
		return events.TypeLootRolled, d.lootRoll(c.LootID, c.Count)
	case commands.PlayerUpdate:
		return events.TypePlayerUpdated, d.playerUpdate(c)
	case commands.Batch:
		return events.TypeBatchApplied, d.batch(c)
	case commands.ItemUse:
		return events.TypeItemUsed, d.itemUse(c)
	case commands.ItemMove:
		return events.TypeItemMoved, d.itemMove(c)
	case commands.ItemEquip:
		return events.TypeItemEquipped, d.itemEquip(c)
	case commands.ItemUnequip:
		return events.TypeItemUnequipped, d.itemUnequip(c)
	case commands.ItemUpgrade:
		return events.TypeItemUpgradeAttempted, d.itemUpgrade(c)
	case commands.ItemRepair:
		return events.TypeItemRepaired, d.itemRepair(c)
	case commands.ItemWear:
		return events.TypeItemDamaged, d.itemWear(c)
	case commands.ItemLock:
		return events.TypeItemLockSet, d.itemLock(c)
	case commands.MailGrant:
		return events.TypeMailGranted, d.mailGrant(c)
	case commands.MailSend:
		return events.TypeMailSent, d.mailSend(c)
	case commands.MailClaim:
		return events.TypeMailClaimed, d.mailClaim(c)
	case commands.TradeOffer:
		return events.TypeTradeOffered, d.tradeOffer(c)
	case commands.TradeAccept:
		return events.TypeTradeAccepted, d.tradeAccept(c)
	case commands.TradeCancel:
		return events.TypeTradeCancelled, d.tradeCancel(c)
	case commands.MarketList:
		return events.TypeOrderListed, d.marketList(c)
	case commands.MarketBuy:
		return events.TypeOrderBought, d.marketBuy(c)
	case commands.MarketCancel:
		return events.TypeOrderCancelled, d.marketCancel(c)
	case commands.MarketBid:
		return events.TypeBidPlaced, d.marketBid(c)
	case commands.GuildCreate:
		return events.TypeGuildCreated, d.guildCreate(c)
	case commands.GuildSetMember:
		return events.TypeGuildMemberSet, d.guildSetMember(c)
	case commands.GuildDeposit:
		return events.TypeGoodsDeposited, d.guildDeposit(c)
	case commands.GuildWithdraw:
		return events.TypeGoodsWithdrawn, d.guildWithdraw(c)
	case intake.Expire:
		return events.TypeEscrowExpired, d.expire(c)
	}
	return "", fmt.Errorf("no rule for a payload of type %T", payload)
}

func (d *draft) batch(c commands.Batch) error {
	for i, payload := range c.Commands {
		if _, err := d.step(payload); err != nil {
			if rejection, ok := errors.AsType[*events.Error](err); ok {
				rejection.Details.Index = new(i)
			}
			return err
		}
	}
	return nil
}

// conclude turns the way that the rules ended into a decision.
func (d *draft) conclude(eventType string, err error) (Decision, error) {
	e := d.blankEvent()
	switch rejection, rejected := errors.AsType[*events.Error](err); {
	case err == nil:
		e.Type, e.Data.Status = eventType, events.Applied
		d.describe(&e.Data)
		e.Documents()
	case rejected:
		e.Type, e.Data.Status, e.Data.Error = events.TypeCommandRejected, events.Rejected, shortened(*rejection)
	case errors.Is(err, errNotLoaded):
		return Decision{Missing: d.missing}, nil
	default:
		return Decision{}, err
	}
	encoded, err := state.Encode(e)
	if err != nil {
		return Decision{}, fmt.Errorf("encoding the event: %w", err)
	}
	return Decision{Event: e, Encoded: encoded}, nil
}

func (d *draft) blankEvent() *state.Event {
	r := d.request
	slices.SortFunc(d.after, func(a, b state.Origin) int { return cmp.Compare(a.Partition, b.Partition) })
	return &state.Event{
		Envelope: events.Envelope{
			SpecVersion: "1.0", ID: derivedID("event", d.Namespace, r.PlayerID, r.CanonicalID),
			Source: "/satchel/" + d.Namespace, Subject: r.PlayerID, Time: d.Now, DataContentType: "application/json",
		},
		Data: state.Data{
			Data: events.Data{
				SchemaVersion: events.SchemaVersion, Partition: d.Origin.Partition, Position: d.Origin.Position,
				RequestID: r.RequestID, Command: r.Type, Version: d.player.Version(),
				Reason: r.Reason, Actor: r.Actor, Catalog: d.Catalog.Hash,
			},
			Replay: state.Replay{Fingerprint: r.Fingerprint, Log: d.Log, Offset: d.Offset, After: d.after},
		},
	}
}

// describe fills in what an applied command did.
func (d *draft) describe(data *state.Data) {
	if _, sweeping := d.request.Payload.(intake.Expire); !sweeping {
		data.Version++
	}
	data.Postings, data.Created, data.Outcome, data.Notices = d.postings, d.created, d.outcome, d.notices
	for _, notice := range d.notices {
		if notice.PlayerID != d.request.PlayerID {
			data.Affects = append(data.Affects, notice.PlayerID)
		}
	}
	slices.Sort(data.Affects)
	data.Affects = slices.Compact(data.Affects)

	effects := &data.Replay.Effects
	*effects = d.effects
	for _, change := range d.bag.changes {
		effects.Slots = append(effects.Slots, change.Slot)
	}
	for _, image := range d.written {
		switch image := image.(type) {
		case *state.Instance:
			effects.Instances = append(effects.Instances, image)
		case *state.Mail:
			effects.Mail = append(effects.Mail, image)
		case *state.Trade:
			effects.Trades = append(effects.Trades, image)
		case *state.Order:
			effects.Orders = append(effects.Orders, image)
		case *state.Guild:
			effects.Guilds = append(effects.Guilds, image)
		case *state.Vault:
			effects.Vaults = append(effects.Vaults, image)
		case *state.OnceKey:
			effects.OnceKeys = append(effects.OnceKeys, image)
		}
	}
}
