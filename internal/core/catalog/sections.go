package catalog

import (
	"math"
	"slices"

	"github.com/satchel/satchel/internal/core/format"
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
	maxTags            = 64
	maxCooldownSeconds = 100 * 365 * 24 * 60 * 60
	maxBasisPoints     = 10_000

	defaultBagSlots   = 200
	defaultVaultSlots = 500
	defaultDurability = 100
)

func (l *loader) catalog(root value) *Catalog {
	r := root.record("bag", "equipmentSlots", "currencies", "items", "offers", "recipes", "upgrades", "loot", "market", "guilds")
	l.nested, l.places = map[string][]value{}, map[place]value{}
	currencies := r.optional("currencies")
	c := &Catalog{
		Bag:            r.optional("bag").bag(),
		EquipmentSlots: r.optional("equipmentSlots").ids(maxEquipmentSlots),
		Currencies:     definitions(currencies, value.currency),
		Items:          definitions(r.optional("items"), value.item),
		Offers:         definitions(r.optional("offers"), value.offer),
		Recipes:        definitions(r.optional("recipes"), value.recipe),
		Upgrades:       definitions(r.optional("upgrades"), value.upgradeSteps),
		Loot:           definitions(r.optional("loot"), value.lootTable),
	}
	c.Market.FeeBasisPoints = r.optional("market").record("feeBasisPoints").optional("feeBasisPoints").whole(0, maxBasisPoints, 0)
	c.Guilds.VaultSlots = r.optional("guilds").record("vaultSlots").optional("vaultSlots").integer(1, maxVaultSlots, defaultVaultSlots)
	if len(c.Currencies) > maxCurrencies {
		currencies.problem("has %d entries, and the most is %d", len(c.Currencies), maxCurrencies)
	}
	for _, check := range l.later {
		check(c)
	}
	l.checkNesting()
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

func hasCurrency(c *Catalog, id string) bool { return c.Currencies[id] != nil }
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

func (v value) currency() *Currency {
	r := v.record("name", "cap", "bound")
	return &Currency{
		Name:  r.optional("name").name(),
		Cap:   r.optional("cap").amount(commands.MaxAmount),
		Bound: r.optional("bound").flag(),
	}
}

func (v value) item() *Item {
	r := v.record("name", "tags", "maxStack", "bound", "sell", "use", "equipment")
	item := &Item{
		Name:      r.optional("name").name(),
		Tags:      r.optional("tags").ids(maxTags),
		MaxStack:  r.optional("maxStack").amount(1),
		Bound:     r.optional("bound").flag(),
		Sell:      r.optional("sell").optionalGoods(given),
		Use:       r.optional("use").use(),
		Equipment: r.optional("equipment").equipment(),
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
	return item
}

func (v value) use() *Use {
	if v.absent() {
		if v.node != nil && v.node.Value == "" {
			v.problem("has no value: write {} for an item that can be used, or leave the key out")
		}
		return nil
	}
	r := v.record("cooldownSeconds", "loot")
	loot := r.optional("loot")
	return &Use{
		CooldownSeconds: r.optional("cooldownSeconds").whole(0, maxCooldownSeconds, 0),
		Loot:            loot.refer(loot.id(), "loot", hasLoot),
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

func (v value) offer() *Offer {
	r := v.record("price", "gives", "limitPerPlayer", "from", "until")
	before := v.found
	offer := &Offer{
		Price:          r.required("price").goods(taken),
		Gives:          r.required("gives").filledGoods(),
		LimitPerPlayer: r.optional("limitPerPlayer").amount(0),
	}
	// A price that could not be read would pass for a low one.
	if v.found == before {
		v.later = append(v.later, func(c *Catalog) {
			switch gain := c.resaleProfit(offer); {
			case gain == "":
			case !offer.limited():
				v.problem("sells back at a profit: buying it and selling its goods gains %s", gain)
			case !isEmpty(offer.Price):
				v.needs = format.Two // The first release refuses a discount, though not a gift.
			}
		})
	}
	offer.From, offer.Until = r.optional("from").time(), r.optional("until").time()
	if !offer.Until.IsZero() && !offer.Until.After(offer.From) {
		r.optional("until").problem("must be after from")
	}
	return offer
}

func (v value) recipe() *Recipe {
	r := v.record("takes", "gives")
	return &Recipe{Takes: r.required("takes").goods(taken), Gives: r.required("gives").filledGoods()}
}

func (v value) upgradeSteps() []UpgradeStep {
	steps := []UpgradeStep{}
	for _, element := range v.filledList() {
		r := element.record("cost", "chance", "onFailure")
		step := UpgradeStep{Cost: r.optional("cost").goods(taken), OnFailure: Keep}
		step.Chance, _ = r.required("chance").number(0, 1)
		if onFailure := r.optional("onFailure"); !onFailure.absent() {
			step.OnFailure = Failure(onFailure.node.Value)
			if !slices.Contains([]Failure{Keep, Downgrade, Destroy}, step.OnFailure) {
				onFailure.mustBe("keep, downgrade or destroy")
			}
		}
		steps = append(steps, step)
	}
	return steps
}
