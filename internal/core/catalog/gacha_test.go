package catalog_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/pkg/commands"
)

func gachaText(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../../examples/gacha.catalog.yaml")
	require.NoError(t, err)
	return string(text)
}

func TestEveryKeyOfTheGachaCatalogIsRead(t *testing.T) {
	items := func(id string, quantity int64) commands.Goods {
		return commands.Goods{Items: []commands.Item{{TemplateID: id, Quantity: quantity}}}
	}
	c := parse(t, gachaText(t))
	assert.Empty(t, warnings(t, gachaText(t)))
	assertSame(t, catalog.Reset{Minute: 240, Zone: "Asia/Tokyo"}, c.Reset)
	assert.Equal(t, map[string]*catalog.Pool{"gem": {SpendFrom: []string{"gem_free", "gem_paid"}}}, c.Pools)
	assert.NotContains(t, c.Currencies, "gem")
	assert.Equal(t, &catalog.Currency{
		Bound: true, Cap: 999, DiscardOverflow: true, Regen: &catalog.Regen{Amount: 1, EverySeconds: 300, UpTo: 120},
	}, c.Currencies["energy"])
	assert.Equal(t, &catalog.Item{
		MaxStack: 1, Bound: true, MaxOwned: 1, Duplicate: items("shard", 5), Properties: []byte(`{"rarity":4}`),
	}, c.Items["cleo"])
	assert.EqualValues(t, 604800, c.Items["rental"].ExpiresAfterSeconds)
	assert.Equal(t, map[string]int64{"energy": 60}, c.Items["tonic"].Use.Gives.Currencies)

	opens := catalog.Window{From: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
	assert.Equal(t, &catalog.Offer{
		Price: commands.Goods{Currencies: map[string]int64{"gem_paid": 50}}, Loot: "spring", Window: opens,
		Terms: catalog.Terms{Limit: &catalog.Limit{Count: 1, Per: catalog.Day}},
	}, c.Offers["paid_pull"])
	assert.Equal(t, &catalog.Requirement{
		Level: 5, Goods: commands.Goods{Currencies: map[string]int64{"pass_xp": 3000}, Items: items("pass", 1).Items},
	}, c.Offers["pass_tier_30"].Requires)
	assert.Equal(t, &catalog.Recipe{
		Takes: commands.Goods{Currencies: gold(10).Currencies, Items: items("sword", 2).Items}, Gives: items("greatsword", 1),
		Terms: catalog.Terms{Requires: &catalog.Requirement{Goods: items("hammer", 1)}},
	}, c.Recipes["fuse"])

	assertSame(t, &catalog.LootTable{Rolls: 1, Window: opens, Entries: []catalog.LootEntry{
		{Weight: 6, Prize: catalog.Prize{Loot: "five"}, Pity: 90, SoftFrom: 74, Step: 60_000_000, Counter: "five_star"},
		{Weight: 51, Prize: catalog.Prize{Gives: items("cleo", 1)}, Pity: 10, Counter: "four_star"},
		{Weight: 943, Prize: catalog.Prize{Gives: items("ore", 1)}},
	}}, c.Loot["spring"])
	assert.Equal(t, []catalog.Drop{
		{Chance: 550_000_000, Prize: catalog.Prize{Gives: items("ore", 3), Least: new(items("ore", 1))}},
		{Chance: 100_000, Prize: catalog.Prize{Gives: items("card", 1), Loot: "five"}},
	}, c.Loot["scorpion"].Drops)
	assert.Equal(t, catalog.Market{
		FeeBasisPoints: 500, ListingFeeBasisPoints: 100, MinBidStepBasisPoints: 500, ExtendSeconds: 60,
		Prices: map[string]map[string]catalog.Band{"ore": {"gold": {Min: 1, Max: 1000}}},
	}, c.Market)
	assert.EqualValues(t, 500, c.Trades.FeeBasisPoints)
}

func TestEachNewKeyNeedsFormatTwoAndChangesTheHash(t *testing.T) {
	old, clean := builtIn(t)
	require.Equal(t, format.One, old.Format())
	seen := map[string]bool{old.Hash: true}
	edited := func(at, added string) *catalog.Catalog {
		require.Contains(t, clean, at)
		c := parse(t, strings.Replace(clean, at, strings.ReplaceAll(expand(added), "@", at), 1))
		assert.Equal(t, format.Two, c.Format(), added)
		return c
	}
	for _, edit := range [][2]string{
		{"guilds:", "reset: {at: 4:00}\n@"}, {"guilds:", "reset: {zone: Europe/Paris}\n@"}, {"guilds:", "trades: {feeBasisPoints: 1}\n@"},
		{"currencies:\n", "@  any: {spendFrom: [gold, gem]}\n"}, {"currencies:\n", "@  any: {spendFrom: [gem, gold]}\n"},
		{"bound: true", "@, overflow: discard"}, {"bound: true", "@, regen: {amount: 1, everySeconds: 1, upTo: 1}"},
		{"maxStack: 20", "@, maxOwned: 1, duplicate: {}"}, {"maxStack: 20", "@, maxOwned: 1, duplicate: <1 gold>"},
		{"maxStack: 20", "@, properties: {a: 1}"}, {"cooldownSeconds: 60", "@, gives: <1 gold>"},
		{"name: Iron sword", "@\n    expiresAfterSeconds: 5"},
		{"limitPerPlayer: 1", "@\n    limit: {count: 1, per: week}"}, {"limitPerPlayer: 1", "@\n    requires: {level: 2}"},
		{"limitPerPlayer: 1", "@\n    loot: chest"}, {"    takes:", "    limit: {count: 1, per: month}\n@"},
		{"    takes:", "    requires: <1 3001>\n@"}, {"1002, quantity: 10", "3002, quantity: 1"},
		{"weight: 70", "@, pity: 5"}, {"pity: 40", "pity: {at: 40, counter: c}"}, {"pity: 40", "pity: {at: 40, softFrom: 9, step: 0.1}"},
		{"rolls: 2", "@\n    from: 2020-01-01"}, {"rolls: 2", "@\n    until: 2020-01-01"}, {"rolls: 2", "@\n    drops: [{chance: 1}]"},
		{"gold: 25", "gold: {min: 0, max: 25}"}, {"1002, quantity: 5", "1002, quantity: {min: 1, max: 5}"},
		{"feeBasisPoints: 500", "@, listingFeeBasisPoints: 1"}, {"feeBasisPoints: 500", "@, minBidStepBasisPoints: 1"},
		{"feeBasisPoints: 500", "@, extendSeconds: 1"}, {"feeBasisPoints: 500", "@, prices: {1001: {gold: {max: 5}}}"},
	} {
		hash := edited(edit[0], edit[1]).Hash
		assert.NotContains(t, seen, hash, edit)
		seen[hash] = true
	}
	// These mean what the old text means, but the first release cannot read them.
	for _, edit := range [][2]string{
		{"guilds:", "reset: {at: '00:00', zone: UTC}\n@"}, {"guilds:", "trades:\n@"}, {"bound: true", "@, overflow: mail"},
		{"pity: 40", "pity: {at: 40}"}, {"gold: 25", "gold: {min: 25, max: 25}"},
	} {
		assert.Equal(t, old.Hash, edited(edit[0], edit[1]).Hash, edit)
	}
}

func TestTheFirstReleasesHashesStay(t *testing.T) {
	for text, hash := range map[string]string{
		"bag: {}": "520a5ab83fedd802",
		"currencies: {gold: {}}\nitems: {purse: {maxStack: 99, use: {loot: purse}}}\noffers: {purse: {price: <10 gold>, gives: <1 purse>}}\n" +
			"loot: {purse: {entries: [{weight: 1, gives: <100 gold>}]}}": "dc9eca7cd91b46bb",
		"currencies: {gold: {}}\nitems: {gemstone: {maxStack: 9999}}\nloot:\n" +
			"  banner: {entries: [{weight: 99, gives: <1 gold>}, {weight: 1, loot: jackpot, pity: 5}]}\n" +
			"  jackpot: {rolls: 40, entries: [{weight: 1, loot: pouch}]}\n" +
			"  pouch: {rolls: 30, entries: [{weight: 1, gives: {items: [{templateId: gemstone, quantity: 1}]}}]}": "748de304cd7c286b",
	} {
		c := parse(t, expand(text))
		assert.Equal(t, hash, c.Hash, text)
		assert.Equal(t, format.One, c.Format())
	}
}

func TestEachMisuseOfANewKeyIsOneProblemOnItsLine(t *testing.T) {
	clean := gachaText(t)
	for _, c := range [][3]string{
		{`"04:00"`, `"24:00"`, "must be a time of day"},
		{"Asia/Tokyo", "Tokyo", "the name of a time zone"},
		{"Asia/Tokyo", "Local", "the name of a time zone"},
		{"Asia/Tokyo", "localtime", "the name of a time zone"},
		{"[gem_free, gem_paid]", "[]", "at least one entry"},
		{"[gem_free, gem_paid]", "gem_free", "must be a list"},
		{"[gem_free, gem_paid]", "[gem_free, gem_free]", "repeats"},
		{"[gem_free, gem_paid]", "[gems]", "not defined under currencies"},
		{"[gem_free, gem_paid]", "[gem]", "nobody holds"},
		{"[gem_free, gem_paid]", "[gold], cap: 5", "cannot go with spendFrom"},
		{"{gem_free: 300}", "{gem: 300}", "nobody holds"},
		{"overflow: discard", "overflow: drop", "must be mail or discard"},
		{"upTo: 120", "upTo: 1000", "more than cap, 999"},
		{"everySeconds: 300, ", "", "everySeconds is required"},
		{"hammer: {}", "hammer: {maxOwned: 1}", "needs duplicate"},
		{"hammer: {}", "hammer: {duplicate: {}}", "needs maxOwned"},
		{"shard, quantity: 50", "bram, quantity: 1", "has maxOwned itself"},
		{"hammer: {}", "hammer: {expiresAfterSeconds: 5}", "needs equipment"},
		{"{rarity: 4}", "[4]", "must be a mapping"},
		{"{rarity: 4}", "{a: 1, a: 2}", "given twice"},
		{"{rarity: 4}", "{a: " + strings.Repeat("x", 16<<10) + "}", "the most is 16384"},
		{"{rarity: 4}", "{a: " + strings.Repeat("[", 16) + strings.Repeat("]", 16) + "}", "more than 16 deep"},
		{"per: day} #", "per: daily} #", "must be day, week or month"},
		{"{count: 3, per: day}", "3", "must be a mapping"},
		{"count: 3, ", "", "count is required"},
		{", loot: summer", "", "gives is required"},
		{"loot: summer", "loot: winter", "not defined under loot"},
		{"{gem: 160}}, loot: spring", "{gem: 160}}, loot: spring, until: 2019-01-01", "can never be used"},
		{"level: 5", "minLevel: 5", "unknown key"},
		{"pass, quantity: 1", "pas, quantity: 1", "not defined under items"},
		{"sword, quantity: 2", "sword, quantity: 501", "500 instances"},
		{"ore, quantity: 10", "ore, quantity: {min: 1, max: 2}", "must be a whole number"},
		{"softFrom: 74", "softFrom: 90", "must be before at, 90"},
		{"softFrom: 74, ", "", "softFrom is required"},
		{"step: 0.06", "step: 6", "up to 1"},
		{"at: 10, ", "", "at is required"},
		{"counter: four_star", "counter: five_star", "shares the counter"},
		{"chance: 0.55", "chance: 0", "above 0"},
		{"chance: 0.55", "chance: 0.1234567891", "at most 9 decimals"},
		{"min: 1, max: 3", "min: 4, max: 3", "min 4 above max 3"},
		{"min: 1, max: 3", "min: 1", "max is required"},
		{"}]}, loot: five}", "}]}, loot: scorpion}", "makes a cycle"},
		{"  five: #", "  x: {entries: [" + strings.Repeat("{weight: 1, pity: 2}, ", 12) + "]}\n  five: #", "up to 8 entries with pity"},
		{"  five: #", "  x: {entries: [{weight: 9007199254740991, pity: {at: 9, softFrom: 2, step: 0.0001}}]}\n  five: #", "too large for so fine"},
		{"  five: #", "  x: {until: 2019-01-01, drops: [{chance: 1, loot: spring}]}\n  five: #", "can never be used"},
		{"{ore: {gold:", "{ores: {gold:", "not defined under items"},
		{"{ore: {gold:", "{ore: {gem:", "nobody holds"},
		{"min: 1, max: 1000", "min: 1001, max: 1000", "above max"},
	} {
		before, _, ok := strings.Cut(clean, c[0])
		require.True(t, ok, c[0])
		found := problems(t, strings.Replace(clean, c[0], c[1], 1))
		if assert.Len(t, found, 1, c[1]) {
			assert.Contains(t, found[0].Message, c[2])
			assert.Equal(t, 1+strings.Count(before, "\n"), found[0].Line, c[2])
		}
	}
}

func TestPropertiesKeepTheirTypes(t *testing.T) {
	c := parse(t, `items: {a: {properties: {z: [1, "1", .5, 1e3, 007, no, True, ~, 2030-01-01, .inf], id: 12345678901234567891, 7: {"<\"": 검}}}}`)
	assert.Equal(t, `{"7":{"<\"":"검"},"id":12345678901234567891,"z":[1,"1",0.5,1000,"007","no",true,null,"2030-01-01",".inf"]}`, //nolint:testifylint // The order is part of the hash.
		string(c.Items["a"].Properties))
}

func TestATableIsClosedWheneverOneThatItMayOpenIs(t *testing.T) {
	const text = `loot:
  a: {from: 2031-01-01, entries: [{weight: 1, loot: b}]}
  b: {until: 2033-01-01, drops: [{chance: 0.5, loot: c}]}
  c: {until: 2033-01-01, entries: [{weight: 1}]}`
	year := func(y int) time.Time { return time.Date(y, 1, 1, 0, 0, 0, 0, time.UTC) }
	assert.Equal(t, catalog.Window{From: year(2031), Until: year(2033)}, parse(t, text).Loot["a"].Window)
	assert.Regexp(t, `^line 2: loot.a.entries\[0\].loot closes all of "a" whenever "b" is closed[^\n]*$`, warnings(t, text))
}
