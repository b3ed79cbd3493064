package gateway

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/text/language"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/pkg/commands"
)

// NameIn returns a name in the first of the languages that it has. Failing that, it takes the plain
// text, then English, then any language, then id.
func NameIn(name catalog.Name, languages []string, id string) string {
	for _, tag := range slices.Concat(languages, []string{"", "en"}, slices.Sorted(maps.Keys(name))) {
		if text := name[tag]; text != "" {
			return text
		}
	}
	return id
}

// languagesOf returns every language that some name is written in.
func languagesOf(c *catalog.Catalog) []string {
	written := catalog.Name{}
	for _, currency := range c.Currencies {
		maps.Copy(written, currency.Name)
	}
	for _, pool := range c.Pools {
		maps.Copy(written, pool.Name)
	}
	for _, item := range c.Items {
		maps.Copy(written, item.Name)
	}
	delete(written, "")
	return slices.Sorted(maps.Keys(written))
}

// understood returns those of the written languages that suit the reader, best first.
func understood(written []string, wanted []language.Tag) (suited []string) {
	for _, want := range wanted {
		for _, level := range []language.Confidence{language.Exact, language.High} {
			for _, tag := range written {
				if language.Comprehends(want, language.Make(tag)) == level {
					suited = append(suited, tag)
				}
			}
		}
	}
	return suited
}

type catalogNames struct {
	Hash           string         `json:"hash"`
	BagSlots       int            `json:"bagSlots" doc:"The size of a new player's bag."`
	EquipmentSlots []string       `json:"equipmentSlots"`
	Languages      []string       `json:"languages" doc:"Every language that some name is written in."`
	Currencies     []currencyName `json:"currencies"`
	Items          []itemName     `json:"items"`
	Pools          []poolName     `json:"pools,omitempty" doc:"Names that a cost may use, and that nobody holds."`

	Reset   catalogReset    `json:"reset"`
	Offers  []catalogOffer  `json:"offers,omitempty"`
	Recipes []catalogRecipe `json:"recipes,omitempty"`
	Loot    []catalogLoot   `json:"loot,omitempty"`
	Market  catalogMarket   `json:"market"`
	Trades  catalogTrades   `json:"trades"`
}

type currencyName struct {
	ID       string        `json:"id"`
	Name     string        `json:"name"`
	Cap      int64         `json:"cap"`
	Bound    bool          `json:"bound,omitzero"`
	Overflow string        `json:"overflow" enum:"mail,discard"`
	Regen    *catalogRegen `json:"regen,omitempty"`
}

type poolName struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	SpendFrom []string `json:"spendFrom"`
}

type itemName struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Tags     []string `json:"tags,omitempty"`
	MaxStack int64    `json:"maxStack"`
	// Slot and Durability are set on equipment only.
	Slot       string `json:"slot,omitempty"`
	Durability int64  `json:"durability,omitzero"`

	Bound               bool            `json:"bound,omitzero"`
	Use                 *catalogUse     `json:"use,omitempty"`
	MaxOwned            int64           `json:"maxOwned,omitzero"`
	Duplicate           commands.Goods  `json:"duplicate,omitzero"`
	ExpiresAfterSeconds int64           `json:"expiresAfterSeconds,omitzero"`
	Properties          json.RawMessage `json:"properties,omitempty" doc:"The game's own data."`
}

type catalogInput struct {
	Language string `query:"language" maxLength:"200" doc:"A language tag, or several as in Accept-Language."`
}

func (g *gateway) addCatalogRoute() {
	get(g, "/v1/catalog", "getCatalog", "The catalog, with names in a chosen language", g.readCatalog)
}

func (g *gateway) readCatalog(ctx context.Context, in *catalogInput) (catalogNames, error) {
	wanted, _, err := language.ParseAcceptLanguage(in.Language)
	if err != nil {
		return catalogNames{}, huma.Error422UnprocessableEntity("language must be a tag such as en or ko-KR.")
	}
	inUse, err := g.catalogs.current(ctx)
	if err != nil {
		return catalogNames{}, err
	}
	latest := inUse.Catalog
	if latest.Hash == "" {
		return catalogNames{}, huma.Error404NotFound("No processor has stored a catalog yet.")
	}
	names := catalogEconomyOf(latest)
	names.markDisabled(rules.NewSwitches(&inUse.Controls, latest))
	suited := understood(names.Languages, wanted)
	names.Currencies = inOrder(latest.Currencies, func(id string, c *catalog.Currency) currencyName {
		named := currencyName{id, NameIn(c.Name, suited, id), c.Cap, c.Bound, "mail", (*catalogRegen)(c.Regen)}
		if c.DiscardOverflow {
			named.Overflow = "discard"
		}
		return named
	})
	names.Pools = inOrder(latest.Pools, func(id string, pool *catalog.Pool) poolName {
		return poolName{id, NameIn(pool.Name, suited, id), pool.SpendFrom}
	})
	names.Items = inOrder(latest.Items, func(id string, item *catalog.Item) itemName {
		named := itemName{
			ID: id, Name: NameIn(item.Name, suited, id), Tags: item.Tags, MaxStack: item.MaxStack, Bound: item.Bound,
			Use: (*catalogUse)(item.Use), MaxOwned: item.MaxOwned, Duplicate: item.Duplicate,
			ExpiresAfterSeconds: item.ExpiresAfterSeconds, Properties: json.RawMessage(item.Properties),
		}
		if item.Equipment != nil {
			named.Slot, named.Durability = item.Equipment.Slot, item.Equipment.Durability
		}
		return named
	})
	return names, nil
}
