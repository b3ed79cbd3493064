package catalog_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/unicode"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/pkg/commands"
)

func builtIn(t testing.TB) (*catalog.Catalog, string) {
	t.Helper()
	c, text, err := catalog.Read("")
	require.NoError(t, err)
	return c, string(text)
}

func parse(t *testing.T, text string) *catalog.Catalog {
	t.Helper()
	c, err := catalog.Parse([]byte(text))
	require.NoError(t, err)
	return c
}

func assertSame[T any](t *testing.T, want, got T) {
	t.Helper()
	assert.Empty(t, cmp.Diff(want, got, cmpopts.IgnoreUnexported(catalog.Catalog{}, catalog.LootTable{}, catalog.Reset{})))
}

func gold(amount int64) commands.Goods {
	return commands.Goods{Currencies: map[string]int64{"gold": amount}}
}

func TestBuiltInCatalogIsTheRootFile(t *testing.T) {
	root, err := os.ReadFile("../../../catalog.yaml")
	require.NoError(t, err)
	_, text := builtIn(t)
	require.Equal(t, string(root), text, "copy catalog.yaml to internal/core/catalog/default.yaml")
}

func TestEverySectionIsRead(t *testing.T) {
	items := func(id string, quantity int64) []commands.Item {
		return []commands.Item{{TemplateID: id, Quantity: quantity}}
	}
	c, _ := builtIn(t)
	assertSame(t, &catalog.Catalog{
		Hash:           c.Hash,
		Bag:            catalog.Bag{Slots: 200, MaxSlots: 100_000},
		EquipmentSlots: []string{"weapon", "helmet"},
		Currencies:     map[string]*catalog.Currency{"gold": {Cap: 1e12}, "gem": {Cap: 100_000, Bound: true}},
		Items: map[string]*catalog.Item{
			"1001": {
				Name: catalog.Name{"en": "Healing potion", "ko": "치유 물약"},
				Tags: []string{"consumable"}, MaxStack: 99, Sell: new(gold(10)), Use: &catalog.Use{},
			},
			"1002": {Name: catalog.Name{"": "Iron ore"}, Tags: []string{"material"}, MaxStack: 99, Sell: new(gold(2))},
			"1003": {Name: catalog.Name{"": "Town scroll"}, MaxStack: 20, Use: &catalog.Use{CooldownSeconds: 60}},
			"2001": {Name: catalog.Name{"": "Adventurer's chest"}, MaxStack: 10, Use: &catalog.Use{Loot: "chest"}},
			"3001": {Name: catalog.Name{"": "Iron sword"}, MaxStack: 1, Sell: new(gold(15)), Equipment: &catalog.Equipment{
				Slot: "weapon", Durability: 100, Repair: new(gold(20)), Upgrades: "sword",
				Affixes: []catalog.AffixRange{{Stat: "attack", Min: 10, Max: 20}, {Stat: "criticalRate", Min: 0.01, Max: 0.05}},
			}},
			"3002": {Name: catalog.Name{"": "Knight's helm"}, MaxStack: 1, Equipment: &catalog.Equipment{
				Slot: "helmet", Durability: 80, MinLevel: 10, BindOnEquip: true,
			}},
		},
		Offers: map[string]*catalog.Offer{
			"potion": {Price: gold(30), Gives: commands.Goods{Items: items("1001", 1)}},
			"starter": {
				Price:          commands.Goods{Currencies: map[string]int64{"gem": 100}},
				Gives:          commands.Goods{Items: append(items("3001", 1), items("2001", 3)...)},
				LimitPerPlayer: 1,
				Window:         catalog.Window{From: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), Until: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)},
			},
		},
		Recipes: map[string]*catalog.Recipe{"sword": {
			Takes: commands.Goods{Currencies: gold(50).Currencies, Items: items("1002", 10)},
			Gives: commands.Goods{Items: items("3001", 1)},
		}},
		Upgrades: map[string][]catalog.UpgradeStep{"sword": {
			{Cost: commands.Goods{Items: items("1002", 8)}, Chance: 1, OnFailure: catalog.Keep},
			{Cost: gold(100), Chance: 0.5, OnFailure: catalog.Keep},
			{Cost: gold(500), Chance: 0.2, OnFailure: catalog.Destroy},
		}},
		Loot: map[string]*catalog.LootTable{
			"chest": {Rolls: 2, Entries: []catalog.LootEntry{
				{Weight: 70, Prize: catalog.Prize{Gives: gold(25)}},
				{Weight: 28, Prize: catalog.Prize{Gives: commands.Goods{Items: items("1002", 5)}}},
				{Weight: 2, Prize: catalog.Prize{Loot: "rare"}, Pity: 40},
			}},
			"rare": {Rolls: 1, Entries: []catalog.LootEntry{{Weight: 1, Prize: catalog.Prize{Gives: commands.Goods{Items: items("3002", 1)}}}}},
		},
		Market: catalog.Market{FeeBasisPoints: 500},
		Guilds: catalog.Guilds{VaultSlots: 500},
	}, c)
}

