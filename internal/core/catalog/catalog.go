// Package catalog reads and checks a studio's items, prices, recipes and loot.
package catalog

import (
	"sync"
	"time"

	"github.com/satchel/satchel/internal/core/format"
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

	// needs is no part of the hash, and is zero unless the file needs more than format 1.
	needs format.Format
	// openings remembers each table's Opening.
	openings sync.Map
}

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
}

// Use is what spending an item does.
type Use struct {
	CooldownSeconds int64
	Loot            string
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

// Offer is something that the shop sells.
type Offer struct {
	Price, Gives commands.Goods
	// LimitPerPlayer is 0 for no limit.
	LimitPerPlayer int64
	// The offer is open from From and closed from Until. Zero leaves that end open.
	From, Until time.Time
}

func (o *Offer) limited() bool { return o.LimitPerPlayer > 0 }

// Recipe turns some goods into others.
type Recipe struct{ Takes, Gives commands.Goods }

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

// LootTable draws Rolls entries by weight each time that it is opened.
type LootTable struct {
	Rolls   int
	Entries []LootEntry
}

// LootEntry gives goods, opens another table or, with neither, drops nothing.
type LootEntry struct {
	Weight int64
	Gives  commands.Goods
	Loot   string
	// Pity, if not 0, makes the entry certain on a player's Pity-th draw in a row from this table
	// without it. A table has at most one such entry.
	Pity int64
}

// Market holds the fee, which is taken from the proceeds and rounded up.
type Market struct{ FeeBasisPoints int64 }

// Guilds holds the size of a vault.
type Guilds struct{ VaultSlots int }
