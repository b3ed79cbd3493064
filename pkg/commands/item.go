package commands

import "encoding/json"

// ItemUse spends usable items, which may start a cooldown or roll loot.
type ItemUse struct {
	TemplateID string `json:"templateId"`
	// Count is at least 1.
	Count int64 `json:"count"`
}

// CommandType is "item.use".
func (ItemUse) CommandType() string { return "item.use" }

// ItemMove moves, splits, merges or swaps bag slots, which count from 0.
type ItemMove struct {
	From int `json:"from"`
	To   int `json:"to"`
	// Quantity is the whole stack when zero.
	Quantity int64 `json:"quantity,omitzero"`
}

// CommandType is "item.move".
func (ItemMove) CommandType() string { return "item.move" }

// ItemEquip wears an instance, and puts what it replaces in the bag.
type ItemEquip struct {
	InstanceID string `json:"instanceId"`
}

// CommandType is "item.equip".
func (ItemEquip) CommandType() string { return "item.equip" }

// ItemUnequip puts what is worn in an equipment slot back in the bag.
type ItemUnequip struct {
	Slot string `json:"slot"`
}

// CommandType is "item.unequip".
func (ItemUnequip) CommandType() string { return "item.unequip" }

// ItemUpgrade pays for one try at an instance's next upgrade level.
type ItemUpgrade struct {
	InstanceID string `json:"instanceId"`
}

// CommandType is "item.upgrade".
func (ItemUpgrade) CommandType() string { return "item.upgrade" }

// ItemRepair pays to restore an instance's durability.
type ItemRepair struct {
	InstanceID string `json:"instanceId"`
}

// CommandType is "item.repair".
func (ItemRepair) CommandType() string { return "item.repair" }

// ItemWear lowers an instance's durability, stopping at zero.
type ItemWear struct {
	InstanceID string `json:"instanceId"`
	Amount     int64  `json:"amount"`
}

// CommandType is "item.wear".
func (ItemWear) CommandType() string { return "item.wear" }

// ItemLock guards an instance against being sold, consumed or passed on.
type ItemLock struct {
	InstanceID string `json:"instanceId"`
	Locked     bool   `json:"locked"`
}

// CommandType is "item.lock".
func (ItemLock) CommandType() string { return "item.lock" }

// ItemSetProperties replaces the game's own data on an instance.
type ItemSetProperties struct {
	InstanceID string `json:"instanceId"`
	// Properties is a JSON object of at most 1 KiB. An empty one clears them.
	Properties json.RawMessage `json:"properties"`
}

// CommandType is "item.setProperties".
func (ItemSetProperties) CommandType() string { return "item.setProperties" }
