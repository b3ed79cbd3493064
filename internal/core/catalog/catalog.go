// Package catalog reads and checks a studio's items, prices, recipes and loot.
package catalog

import (
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/satchel/satchel/pkg/commands"
)

// Catalog is checked and has its defaults filled in: every id in it resolves and loot has no
// cycle. It is never changed after loading.
type Catalog struct {
	// Hash identifies the content, however the file was laid out.
	Hash           string
	Bag            Bag
	EquipmentSlots []string
	Currencies     map[string]*Currency
	Items          map[string]*Item
	Offers         map[string]*Offer
	Recipes        map[string]*Recipe
	Upgrades       map[string][]UpgradeStep
	Loot           map[string]*LootTable
	Market         Market
	Guilds         Guilds
	// Pools are the names with spendFrom. They are not in Currencies, since nobody holds them.
	Pools  map[string]*Pool
	Trades Trades
	Reset  Reset

	// needs is no part of the hash, and is zero unless the file needs more than format 1.
	needs need
	// openings remembers each table's Opening.
	openings sync.Map
	// limitsEquipment is set if some equipment has maxOwned.
	limitsEquipment bool
	retired         retired
}

// LimitsEquipment reports whether any equipment has maxOwned.
func (c *Catalog) LimitsEquipment() bool { return c.limitsEquipment }

// Bag gives a new player's bag size and the most that player.update may set.
type Bag struct{ Slots, MaxSlots int }

// Name maps a language tag to a text. A name written as plain text has the tag "".
type Name map[string]string

// Currency is a balance in a wallet.
type Currency struct {
	Name Name
	Cap  int64
	// Bound currencies never pass to another player.
	Bound bool
	// DiscardOverflow drops what is owed past the cap, in place of mailing it.
	DiscardOverflow bool
	// Regen is nil unless the balance refills with time.
	Regen *Regen
}

// Regen adds Amount every EverySeconds while a balance is under UpTo, which is at most the cap.
type Regen struct{ Amount, EverySeconds, UpTo int64 }

// Pool is a name that a cost or a requirement may use for several currencies.
type Pool struct {
	Name Name
	// SpendFrom lists real currencies, in the order in which a cost takes them.
	SpendFrom []string
}

// Item is a template.
type Item struct {
	Name     Name
	Tags     []string
	MaxStack int64
	// Bound items never pass to another player.
	Bound bool
	// Sell, Use and Equipment are nil if the item cannot be sold, used or worn.
	Sell      *commands.Goods
	Use       *Use
	Equipment *Equipment
	// MaxOwned is 0 for no limit. Each copy past it arrives as Duplicate, which may be empty and
	// holds no item with a MaxOwned of its own.
	MaxOwned  int64
	Duplicate commands.Goods
	// ExpiresAfterSeconds, if not 0, makes each instance a rental. Only equipment has it.
	ExpiresAfterSeconds int64
	// Properties is the game's own data: a JSON object, or nil.
	Properties jsontext.Value
}

// Use is what spending an item does.
type Use struct {
	CooldownSeconds int64
	Loot            string
	Gives           commands.Goods
}

// Equipment makes a template's items instances.
type Equipment struct {
	Slot       string
	Durability int64
	// Repair is the cost of restoring full durability, or nil if that cannot be done.
	Repair      *commands.Goods
	Upgrades    string
	Affixes     []AffixRange
	MinLevel    int
	BindOnEquip bool
}

// AffixRange is rolled once, when an instance is made: to a whole number if both ends are whole.
type AffixRange struct {
	Stat     string
	Min, Max float64
}

// Window is open from From and closed from Until. Zero leaves that end open.
type Window struct{ From, Until time.Time }

// Terms say who may buy an offer or craft a recipe, and how often. Each is nil if there is none.
type Terms struct {
	Requires *Requirement
	Limit    *Limit
}

// Requirement is checked and not spent. Its goods may name pools and equipment.
type Requirement struct {
	Level int
	Goods commands.Goods
}

// Limit allows Count in each period. [Reset.End] says when a period ends.
type Limit struct {
	Count int64
	Per   Period
}

// Offer is something that the shop sells.
type Offer struct {
	Price, Gives commands.Goods
	// LimitPerPlayer is for life, and is 0 for no limit. It applies as well as Limit.
	LimitPerPlayer int64
	// Window lies within that of the Loot table.
	Window
	Terms
	// Loot, if set, is opened once for each purchase.
	Loot string
}

func (o *Offer) limited() bool { return o.LimitPerPlayer > 0 || o.Limit != nil }

// Recipe turns some goods into others. Unlike other costs, Takes may name equipment.
type Recipe struct {
	Takes, Gives commands.Goods
	Terms
}

// UpgradeStep is one try at the next level. A failed try still costs.
type UpgradeStep struct {
	Cost      commands.Goods
	Chance    float64
	OnFailure Failure
}

// Failure is what a failed upgrade does to the instance.
type Failure string

// Keep is the default.
const (
	Keep      Failure = "keep"
	Downgrade Failure = "downgrade"
	Destroy   Failure = "destroy"
)

// LootTable makes Rolls draws each time that it is opened: see [LootTable.Draw].
type LootTable struct {
	Rolls   int
	Entries []LootEntry
	Drops   []Drop
	// Window lies within that of every table that this one may open, so no roll can meet a closed one.
	Window

	scale scale
}

// Prize is goods, another table to open, both (in a drop only) or nothing.
type Prize struct {
	// Gives has the top of each range.
	Gives commands.Goods
	Loot  string
	// Least is nil unless some amount is a range. It is Gives with the bottom of each.
	Least *commands.Goods
}

// LootEntry is one of the prizes that a draw chooses among.
type LootEntry struct {
	Weight int64
	Prize
	// Pity, if not 0, makes the entry certain on a player's Pity-th draw in a row without it.
	Pity int64
	// From the SoftFrom-th such draw on, each adds Step to the entry's chance.
	SoftFrom int64
	Step     Chance
	// Counter is as written. [LootTable.Counters] fills in the defaults.
	Counter string
}

// Drop is a prize that each draw rolls for on its own.
type Drop struct {
	Chance Chance
	Prize
}

// Chance is an exact probability, in billionths.
type Chance int64

// Certain is a chance of 1.
const Certain Chance = 1_000_000_000

// Market holds the rules of listings. Each fee is rounded up.
type Market struct {
	// FeeBasisPoints is taken from the proceeds.
	FeeBasisPoints int64
	// ListingFeeBasisPoints is of the asking price, and is never returned.
	ListingFeeBasisPoints int64
	// MinBidStepBasisPoints is of the leading bid.
	MinBidStepBasisPoints int64
	// A bid within ExtendSeconds of the deadline moves it to that long after the bid.
	ExtendSeconds int64
	// Prices bounds the price of one unit, by template and then by currency.
	Prices map[string]map[string]Band
}

// Band includes both its ends.
type Band struct{ Min, Max int64 }

// Trades holds the fee on currency that passes by trade, which is rounded up.
type Trades struct{ FeeBasisPoints int64 }

// Guilds holds the size of a vault.
type Guilds struct{ VaultSlots int }
