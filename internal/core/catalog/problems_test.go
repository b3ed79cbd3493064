package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
)

func problems(t *testing.T, text string) []catalog.Problem {
	t.Helper()
	_, err := catalog.Parse([]byte(text))
	var faulty *catalog.Error
	require.ErrorAs(t, err, &faulty, "%.200s", text)
	return faulty.Problems
}

// series joins a format's results for each number from 0 and the number after it.
func series(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestOneMistakeIsOneProblemOnItsLine(t *testing.T) {
	_, clean := builtIn(t)
	for _, c := range []struct {
		old, edited string
		line        int
		message     string
	}{
		{"guilds:", "guild:", 68, "guild is an unknown key: the keys here are bag, "},
		{"maxStack: 20", "maxstack: 20", 17, "items.1003.maxstack is an unknown key"},
		{"  1003:", `  "1001":`, 17, "items.1001 is given twice: first on line 10"},
		{"rolls: 2", "rolls: 2\n    rolls: 3", 59, "loot.chest.rolls is given twice"},
		{"  1003:", `  "a\e[2J":`, 17, "items.a\ufffd[2J has an id that contains a control character"},
		{"  1003:", "  [1003]:", 17, "items has a key that is not plain text"},
		{"slots: 200, maxSlots: 100000", "slots: 200, maxSlots: 100", 2, "bag.slots is 200, which is more than maxSlots"},
		{"maxSlots: 100000", "maxSlots: 100001", 2, "from 1 to 100000"},
		{"vaultSlots: 500", "vaultSlots: 1001", 68, "from 1 to 1000"},
		{"feeBasisPoints: 500", "feeBasisPoints: 5%", 67, `from 0 to 10000, not "5%"`},
		{"[weapon, helmet]", "[weapon, helmet, weapon]", 3, `equipmentSlots[2] repeats "weapon"`},
		{"[weapon, helmet]", "[weapon, helmet, " + series(63, "s%d%d, ") + "]", 3, "has 65 entries, and the most is 64"},
		{"currencies:\n", "currencies:\n" + series(199, "  c%d%d:\n"), 5, "has 201 entries, and the most is 200"},
		{"cap: 100000,", `cap: "100,000",`, 7, "must be a whole number"},
		{"bound: true", "bound: 1", 7, "must be true or false"},
		{"maxStack: 20", "maxStack: 020", 17, "with no leading zero"},
		{"name: Town scroll", `name: "Town\nscroll"`, 17, "control character"},
		{"ko: 치유 물약", "ko: ", 11, "items.1001.name.ko must be text, not nothing"},
		{"tags: [consumable]", "tags: consumable", 12, "must be a list"},
		{"use: {}", "use:", 15, "write {}"},
		{"use: {}", "use: true", 15, `must be a mapping, not "true"`},
		{"loot: chest", "loot: chests", 18, `items.2001.use.loot names "chests", which is not defined under loot`},
		{"name: Iron sword", "maxStack: 2", 20, "equipment does not stack"},
		{"name: Iron sword", "use: {}", 20, "cannot be on equipment"},
		{"slot: weapon", "slot: hand", 23, "not defined under equipmentSlots"},
		{"slot: helmet, ", "", 32, "items.3002.equipment.slot is required"},
		{"upgrades: sword", "upgrades: axe", 26, "not defined under upgrades"},
		{"min: 10, max: 20", "min: 20, max: 10", 28, "has min 20 above max 10"},
		{"max: 20", "max: .inf", 28, "must be a number"},
		{"criticalRate", "attack", 29, `repeats the stat "attack"`},
		{"is made\n", "is made\n" + series(31, "        - {stat: s%d, min: 0, max: %d}\n"), 27, "the most is 32"},
		{"{gem: 100}", "{gems: 100}", 39, "not defined under currencies"},
		{"{gold: 30}", "{gold: 0}", 36, "offers.potion.price.currencies.gold must be a whole number from 1"},
		{"{gold: 30}", "{gold: }", 36, "has no amount"},
		{"{gold: 30}", "{gold: 9}", 35, "offers.potion sells back at a profit: buying it and selling its goods gains 1 gold"},
		{"    price: {currencies: {gold: 30}}\n", "", 35, "offers.potion.price is required"},
		{"{items: [{templateId: 1001, quantity: 1}]}", "{}", 37, "must hold some currencies or items"},
		{"{items: [{templateId: 1001, quantity: 1}]}", "{instances: [i1]}", 37, "gives.instances is an unknown key"},
		{"1001, quantity: 1}", "1001, quantity: 1, attributes: {}}", 37, "attributes is an unknown key"},
		{"templateId: 1001", "templateId: 01001", 37, `names "01001", which is not defined under items`},
		{"limitPerPlayer: 1", "limitPerPlayer: 0", 41, "from 1"},
		{"2100-01-01T00:00:00Z", "2020-01-01", 43, "must be after from"},
		{"2100-01-01T00:00:00Z", "2100-01-01 09:00:00", 43, "with its zone"},
		{"1002, quantity: 8", "3002, quantity: 1", 52, `names the equipment "3002", which only a recipe can take`},
		{"chance: 0.5", "chance: 50", 53, "must be a number from 0 to 1"},
		{"chance: 0.5, ", "", 53, "upgrades.sword[1].chance is required"},
		{"onFailure: keep", "onFailure: break", 53, "keep, downgrade or destroy"},
		{"weight: 70", "weight: 0", 60, "loot.chest.entries[0].weight must be a whole number from 1"},
		{"weight: 70", "weight: -70", 60, "weight must be a whole number"},
		{"weight: 70", "weight: 0.7", 60, "weight must be a whole number"},
		{"weight: 70", "weight: 9007199254740991", 59, "weights that add up to more than"},
		{"weight: 70", "pity: {at: 5, counter: chest}, weight: 70", 62, `shares the counter "chest" with an earlier entry`},
		{"weight: 70", "loot: rare, weight: 70", 60, "has both gives and loot"},
		{"- {weight: 1, gives: {items: [{templateId: 3002, quantity: 1}]}}", "[]", 64, "at least one entry"},
		{"gives: {items: [{templateId: 3002, quantity: 1}]}", "loot: chest", 65, "makes a cycle: chest → rare → chest"},
		{"loot: rare", "loot: chest", 62, "makes a cycle: chest → chest"},
		{"    maxStack: 99\n", "\tmaxStack: 99\n", 13, "indent with spaces, not tabs"},
		{"maxStack: 99", "maxStack:\u00a099", 13, "no-break space"},
		{"maxStack: 99", "maxStack: *most", 13, "unknown anchor 'most'"},
		{"Town scroll", "Town\x1b[2J", 17, "control character"},
		{"cooldownSeconds: 60}}", "cooldownSeconds: 60}", 17, "did not find expected ',' or '}'"},
		{"# A small", "```yaml\n# A small", 1, "not valid YAML"},
		{"market:", "---\nmarket:", 67, "a second YAML document"},
	} {
		require.Contains(t, clean, c.old)
		found := problems(t, strings.Replace(clean, c.old, c.edited, 1))
		if assert.Len(t, found, 1, c.edited) {
			assert.Contains(t, found[0].Message, c.message)
			assert.Equal(t, c.line, found[0].Line, c.message)
		}
	}
}

func TestAllProblemsAreFoundInOneRun(t *testing.T) {
	_, clean := builtIn(t)
	broken := strings.NewReplacer(
		"loot: chest", "loot: gone", "maxStack: 20", "stack: 20", "{gold: 30}", "{gold: 1}",
		"weight: 70", "weight: 0", "loot: rare", "loot: chest").Replace(clean)
	var lines []int
	for _, problem := range problems(t, broken) {
		lines = append(lines, problem.Line)
	}
	assert.Equal(t, []int{17, 18, 35, 60, 62}, lines)
}

func TestFaultsOfAWholeFile(t *testing.T) {
	for text, message := range map[string]string{
		"":                           "the catalog is empty",
		"# nothing\n":                "the catalog is empty",
		"- 1":                        "the catalog must be a mapping, not a list",
		"bag: &a {<<: *a}":           "the alias *a is inside the value that it names",
		strings.Repeat("[", 1<<20):   "exceeded max depth",
		strings.Repeat("#", 8<<20+1): "the file is larger than 8 MiB",
		series(1005, "k%d: %d\n"):    "and 5 more problems",
		"a0: &a0 x\n" + series(60, "a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n"):                                      "expand to more than 1000000 values",
		"loot:\n  t16: {entries: [{weight: 1}]}\n" + series(16, "  t%d: {entries: [{weight: 1, loot: t%d}]}\n"): "more than 16 deep",
	} {
		found := problems(t, text)
		assert.Contains(t, found[len(found)-1].Message, message)
	}
}

func TestResaleProfit(t *testing.T) {
	const (
		none  = ""
		ore   = "items: [{templateId: ore, quantity: %d}]"
		stone = "items: [{templateId: stone, quantity: %d}]"
	)
	for _, c := range []struct{ price, gives, limit, gain string }{
		{"currencies: {gold: 20}", fmt.Sprintf(ore, 2), "", none},
		{"currencies: {gold: 19}", fmt.Sprintf(ore, 2), "", "1 gold"},
		{"currencies: {gold: 19}", fmt.Sprintf(ore, 2), "1", none},
		{"currencies: {gold: 19}", "currencies: {gold: 10}, " + fmt.Sprintf(ore, 1), "", "1 gold"},
		{"currencies: {gold: 10}", "currencies: {gem: 1}, " + fmt.Sprintf(ore, 1), "", "1 gem"},
		{"currencies: {gold: 1, gem: 1}", fmt.Sprintf(ore, 2), "", none},
		{"currencies: {gem: 1}", "currencies: {gold: 1000}", "", none},
		{"currencies: {gold: 1}", fmt.Sprintf(ore, 1<<53-1), "", "90071992547409909 gold"},
		{fmt.Sprintf(ore, 1), fmt.Sprintf(ore, 2), "", "10 gold"},
		{fmt.Sprintf(stone, 1), fmt.Sprintf(stone, 2), "", "1 of item stone"},
		{fmt.Sprintf(stone, 1), fmt.Sprintf(ore, 2), "", none},
		{"", fmt.Sprintf(ore, 1), "", "10 gold"},
		{"", fmt.Sprintf(ore, 1), "1", none},
		{"", fmt.Sprintf(stone, 1), "", none},
	} {
		text := fmt.Sprintf(`currencies: {gold: {}, gem: {}}
items: {ore: {sell: {currencies: {gold: 10}}}, stone: {}}
offers: {deal: {price: {%s}, gives: {%s}, limitPerPlayer: %s}}`, c.price, c.gives, c.limit)
		_, err := catalog.Parse([]byte(text))
		if c.gain == none {
			assert.NoError(t, err, text)
		} else {
			assert.ErrorContains(t, err, "line 3: offers.deal sells back at a profit: buying it and selling its goods gains "+c.gain, text)
		}
	}
}
