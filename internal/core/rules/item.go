package rules

import (
	"cmp"
	"time"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.PlayerUpdate]{
		about: "Sets the fields that are given.",
		event: "satchel.player.updated",
		parse: func(o intake.Object) commands.PlayerUpdate {
			c := commands.PlayerUpdate{Level: o.OptionalInt("level")}
			if id := o.OptionalID("accountId"); id != "" {
				c.AccountID = &id
			}
			c.BagSlots = o.OptionalInt("bagSlots")
			return c
		},
		loads: func(f *forecast, c commands.PlayerUpdate) {
			if c.Level != nil {
				f.broadcasts()
			}
		},
		rule: (*draft).playerUpdate,
	})
	define(command[commands.ItemUse]{
		about: "Spends usable items, which may give goods, start a cooldown or open loot.",
		event: "satchel.item.used",
		parse: func(o intake.Object) commands.ItemUse {
			return commands.ItemUse{TemplateID: o.ID("templateId"), Count: o.AmountOr("count", 1)}
		},
		rule: (*draft).itemUse,
	})
	define(command[commands.ItemMove]{
		about: "Moves, splits, merges or swaps two different bag slots, which count from 0. It moves the whole stack by default.",
		event: "satchel.item.moved",
		parse: func(o intake.Object) commands.ItemMove {
			c := commands.ItemMove{From: o.Index("from"), To: o.Index("to"), Quantity: o.AmountOr("quantity", 0)}
			if c.From == c.To {
				o.Refuse("to", "is the slot that the move is from")
			}
			return c
		},
		rule: (*draft).itemMove,
	})
}

func (d *draft) playerUpdate(c commands.PlayerUpdate) error {
	if c.BagSlots != nil {
		if *c.BagSlots > d.Catalog.Bag.MaxSlots {
			return overLimit("", "bag slots", int64(*c.BagSlots), int64(d.Catalog.Bag.MaxSlots))
		}
		d.effects.BagSlots, d.bag.size = c.BagSlots, *c.BagSlots
	}
	if c.Level != nil && *c.Level != d.level() {
		if err := d.markBroadcasts(""); err != nil {
			return err
		}
	}
	d.effects.Level = cmp.Or(c.Level, d.effects.Level)
	d.effects.AccountID = cmp.Or(c.AccountID, d.effects.AccountID)
	return nil
}

func (d *draft) level() int { return *cmp.Or(d.effects.Level, &d.player.Profile().Level) }

func (d *draft) itemUse(c commands.ItemUse) error {
	template := d.Catalog.Items[c.TemplateID]
	switch {
	case template == nil:
		return undefined("item", c.TemplateID)
	case template.Use == nil:
		return refuse(events.NotAllowed, c.TemplateID, "item %q cannot be used")
	}
	if err := d.burn(commands.Goods{Items: []commands.Item{{TemplateID: c.TemplateID, Quantity: c.Count}}}, "sink:use"); err != nil {
		return err
	}
	if template.Use.CooldownSeconds > 0 {
		if err := d.startCooldown(c, template.Use.CooldownSeconds); err != nil {
			return err
		}
	}
	gives, err := times(template.Use.Gives, c.Count)
	if err != nil {
		return err
	}
	if err := d.giveOrMail(gives, "source:use"); err != nil || template.Use.Loot == "" {
		return err
	}
	return d.lootRoll(template.Use.Loot, c.Count)
}

// startCooldown goes by when the command was sent, so that a backlog does not bunch honest uses.
// No record was sent before the processor last found the partition without it, whatever it says.
func (d *draft) startCooldown(c commands.ItemUse, seconds int64) error {
	usedAt := d.Now.UnixMilli()
	if sentAt := d.SentAt.UnixMilli(); sentAt > 0 {
		usedAt = min(usedAt, max(sentAt, d.CaughtUpAt.UnixMilli()))
	}
	if readyAt := d.readyAt(c.TemplateID); usedAt < readyAt.UnixMilli() {
		return reject(events.OnCooldown, events.Details{ID: c.TemplateID, ReadyAt: &readyAt},
			"item %q can be used again at %s", c.TemplateID, readyAt.Format(time.RFC3339Nano))
	}
	if c.Count > 1 {
		return reject(events.OnCooldown, events.Details{ID: c.TemplateID, Limit: new(int64(1)), Actual: new(c.Count)},
			"item %q has a cooldown, so it is used one at a time", c.TemplateID)
	}
	d.restartCounter(cooldownPrefix+c.TemplateID, usedAt+1000*seconds)
	return nil
}

func (d *draft) itemMove(c commands.ItemMove) error {
	// The parser refuses this too. It is repeated because merging a stack with itself would double it.
	if c.From == c.To {
		return reject(events.InvalidCommand, events.Details{Field: "payload.to"}, "from and to are the same slot")
	}
	from, to := d.bag.at(c.From), d.bag.at(c.To)
	if err := d.checkUnstaked(from.InstanceID); err != nil {
		return err
	}
	quantity, asset := cmp.Or(c.Quantity, from.Quantity), itemAsset(from.TemplateID)
	switch {
	case from.Quantity == 0:
		return reject(events.NotFound, events.Details{}, "slot %d is empty", c.From)
	case c.To >= d.bag.size:
		return reject(events.NotAllowed, events.Details{Limit: new(int64(d.bag.size)), Actual: new(int64(c.To))},
			"slot %d is outside a bag of %d slots", c.To, d.bag.size)
	case quantity > from.Quantity:
		return insufficient(events.InsufficientItems, asset, quantity, from.Quantity)

	case from.InstanceID == "" && state.IsStackOf(to, from.TemplateID):
		full := d.maxStack(from.TemplateID)
		room := max(0, full-to.Quantity)
		if room == 0 || c.Quantity > room {
			return noRoom(events.CapExceeded, asset, quantity, room, full)
		}
		quantity = min(quantity, room)
		from.Quantity -= quantity
		to.Quantity += quantity
	case quantity == from.Quantity:
		from.Slot, to.Slot = to.Slot, from.Slot
	case to.Quantity > 0:
		return reject(events.NotAllowed, events.Details{}, "slot %d holds something else, and only whole stacks swap", c.To)
	case d.bag.room() == 0:
		return noRoom(events.BagFull, asset, quantity, 0, int64(d.bag.size))
	case quantity > d.maxStack(from.TemplateID):
		return noRoom(events.CapExceeded, asset, quantity, d.maxStack(from.TemplateID), d.maxStack(from.TemplateID))
	default:
		from.Quantity -= quantity
		to.TemplateID, to.Quantity = from.TemplateID, quantity
	}
	d.bag.set(from)
	d.bag.set(to)
	return nil
}
