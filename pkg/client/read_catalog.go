package client

import (
	"context"
	"encoding/json"
	"time"

	"github.com/satchel/satchel/pkg/commands"
)

// Catalog reads the catalog that a processor last put to use. language is empty, a tag such as "ko",
// or several as in Accept-Language.
func (g *Gateway) Catalog(ctx context.Context, language string) (Catalog, error) {
	return get[Catalog](ctx, g, "catalog", parameters{"language": language})
}

// Catalog follows the keys of the catalog file. Its lists are in the order of their ids.
type Catalog struct {
	Hash           string            `json:"hash"`
	BagSlots       int               `json:"bagSlots"`
	EquipmentSlots []string          `json:"equipmentSlots"`
	Languages      []string          `json:"languages"`
	Currencies     []CatalogCurrency `json:"currencies"`
	Items          []CatalogItem     `json:"items"`
	// Pools are names that a cost may use, and that nobody holds.
	Pools []struct {
		ID        string   `json:"id"`
		Name      string   `json:"name"`
		SpendFrom []string `json:"spendFrom"`
	} `json:"pools,omitempty"`
	Reset struct {
		At   string `json:"at"`
		Zone string `json:"zone"`
	} `json:"reset"`
	Offers  []CatalogOffer  `json:"offers,omitempty"`
	Recipes []CatalogRecipe `json:"recipes,omitempty"`
	Loot    []CatalogLoot   `json:"loot,omitempty"`
	Market  CatalogMarket   `json:"market"`
	Trades  struct {
		FeeBasisPoints int64 `json:"feeBasisPoints"`
	} `json:"trades"`
}

// CatalogCurrency defines a currency.
type CatalogCurrency struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Cap   int64  `json:"cap"`
	Bound bool   `json:"bound,omitzero"`
	// Overflow is "mail" or "discard".
	Overflow string `json:"overflow"`
	Regen    *struct {
		Amount       int64 `json:"amount"`
		EverySeconds int64 `json:"everySeconds"`
		UpTo         int64 `json:"upTo"`
	} `json:"regen,omitempty"`
}

// CatalogItem defines a template.
type CatalogItem struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Tags     []string `json:"tags,omitempty"`
	MaxStack int64    `json:"maxStack"`
	// Slot and Durability are set on equipment only.
	Slot       string `json:"slot,omitempty"`
	Durability int64  `json:"durability,omitzero"`
	Bound      bool   `json:"bound,omitzero"`
	Use        *struct {
		CooldownSeconds int64          `json:"cooldownSeconds,omitzero"`
		Loot            string         `json:"loot,omitempty"`
		Gives           commands.Goods `json:"gives,omitzero"`
	} `json:"use,omitempty"`
	MaxOwned            int64          `json:"maxOwned,omitzero"`
	Duplicate           commands.Goods `json:"duplicate,omitzero"`
	ExpiresAfterSeconds int64          `json:"expiresAfterSeconds,omitzero"`
	// Properties is the game's own data.
	Properties json.RawMessage `json:"properties,omitempty"`
}

// Requirement is checked and not spent.
type Requirement struct {
	Level      int              `json:"level,omitzero"`
	Currencies map[string]int64 `json:"currencies,omitempty"`
	Items      []commands.Item  `json:"items,omitempty"`
}

// Limit allows Count in each "day", "week" or "month".
type Limit struct {
	Count int64  `json:"count"`
	Per   string `json:"per"`
}

// CatalogOffer defines an offer.
type CatalogOffer struct {
	ID             string         `json:"id"`
	Price          commands.Goods `json:"price"`
	Gives          commands.Goods `json:"gives"`
	Loot           string         `json:"loot,omitempty"`
	Requires       *Requirement   `json:"requires,omitempty"`
	Limit          *Limit         `json:"limit,omitempty"`
	LimitPerPlayer int64          `json:"limitPerPlayer,omitzero"`
	From           time.Time      `json:"from,omitzero"`
	Until          time.Time      `json:"until,omitzero"`
	// Disabled is set while staff have switched it off, or its loot, or all purchases.
	Disabled bool `json:"disabled,omitzero"`
}

// CatalogRecipe defines a recipe.
type CatalogRecipe struct {
	ID       string         `json:"id"`
	Takes    commands.Goods `json:"takes"`
	Gives    commands.Goods `json:"gives"`
	Requires *Requirement   `json:"requires,omitempty"`
	Limit    *Limit         `json:"limit,omitempty"`
}

// CatalogLoot defines a loot table.
type CatalogLoot struct {
	ID      string         `json:"id"`
	Rolls   int            `json:"rolls"`
	Entries []CatalogPrize `json:"entries,omitempty"`
	Drops   []CatalogPrize `json:"drops,omitempty"`
	From    time.Time      `json:"from,omitzero"`
	Until   time.Time      `json:"until,omitzero"`
	// Disabled is set while staff have switched it off, or a table that it may open.
	Disabled bool `json:"disabled,omitzero"`
}

// CatalogPrize is an entry, which has a Weight, or a drop, which has a Chance.
type CatalogPrize struct {
	Weight int64   `json:"weight,omitzero"`
	Chance float64 `json:"chance,omitzero"`
	// Gives has the top of each range, and Least the bottom if there is one.
	Gives commands.Goods  `json:"gives,omitzero"`
	Least *commands.Goods `json:"least,omitempty"`
	Loot  string          `json:"loot,omitempty"`
	Pity  *struct {
		At       int64   `json:"at"`
		SoftFrom int64   `json:"softFrom,omitzero"`
		Step     float64 `json:"step,omitzero"`
		Counter  string  `json:"counter"`
	} `json:"pity,omitempty"`
}

// CatalogMarket holds the market's fees and bounds.
type CatalogMarket struct {
	FeeBasisPoints        int64 `json:"feeBasisPoints"`
	ListingFeeBasisPoints int64 `json:"listingFeeBasisPoints"`
	MinBidStepBasisPoints int64 `json:"minBidStepBasisPoints"`
	ExtendSeconds         int64 `json:"extendSeconds"`
	// Prices bounds the price of one unit, by template and then currency.
	Prices map[string]map[string]struct {
		Min int64 `json:"min"`
		Max int64 `json:"max"`
	} `json:"prices,omitempty"`
}