func TestDefaults(t *testing.T) {
	assert.Equal(t, parse(t, `
bag: {slots: 200, maxSlots: 100000}
equipmentSlots: [hand]
currencies: {gold: {cap: 9007199254740991, bound: false}}
items: {ore: {maxStack: 1}, axe: {equipment: {slot: hand, durability: 100, minLevel: 0}}}
market: {feeBasisPoints: 0}
guilds: {vaultSlots: 500}
`), parse(t, `
equipmentSlots: [hand]
currencies:
  gold:
items: {ore: {use: null}, axe: {equipment: {slot: hand}}}
offers:
`))
	assert.Equal(t, catalog.Bag{Slots: 50, MaxSlots: 50}, parse(t, `bag: {maxSlots: 50}`).Bag)
}

func TestFilesAsPeopleSaveThemGiveTheSameCatalog(t *testing.T) {
	want, clean := builtIn(t)
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		return text
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"CRLF":             replace("\n", "\r\n"),
		"BOM":              "\ufeff" + clean,
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
		"blank lines":      replace("\n", "  \n\n"),
		"document markers": "---\n" + clean + "---\n",
		"quoted numbers":   regexp.MustCompile(`([ {])([\d.]+)([,}\n]|: )`).ReplaceAllString(clean, `$1"$2"$3`),
		"other numerals":   replace("1000000000000", "1_000_000_000_000", "100000}", "1e5}", "99", "99.0", "0.5", ".50"),
		"other booleans":   replace("bound: true", "bound: Yes", "Equip: true", `Equip: "TRUE"`),
		"other times":      replace("2020-01-01T00:00:00Z", "2020-01-01 09:00:00+09:00", "2100-01-01T00:00:00Z", "2100-01-01"),
		"a short offset":   replace("00:00:00Z", "09:00:00+0900"),
		"another order":    replace("slots: 200, maxSlots: 100000", "maxSlots: 100000, slots: 200"),
		"anchors": replace(
			"  1001:\n", "  &potion 1001: &stack\n", "templateId: 1001", "templateId: *potion",
			"[material], maxStack: 99,", "[material], use: null, <<: [*stack],"),
	} {
		require.NotEqual(t, clean, text, name)
		path := filepath.Join(t.TempDir(), "catalog.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		got, utf8Text, err := catalog.Read(path)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
		assert.Contains(t, string(utf8Text), "치유 물약", name)
	}

	legacy, err := korean.EUCKR.NewEncoder().String(clean)
	require.NoError(t, err)
	_, err = catalog.Parse([]byte(legacy))
	assert.EqualError(t, err, "line 11: the text is not UTF-8: save the file as UTF-8")
}

func TestIDsAreTheirTextAsWritten(t *testing.T) {
	c := parse(t, `items: {007: {}, 7: {}, 0x10: {}, 1.10: {}, no: {}, a.b: {}, $x: {}, 검: {}}
recipes: {r: {takes: {}, gives: {items: [{templateId: 007, quantity: 1}]}}}`)
	for _, id := range []string{"007", "7", "0x10", "1.10", "no", "a.b", "$x", "검"} {
		assert.Contains(t, c.Items, id)
	}
	assert.Equal(t, "007", c.Recipes["r"].Gives.Items[0].TemplateID)
}

func TestTheHashFollowsTheContent(t *testing.T) {
	c, clean := builtIn(t)
	assert.Equal(t, "a73e878f98212421", c.Hash, "events name catalogs by hash, so a release must not change it")
	seen := map[string]bool{c.Hash: true}
	for _, edit := range [][2]string{
		{"gold: 30", "gold: 31"}, {"    use: {}\n", ""}, {"치유", "회복"}, {"0.05", "0.050001"}, {"2100-", "2101-"},
		{"repair: {currencies: {gold: 20}}", "repair: {}"}, {"repair: {currencies: {gold: 20}}", ""},
	} {
		hash := parse(t, strings.Replace(clean, edit[0], edit[1], 1)).Hash
		assert.NotContains(t, seen, hash, edit)
		seen[hash] = true
	}
}

func FuzzParse(f *testing.F) {
	_, text := builtIn(f)
	f.Add([]byte(text))
	f.Add([]byte("items: {a: &a {name: {en: x}, tags: [~]}, b: {<<: [*a, 1]}}\nloot: {a: {entries: [{loot: a}]}}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		c, err := catalog.Parse(text)
		if err != nil {
			var faulty *catalog.Error
			require.ErrorAs(t, err, &faulty)
			require.NotContains(t, err.Error(), "\x1b")
			return
		}
		for id := range c.Loot {
			_, err := c.Odds(id)
			require.NoError(t, err)
		}
	})
}
