package catalog

import (
	"math"
	"slices"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

// These keep a player's, a vault's and an instance's documents small.
const (
	maxCurrencies     = 200
	maxEquipmentSlots = 64
	maxBagSlots       = 100_000
	maxVaultSlots     = 1000
)

const (
	maxTags        = 64
	maxSeconds     = 100 * 365 * 24 * 60 * 60
	maxBasisPoints = 10_000

	defaultBagSlots   = 200
	defaultVaultSlots = 500
	defaultDurability = 100
)

func (l *loader) catalog(root value) *Catalog {
	r := root.record("bag", "equipmentSlots", "currencies", "items", "offers", "recipes", "upgrades", "loot", "market", "guilds",
		"trades", "reset")
	l.nested, l.places = map[string][]value{}, map[place]value{}
	c := &Catalog{
		Bag:            r.optional("bag").bag(),
		EquipmentSlots: r.optional("equipmentSlots").ids(maxEquipmentSlots),
		Items:          definitions(r.optional("items"), value.item),
		Offers:         definitions(r.optional("offers"), value.offer),
		Recipes:        definitions(r.optional("recipes"), value.recipe),
		Upgrades:       definitions(r.optional("upgrades"), value.upgradeSteps),
		Loot:           definitions(r.optional("loot"), value.lootTable),
		Market:         r.optional("market").market(),
		Reset:          r.added("reset").reset(),
	}
	c.Currencies, c.Pools = r.optional("currencies").currencies()
	c.Trades.FeeBasisPoints = r.added("trades").record("feeBasisPoints").optional("feeBasisPoints").basisPoints()
	c.Guilds.VaultSlots = r.optional("guilds").record("vaultSlots").optional("vaultSlots").integer(1, maxVaultSlots, defaultVaultSlots)
	for _, check := range l.later {
		check(c)
	}
	l.checkNesting()
	l.narrowWindows(c)
	c.needs = l.needs
	return c
}

func definitions[D any](section value, read func(value) D) map[string]D {
	byID := map[string]D{}
	for _, entry := range section.byID() {
		byID[entry.key] = read(entry)
		section.places[place{section.key, entry.key}] = entry
	}
	return byID
}

// refer checks, once every section has been read, that one of them defines an id.
func (v value) refer(id, section string, defines func(*Catalog, string) bool) string {
	if id != "" {
		v.later = append(v.later, func(c *Catalog) {
			if !defines(c, id) {
				v.problem("names %q, which is not defined under %s", intake.Echo(id), section)
			}
		})
	}
	return id
}

func hasCurrency(c *Catalog, id string) bool { return c.Currencies[id] != nil || c.Pools[id] != nil }
func hasItem(c *Catalog, id string) bool     { return c.Items[id] != nil }
func hasLoot(c *Catalog, id string) bool     { return c.Loot[id] != nil }
func hasUpgrades(c *Catalog, id string) bool { return c.Upgrades[id] != nil }
func hasSlot(c *Catalog, id string) bool     { return slices.Contains(c.EquipmentSlots, id) }

func (v value) bag() Bag {
	r := v.record("slots", "maxSlots")
	most := r.optional("maxSlots").integer(1, maxBagSlots, maxBagSlots)
	slots := r.optional("slots")
	bag := Bag{Slots: slots.integer(1, maxBagSlots, min(defaultBagSlots, most)), MaxSlots: most}
	if bag.Slots > most {
		slots.problem("is %d, which is more than maxSlots, %d", bag.Slots, most)
	}
	return bag
}

func (v value) item() *Item {
	r := v.record("name", "tags", "maxStack", "bound", "sell", "use", "equipment",
		"maxOwned", "duplicate", "expiresAfterSeconds", "properties")
	item := &Item{
		Name:      r.optional("name").name(),
		Tags:      r.optional("tags").ids(maxTags),
		MaxStack:  r.optional("maxStack").amount(1),
		Bound:     r.optional("bound").flag(),
		Sell:      r.optional("sell").optionalGoods(given),
		Use:       r.optional("use").use(),
		Equipment: r.optional("equipment").equipment(),

		ExpiresAfterSeconds: r.added("expiresAfterSeconds").whole(1, maxSeconds, 0),
		Properties:          r.added("properties").properties(),
	}
	item.MaxOwned, item.Duplicate = r.duplicateRule()
	if item.MaxOwned > 0 && item.Equipment != nil {
		r.later = append(r.later, func(c *Catalog) { c.limitsEquipment = true })
	}
	for _, key := range r.entries {
		v.places[place{key.key, v.key}] = key
	}
	if item.Equipment != nil && item.MaxStack > 1 {
		r.optional("maxStack").problem("must be 1: equipment does not stack")
	}
	if item.Equipment != nil && item.Use != nil {
		r.optional("use").problem("cannot be on equipment: item.use spends stacked items")
	}
	if item.Equipment == nil && item.ExpiresAfterSeconds > 0 {
		r.optional("expiresAfterSeconds").problem("needs equipment: only an instance has a deadline of its own")
	}
	return item
}

func (r record) duplicateRule() (maxOwned int64, goods commands.Goods) {
	most, duplicate := r.added("maxOwned"), r.added("duplicate")
	switch {
	case !most.absent() && duplicate.absent():
		most.problem("needs duplicate, the goods that a further copy arrives as: write {} for nothing")
	case most.absent() && !duplicate.absent():
		duplicate.problem("needs maxOwned, which says when a copy is a duplicate")
	}
	goods = duplicate.goods(given)
	for _, gift := range goods.Items {
		r.later = append(r.later, func(c *Catalog) {
			if item := c.Items[gift.TemplateID]; item != nil && item.MaxOwned > 0 {
				duplicate.problem("names %q, which has maxOwned itself: a duplicate's goods must always arrive", gift.TemplateID)
			}
		})
	}
	return most.amount(0), goods
}

func (v value) use() *Use {
	if v.absent() {
		if v.node != nil && v.node.Value == "" {
			v.problem("has no value: write {} for an item that can be used, or leave the key out")
		}
		return nil
	}
	r := v.record("cooldownSeconds", "loot", "gives")
	return &Use{
		CooldownSeconds: r.optional("cooldownSeconds").whole(0, maxSeconds, 0),
		Loot:            r.optional("loot").lootID(),
		Gives:           r.added("gives").goods(given),
	}
}

func (v value) equipment() *Equipment {
	if v.absent() {
		return nil
	}
	r := v.record("slot", "durability", "repair", "upgrades", "affixes", "minLevel", "bindOnEquip")
	slot, upgrades := r.required("slot"), r.optional("upgrades")
	return &Equipment{
		Slot:        slot.refer(slot.id(), "equipmentSlots", hasSlot),
		Durability:  r.optional("durability").amount(defaultDurability),
		Repair:      r.optional("repair").optionalGoods(taken),
		Upgrades:    upgrades.refer(upgrades.id(), "upgrades", hasUpgrades),
		Affixes:     r.optional("affixes").affixes(),
		MinLevel:    r.optional("minLevel").integer(0, math.MaxInt32, 0),
		BindOnEquip: r.optional("bindOnEquip").flag(),
	}
}

func (v value) affixes() (ranges []AffixRange) {
	for _, element := range v.atMost(intake.MaxAffixes, v.list()) {
		r := element.record("stat", "min", "max")
		stat := r.required("stat").id()
		least, hasMin := r.required("min").number(-commands.MaxAmount, commands.MaxAmount)
		most, hasMax := r.required("max").number(-commands.MaxAmount, commands.MaxAmount)
		if hasMin && hasMax && least > most {
			element.problem("has min %v above max %v", least, most)
		}
		if stat != "" && slices.ContainsFunc(ranges, func(a AffixRange) bool { return a.Stat == stat }) {
			element.problem("repeats the stat %q", stat)
		}
		ranges = append(ranges, AffixRange{Stat: stat, Min: least, Max: most})
	}
	return ranges
}

func (v value) upgradeSteps() []UpgradeStep {
	steps := []UpgradeStep{}
	for _, element := range v.filledList() {
		r := element.record("cost", "chance", "onFailure")
		step := UpgradeStep{Cost: r.optional("cost").goods(taken), OnFailure: oneOf(r.optional("onFailure"), Keep, Downgrade, Destroy)}
		step.Chance, _ = r.required("chance").number(0, 1)
		steps = append(steps, step)
	}
	return steps
}
