package catalog_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
)

var shorthand = regexp.MustCompile(`<(\d+) (\w+)>`)

// expand writes out <5 ore> as goods. Ids that start with g are currencies.
func expand(text string) string {
	return shorthand.ReplaceAllStringFunc(text, func(goods string) string {
		if strings.Contains(goods, " g") {
			return shorthand.ReplaceAllString(goods, "{currencies: {$2: $1}}")
		}
		return shorthand.ReplaceAllString(goods, "{items: [{templateId: $2, quantity: $1}]}")
	})
}

func warnings(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "catalog.yaml")
	require.NoError(t, os.WriteFile(path, []byte(expand(text)), 0o600))
	_, _, found, err := catalog.Check(path, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	require.NoError(t, err)
	return (&catalog.Error{Problems: found}).Error()
}

func TestAStarterDiscountLoadsAndNeedsFormatTwo(t *testing.T) {
	const text = `currencies: {gold: {}}
items: {potion: {sell: <10 gold>}}
offers: {welcome: {price: %s, gives: <5 potion>, limitPerPlayer: 1}}`
	for price, want := range map[string]format.Format{"<1 gold>": format.Two, "<50 gold>": format.One, "{}": format.One} {
		assert.Equal(t, want, parse(t, expand(fmt.Sprintf(text, price))).Format(), price)
		assert.Empty(t, warnings(t, fmt.Sprintf(text, price)))
	}
}

func TestUnlimitedProfit(t *testing.T) {
	const (
		box = "items: {box: {use: {loot: box%s}}}\noffers: {box: {price: <%d gold>, gives: <1 box>%s}}\nloot: {box: {entries: [%s]}}"
		pay = "{weight: 1, gives: <100 gold>}"
		// With pity this pays 70 gold four times in seven, and 17.5 on average without.
		pity  = "{weight: 1, gives: <70 gold>, pity: 2}, {weight: 3}"
		swap  = "offers:\n  a: {price: <1 gem>, gives: <9007199254740991 gold>%s}\n  b: {price: <%d gold>, gives: <1 gem>%s}"
		forge = `items: {ore: {}, coal: {}, bar: {sell: <%d gold>}}
offers: {ore: {price: <3 gold>, gives: <2 ore>}, coal: {price: <1 gem>, gives: <1 coal>}, gem: {price: <4 gold>, gives: <1 gem>}}
recipes: {bar: {takes: {items: [{templateId: ore, quantity: 4}, {templateId: coal, quantity: 1}]}, gives: <1 bar>}}`
	)
	for text, want := range map[string]string{
		fmt.Sprintf(box, "", 10, "", pay):                                                          "line 3: offers.box makes unlimited profit: 1 × offers.box (line 3) + 1 × items.box.use (line 2) + 1 × loot.box (line 4) gains 90 gold on average",
		fmt.Sprintf(box, "", 100, "", pay):                                                         "",
		fmt.Sprintf(box, "", 10, ", limitPerPlayer: 9", pay):                                       "",
		fmt.Sprintf(box, ", cooldownSeconds: 60", 10, "", pay):                                     "",
		fmt.Sprintf(box, "", 10, ", until: 2029-01-01", pay):                                       "",
		fmt.Sprintf(box, "", 39, "", pity):                                                         "gains 1 gold",
		fmt.Sprintf(box, "", 40, "", pity):                                                         "",
		fmt.Sprintf(box, "", 1, "", "{weight: 1, gives: <2 box>}"):                                 "1 × items.box.use (line 2) + 1 × loot.box (line 4) gains 1 of item box",
		fmt.Sprintf(swap, "", 1<<53-1, ""):                                                         "",
		fmt.Sprintf(swap, "", 1<<53-2, ""):                                                         "offers.a (line 3) + 1 × offers.b (line 4)",
		fmt.Sprintf(swap, ", until: 2031-01-01", 1, ", from: 2031-01-01"):                          "",
		fmt.Sprintf(swap, ", until: 2031-01-02", 1, ", from: 2031-01-01"):                          "unlimited profit",
		fmt.Sprintf(forge, 10):                                                                     "",
		fmt.Sprintf(forge, 11):                                                                     "2 × offers.ore (line 3) + 1 × recipes.bar (line 4) + 1 × items.bar.sell (line 2) gains 1 gold",
		"items: {map: {}}\noffers: {map: {price: {}, gives: <1 map>}}":                             "",
		"items: {map: {sell: <1 gold>}}\nrecipes: {map: {takes: {}, gives: <1 map>}}":              "gains 1 gold",
		"recipes:\n  a: {takes: <1 gold>, gives: <2 gold>}\n  b: {takes: <1 gem>, gives: <3 gem>}": "gains 1 gold on average\nline 4: recipes.b",
	} {
		if got := warnings(t, "currencies: {gold: {}, gem: {}}\n"+text); want == "" {
			assert.Empty(t, got, text)
		} else {
			assert.Contains(t, got, want, text)
		}
	}
}

