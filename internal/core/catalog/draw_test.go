package catalog_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
)

type prize struct {
	table string
	index int
}

// player draws as the rules do, and counts what comes.
type player struct {
	catalog  *catalog.Catalog
	random   *rand.Rand
	counters map[string]int64
	won      map[prize]float64
}

func (p *player) draw(id string) {
	table := p.catalog.Loot[id]
	misses := make([]int64, len(table.Counters()))
	for k, counter := range table.Counters() {
		misses[k] = p.counters[counter]
	}
	wins := table.Draw(p.random, misses)
	for k, counter := range table.Counters() {
		p.counters[counter] = misses[k]
	}
	for _, win := range wins {
		if p.won[prize{id, win.Entry}]++; win.Loot != "" {
			for range p.catalog.Loot[win.Loot].Rolls {
				p.draw(win.Loot)
			}
		}
	}
}

func TestDrawsAgreeWithEveryPrintedRate(t *testing.T) {
	gacha := parse(t, gachaText(t))
	crowded := parse(t, `loot:
  t:
    entries: [{weight: 9}, {weight: 1, pity: {at: 12, softFrom: 4, step: 0.2}}, {weight: 3, pity: 4}, {weight: 2, pity: 3, loot: u}, {weight: 5}]
    drops: [{chance: 0.3, loot: u}]
  u: {rolls: 2, entries: [{weight: 1, pity: 2}, {weight: 4, pity: 2}]}`)
	for _, c := range []struct {
		catalog *catalog.Catalog
		table   string
		draws   float64
	}{{gacha, "spring", 1e6}, {gacha, "summer", 2e5}, {gacha, "scorpion", 1e6}, {crowded, "t", 2e5}} {
		p := player{c.catalog, rand.New(rand.NewPCG(1, 2)), map[string]int64{}, map[prize]float64{}}
		for range int(c.draws) {
			p.draw(c.table)
		}
		odds, err := c.catalog.Odds(c.table)
		require.NoError(t, err)
		require.Len(t, odds, len(p.won))
		for _, o := range odds {
			exact, _ := o.WithPity.Exact.Float64()
			assert.InEpsilon(t, exact, o.WithPity.Float, 1e-12)
			expected := exact * c.draws
			assert.InDelta(t, expected, p.won[prize{o.Table, o.Index}], 4*math.Sqrt(expected), "%s[%d]", o.Table, o.Index)
		}
	}
}

func TestTheOddsOfTheSpringBanner(t *testing.T) {
	odds, err := parse(t, gachaText(t)).Odds("spring")
	require.NoError(t, err)
	// The wait for five stars, summed directly.
	wait, waiting := new(big.Rat), big.NewRat(1, 1)
	for draw := int64(1); draw <= 90; draw++ {
		wait.Add(wait, waiting)
		waiting.Mul(waiting, big.NewRat(994-60*max(draw-73, 0), 1000))
	}
	assert.Equal(t, wait.Inv(wait).String(), odds[0].WithPity.Exact.String())
	assert.Equal(t, "0.01605", odds[0].WithPity.Exact.FloatString(5))
	assert.Equal(t, "aria 0.01070", odds[3].Gives.Items[0].TemplateID+" "+odds[3].WithPity.Exact.FloatString(5))
	total := new(big.Rat).Add(odds[0].WithPity.Exact, odds[1].WithPity.Exact)
	assert.Equal(t, "1", total.Add(total, odds[2].WithPity.Exact).RatString())
}

func TestOneDrawFollowsTheCounters(t *testing.T) {
	const draws = 40_000
	spring, random := parse(t, gachaText(t)).Loot["spring"], rand.New(rand.NewPCG(3, 4))
	require.Equal(t, []string{"five_star", "four_star"}, spring.Counters())
	for _, c := range []struct {
		five, four int64
		want       [3]float64
		byPity     [3]bool
	}{
		{72, 8, [3]float64{0.006, 0.051, 0.943}, [3]bool{}},
		{73, 0, [3]float64{0.066, 0.051, 0.883}, [3]bool{true}},
		{74, 9, [3]float64{0.126, 0.874, 0}, [3]bool{true, true}},
		{0, 30, [3]float64{0.006, 0.994, 0}, [3]bool{false, true}},
		{88, 0, [3]float64{0.966, 0.034, 0}, [3]bool{true}},
		{89, 9, [3]float64{1, 0, 0}, [3]bool{true}},
		{1<<53 - 1, 0, [3]float64{1, 0, 0}, [3]bool{true}},
	} {
		var won [3]float64
		for range draws {
			misses := []int64{c.five, c.four}
			win := spring.Draw(random, misses)[0]
			won[win.Entry]++
			want := [][2]int64{{0, c.four + 1}, {c.five + 1, 0}, {c.five + 1, c.four + 1}}[win.Entry]
			if [2]int64(misses) != want || win.ByPity != c.byPity[win.Entry] {
				require.Failf(t, "wrong draw", "%+v gave %+v and counters %v", c, win, misses)
			}
		}
		for i, p := range c.want {
			assert.InDelta(t, p*draws, won[i], 4*math.Sqrt(draws*p*(1-p)), "%+v", c)
		}
	}
}

func TestUnnamedCountersTakeTheTablesID(t *testing.T) {
	c := parse(t, "loot: {t: {entries: [{weight: 1, pity: {at: 3, counter: c}}, {weight: 1, pity: 4}, {weight: 1, pity: 5}]}}")
	assert.Equal(t, []string{"c", "t", "t#2"}, c.Loot["t"].Counters())
}

func TestARangeGivesEachAmountAndLeavesOutZero(t *testing.T) {
	table := parse(t, `currencies: {gold: {}}
items: {ore: {}}
loot: {t: {drops: [{chance: 1, gives: {currencies: {gold: {min: 0, max: 1}}, items: [{templateId: ore, quantity: {min: 2, max: 3}}]}}]}}`).Loot["t"]
	random, seen := rand.New(rand.NewPCG(5, 6)), map[string]int{}
	for range 4000 {
		gives := table.Draw(random, nil)[0].Gives
		seen[fmt.Sprint(gives.Currencies, gives.Items[0].Quantity)]++
	}
	assert.InDeltaMapValues(t, map[string]int{"map[] 2": 1000, "map[] 3": 1000, "map[gold:1] 2": 1000, "map[gold:1] 3": 1000}, seen, 110)
}
