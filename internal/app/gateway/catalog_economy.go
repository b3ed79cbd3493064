package gateway

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/pkg/commands"
)

// These are the parts of /v1/catalog that have no names. Their keys follow the catalog file's.

type catalogReset struct {
	At   string `json:"at"`
	Zone string `json:"zone"`
}

type catalogRegen struct {
	Amount       int64 `json:"amount"`
	EverySeconds int64 `json:"everySeconds"`
	UpTo         int64 `json:"upTo"`
}

type catalogUse struct {
	CooldownSeconds int64          `json:"cooldownSeconds,omitzero"`
	Loot            string         `json:"loot,omitempty"`
	Gives           commands.Goods `json:"gives,omitzero"`
}

type catalogRequirement struct {
	Level      int              `json:"level,omitzero"`
	Currencies map[string]int64 `json:"currencies,omitempty"`
	Items      []commands.Item  `json:"items,omitempty"`
}

type catalogLimit struct {
	Count int64          `json:"count"`
	Per   catalog.Period `json:"per" enum:"day,week,month"`
}

type catalogOffer struct {
	ID             string              `json:"id"`
	Price          commands.Goods      `json:"price"`
	Gives          commands.Goods      `json:"gives"`
	Loot           string              `json:"loot,omitempty"`
	Requires       *catalogRequirement `json:"requires,omitempty"`
	Limit          *catalogLimit       `json:"limit,omitempty"`
	LimitPerPlayer int64               `json:"limitPerPlayer,omitzero"`
	From           time.Time           `json:"from,omitzero"`
	Until          time.Time           `json:"until,omitzero"`
	Disabled       bool                `json:"disabled,omitzero" doc:"Staff have switched it off, or its loot, or all purchases."`
}

type catalogRecipe struct {
	ID       string              `json:"id"`
	Takes    commands.Goods      `json:"takes"`
	Gives    commands.Goods      `json:"gives"`
	Requires *catalogRequirement `json:"requires,omitempty"`
	Limit    *catalogLimit       `json:"limit,omitempty"`
}

type catalogLoot struct {
	ID       string         `json:"id"`
	Rolls    int            `json:"rolls"`
	Entries  []catalogPrize `json:"entries,omitempty"`
	Drops    []catalogPrize `json:"drops,omitempty"`
	From     time.Time      `json:"from,omitzero"`
	Until    time.Time      `json:"until,omitzero"`
	Disabled bool           `json:"disabled,omitzero" doc:"Staff have switched it off, or a table that it may open."`
}

type catalogPrize struct {
	Weight int64           `json:"weight,omitzero"`
	Chance float64         `json:"chance,omitzero"`
	Gives  commands.Goods  `json:"gives,omitzero" doc:"With the top of each range."`
	Least  *commands.Goods `json:"least,omitempty" doc:"The bottom of each range, if there is one."`
	Loot   string          `json:"loot,omitempty"`
	Pity   *catalogPity    `json:"pity,omitempty"`
}

type catalogPity struct {
	At       int64   `json:"at"`
	SoftFrom int64   `json:"softFrom,omitzero"`
	Step     float64 `json:"step,omitzero"`
	Counter  string  `json:"counter"`
}

type catalogMarket struct {
	FeeBasisPoints        int64                             `json:"feeBasisPoints"`
	ListingFeeBasisPoints int64                             `json:"listingFeeBasisPoints"`
	MinBidStepBasisPoints int64                             `json:"minBidStepBasisPoints"`
	ExtendSeconds         int64                             `json:"extendSeconds"`
	Prices                map[string]map[string]catalogBand `json:"prices,omitempty"`
}

type catalogBand struct {
	Min int64 `json:"min"`
	Max int64 `json:"max"`
}

type catalogTrades struct {
	FeeBasisPoints int64 `json:"feeBasisPoints"`
}

// inOrder describes each definition, in the order of their ids.
func inOrder[Definition, Served any](byID map[string]Definition, describe func(string, Definition) Served) (list []Served) {
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		list = append(list, describe(id, byID[id]))
	}
	return list
}

// catalogEconomyOf fills in the parts that are the same in every language.
func catalogEconomyOf(c *catalog.Catalog) catalogNames {
	return catalogNames{
		Hash: c.Hash, BagSlots: c.Bag.Slots, EquipmentSlots: c.EquipmentSlots, Languages: languagesOf(c),
		Reset: catalogReset{fmt.Sprintf("%02d:%02d", c.Reset.Minute/60, c.Reset.Minute%60), cmp.Or(c.Reset.Zone, "UTC")},
		Offers: inOrder(c.Offers, func(id string, o *catalog.Offer) catalogOffer {
			return catalogOffer{id, o.Price, o.Gives, o.Loot, catalogRequirementOf(o.Requires), (*catalogLimit)(o.Limit), o.LimitPerPlayer, o.From, o.Until, false}
		}),
		Recipes: inOrder(c.Recipes, func(id string, r *catalog.Recipe) catalogRecipe {
			return catalogRecipe{id, r.Takes, r.Gives, catalogRequirementOf(r.Requires), (*catalogLimit)(r.Limit)}
		}),
		Loot:   inOrder(c.Loot, catalogLootOf),
		Market: catalogMarketOf(c.Market),
		Trades: catalogTrades(c.Trades),
	}
}

func (n *catalogNames) markDisabled(switches rules.Switches) {
	for i, offer := range n.Offers {
		n.Offers[i].Disabled = switches.CheckOffer(offer.ID) != nil
	}
	for i, table := range n.Loot {
		n.Loot[i].Disabled = switches.CheckLoot(table.ID) != nil
	}
}

func catalogRequirementOf(r *catalog.Requirement) *catalogRequirement {
	if r == nil {
		return nil
	}
	return &catalogRequirement{r.Level, r.Goods.Currencies, r.Goods.Items}
}

func catalogLootOf(id string, table *catalog.LootTable) catalogLoot {
	share := func(chance catalog.Chance) float64 { return float64(chance) / float64(catalog.Certain) }
	loot, counters := catalogLoot{ID: id, Rolls: table.Rolls, From: table.From, Until: table.Until}, table.Counters()
	for _, e := range table.Entries {
		prize := catalogPrize{Weight: e.Weight, Gives: e.Gives, Least: e.Least, Loot: e.Loot}
		if e.Pity != 0 {
			prize.Pity, counters = &catalogPity{e.Pity, e.SoftFrom, share(e.Step), counters[0]}, counters[1:]
		}
		loot.Entries = append(loot.Entries, prize)
	}
	for _, d := range table.Drops {
		loot.Drops = append(loot.Drops, catalogPrize{Chance: share(d.Chance), Gives: d.Gives, Least: d.Least, Loot: d.Loot})
	}
	return loot
}

func catalogMarketOf(m catalog.Market) catalogMarket {
	prices := map[string]map[string]catalogBand{}
	for template, bands := range m.Prices {
		prices[template] = map[string]catalogBand{}
		for currency, band := range bands {
			prices[template][currency] = catalogBand(band)
		}
	}
	return catalogMarket{m.FeeBasisPoints, m.ListingFeeBasisPoints, m.MinBidStepBasisPoints, m.ExtendSeconds, prices}
}