// pricedEconomy gives each item a worth, and no action gains any, except a planted recipe. Each
// recipe takes items at most reach places before the one that it makes.
func pricedEconomy(seed uint64, items, reach int, planted bool) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text [3]strings.Builder
	worth := make([]int, items)
	for i := range worth {
		worth[i] = 2 + random.IntN(100)
		if a, b := i-1-random.IntN(reach), i-1-random.IntN(reach); a >= 0 && b >= 0 {
			made := 1 + random.IntN(3)
			worth[i] = max(2, (worth[a]+worth[b])/made)
			fmt.Fprintf(&text[2], "  r%d: {takes: {items: [{templateId: i%d, quantity: 1}, {templateId: i%d, quantity: 1}]}, gives: <%d i%[1]d>}\n",
				i, a, b, (worth[a]+worth[b])/worth[i])
		}
		fmt.Fprintf(&text[0], "  i%d: {sell: <%d gold>}\n", i, worth[i]-random.IntN(2))
		fmt.Fprintf(&text[1], "  o%d: {price: <%d gold>, gives: <1 i%[1]d>}\n", i, worth[i])
	}
	if a, b := random.IntN(items), random.IntN(items); planted {
		fmt.Fprintf(&text[2], "  planted: {takes: <1 i%d>, gives: <%d i%d>}\n", a, worth[a]/(worth[b]-1)+1, b)
	}
	return fmt.Sprintf("currencies: {gold: {}}\nitems:\n%soffers:\n%srecipes:\n%s", &text[0], &text[1], &text[2])
}

func TestOnlyAPlantedLoopIsFound(t *testing.T) {
	for seed := range uint64(30) {
		assert.Empty(t, warnings(t, pricedEconomy(seed, 40, 8, false)), seed)
		assert.Contains(t, warnings(t, pricedEconomy(seed, 40, 8, true)), "recipes.planted", seed)
	}
}

// BenchmarkCheck takes a catalog near the largest that loads.
func BenchmarkCheck(b *testing.B) {
	for _, reach := range []int{10, 10_000} {
		text := pricedEconomy(1, 25_000, reach, false)
		b.Run(fmt.Sprint("reach=", reach), func(b *testing.B) {
			for b.Loop() {
				assert.Empty(b, warnings(b, text))
			}
		})
	}
}

func TestProfitThroughTheKeysOfFormatTwo(t *testing.T) {
	const (
		pull   = "offers: {pull: {price: <%d gold>, loot: t%s}}\nloot: {t: {%s}}"
		ranged = "drops: [{chance: 0.5, gives: {currencies: {gold: {min: 10, max: 30}}}}]"
		// The wait is 1 + 3/4 + 3/16 draws, so this pays 16 on average.
		soft = "entries: [{weight: 1, gives: <31 gold>, pity: {at: 3, softFrom: 2, step: 0.5}}, {weight: 3}]"
	)
	for text, gains := range map[string]bool{
		fmt.Sprintf(pull, 9, "", ranged):                                                               true,
		fmt.Sprintf(pull, 10, "", ranged):                                                              false,
		fmt.Sprintf(pull, 15, "", soft):                                                                true,
		fmt.Sprintf(pull, 16, "", soft):                                                                false,
		fmt.Sprintf(pull, 1, ", limit: {count: 1, per: day}", ranged):                                  false,
		fmt.Sprintf(pull, 1, ", requires: {level: 9}", ranged):                                         true,
		fmt.Sprintf(pull, 1, "", "until: 2029-01-01, "+ranged):                                         false,
		"offers: {a: {price: <1 group>, gives: <2 gem>}}":                                              true,
		"offers: {a: {price: <2 group>, gives: <2 gem>}}":                                              false,
		"recipes: {a: {takes: <1 gold>, gives: <2 gold>, limit: {count: 1, per: day}}}":                false,
		"items: {a: {use: {gives: <2 gold>}}}\noffers: {a: {price: <1 gold>, gives: <1 a>}}":           true,
		"items: {a: {maxOwned: 1, duplicate: <2 gold>}}\noffers: {a: {price: <1 gold>, gives: <1 a>}}": true,
		"items: {a: {maxOwned: 1, duplicate: <1 gold>}}\noffers: {a: {price: <1 gold>, gives: <1 a>}}": false,
	} {
		got := warnings(t, "currencies: {gold: {}, gem: {}, group: {spendFrom: [gold, gem]}}\n"+text)
		assert.Equal(t, gains, strings.Contains(got, "makes unlimited profit"), "%s\n%s", text, got)
	}
}
