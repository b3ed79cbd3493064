package rules

import (
	"slices"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.ItemEquip]{
		about: "Wears an instance.",
		event: "satchel.item.equipped",
		parse: func(o intake.Object) commands.ItemEquip { return commands.ItemEquip{InstanceID: o.ID("instanceId")} },
		loads: func(f *forecast, c commands.ItemEquip) { f.equip(c.InstanceID) },
		rule:  (*draft).itemEquip,
	})
	define(command[commands.ItemUnequip]{
		about: "Puts what is worn in an equipment slot back in the bag.",
		event: "satchel.item.unequipped",
		parse: func(o intake.Object) commands.ItemUnequip { return commands.ItemUnequip{Slot: o.ID("slot")} },
		loads: func(f *forecast, c commands.ItemUnequip) { f.worn(c.Slot) },
		rule:  (*draft).itemUnequip,
	})
	define(command[commands.ItemRepair]{
		about: "Pays to restore full durability.",
		event: "satchel.item.repaired",
		parse: func(o intake.Object) commands.ItemRepair { return commands.ItemRepair{InstanceID: o.ID("instanceId")} },
		loads: func(f *forecast, c commands.ItemRepair) { f.instances(c.InstanceID) },
		rule:  (*draft).itemRepair,
	})
	define(command[commands.ItemWear]{
		about: "Lowers durability, stopping at zero.",
		event: "satchel.item.damaged",
		parse: func(o intake.Object) commands.ItemWear {
			return commands.ItemWear{InstanceID: o.ID("instanceId"), Amount: o.Amount("amount")}
		},
		loads: func(f *forecast, c commands.ItemWear) { f.instances(c.InstanceID) },
		rule:  (*draft).itemWear,
	})
	define(command[commands.ItemLock]{
		about: "Guards an instance against being sold, consumed or passed on.",
		event: "satchel.item.lock_set",
		parse: func(o intake.Object) commands.ItemLock {
			return commands.ItemLock{InstanceID: o.ID("instanceId"), Locked: o.Flag("locked")}
		},
		loads: func(f *forecast, c commands.ItemLock) { f.instances(c.InstanceID) },
		rule:  (*draft).itemLock,
	})
	define(command[commands.ItemSetProperties]{
		about: "Replaces the game's own data on an instance.",
		event: "satchel.item.properties_set",
		since: format.Two,
		parse: func(o intake.Object) commands.ItemSetProperties {
			return commands.ItemSetProperties{InstanceID: o.ID("instanceId"), Properties: o.Properties("properties")}
		},
		loads: func(f *forecast, c commands.ItemSetProperties) { f.instances(c.InstanceID) },
		rule:  (*draft).itemSetProperties,
	})
}

// gear returns one of the player's instances with its definition.
func (d *draft) gear(id string) (*state.Instance, *catalog.Equipment, error) {
	instance, err := d.own(id)
	if err != nil {
		return nil, nil, err
	}
	template := d.Catalog.Items[instance.TemplateID]
	if template == nil || template.Equipment == nil {
		return nil, nil, undefined("equipment", instance.TemplateID)
	}
	return instance, template.Equipment, nil
}

func (d *draft) wornAt(slot string) string {
	if id, ok := d.effects.Equipment[slot]; ok {
		return id
	}
	return d.player.Profile().Equipment[slot]
}

func (d *draft) itemEquip(c commands.ItemEquip) error {
	instance, gear, err := d.gear(c.InstanceID)
	if err != nil {
		return err
	}
	profile := d.player.Profile()
	level, replaced := d.level(), d.wornAt(gear.Slot)
	switch {
	case instance.Location == state.Equipped:
		return refuse(events.NotAllowed, c.InstanceID, "instance %q is already being worn")
	case level < gear.MinLevel:
		return reject(events.NotAllowed, events.Details{ID: c.InstanceID, Required: new(int64(gear.MinLevel)), Actual: new(int64(level))},
			"item %q needs level %d, and the player is at level %d", instance.TemplateID, gear.MinLevel, level)
	case replaced == "" && entriesAfter(profile.Equipment, d.effects.Equipment) >= maxWorn:
		return overLimit(c.InstanceID, "worn instances", maxWorn+1, maxWorn)
	}
	if err := d.bag.lift(c.InstanceID); err != nil {
		return err
	}
	if replaced != "" {
		old, err := d.heldBy(d.self, replaced)
		if err != nil {
			return err
		}
		// A swap needs no room, even in a bag that holds more than its size.
		d.bag.put(old)
		edit(d, old).Location = state.InBag
	}
	instance = edit(d, instance)
	instance.Location, instance.Bound = state.Equipped, instance.Bound || gear.BindOnEquip
	set(&d.effects.Equipment, gear.Slot, c.InstanceID)
	return nil
}

func (d *draft) itemUnequip(c commands.ItemUnequip) error {
	id := d.wornAt(c.Slot)
	switch {
	case id == "" && !slices.Contains(d.Catalog.EquipmentSlots, c.Slot):
		return undefined("equipment slot", c.Slot)
	case id == "":
		return refuse(events.NotFound, c.Slot, "nothing is worn in slot %q")
	}
	instance, err := d.own(id)
	if err != nil {
		return err
	}
	if d.bag.room() == 0 {
		return noRoom(events.BagFull, itemAsset(instance.TemplateID), 1, 0, int64(d.bag.size))
	}
	d.bag.put(instance)
	edit(d, instance).Location = state.InBag
	set(&d.effects.Equipment, c.Slot, "")
	return nil
}

func (d *draft) itemRepair(c commands.ItemRepair) error {
	instance, gear, err := d.gear(c.InstanceID)
	switch {
	case err != nil:
		return err
	case gear.Repair == nil:
		return refuse(events.NotAllowed, instance.TemplateID, "item %q cannot be repaired")
	case instance.Durability >= gear.Durability:
		return refuse(events.NotAllowed, c.InstanceID, "instance %q needs no repair")
	}
	edit(d, instance).Durability = gear.Durability
	return d.burn(*gear.Repair, "sink:repair")
}

// itemWear, itemLock and itemSetProperties write nothing when there is nothing to change, which would void a trade.
func (d *draft) itemWear(c commands.ItemWear) error {
	instance, err := d.own(c.InstanceID)
	if err == nil && instance.Durability > 0 {
		edit(d, instance).Durability = max(0, instance.Durability-c.Amount)
	}
	return err
}

func (d *draft) itemLock(c commands.ItemLock) error {
	instance, err := d.own(c.InstanceID)
	if err == nil && instance.Locked != c.Locked {
		edit(d, instance).Locked = c.Locked
	}
	return err
}

func (d *draft) itemSetProperties(c commands.ItemSetProperties) error {
	if string(c.Properties) == "{}" {
		c.Properties = nil
	}
	instance, err := d.own(c.InstanceID)
	if err == nil && !slices.Equal(instance.Properties, c.Properties) {
		edit(d, instance).Properties = c.Properties
	}
	return err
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
