package catalog_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
)

func TestOdds(t *testing.T) {
	c := parse(t, `loot:
  # The wait for the first entry is one draw a quarter of the time and otherwise two: 7/4 draws.
  pity: {rolls: 9, entries: [{weight: 1, pity: 2}, {weight: 1}, {weight: 2}]}
  always: {entries: [{weight: 1, pity: 1}, {weight: 99}]}
  alone: {entries: [{weight: 5, pity: 3}]}
  diamond: {entries: [{weight: 1, loot: inner}, {weight: 2, loot: middle}, {weight: 1}]}
  middle: {rolls: 3, entries: [{weight: 1, loot: inner, pity: 2}, {weight: 1}]}
  inner: {entries: [{weight: 1, pity: 3}, {weight: 1}]}
`)
	for table, want := range map[string][]string{
		"pity":   {"pity[0] 1/4 4/7", "pity[1] 1/4 1/7", "pity[2] 1/2 2/7"},
		"always": {"always[0] 1/100 1", "always[1] 99/100 0"},
		"alone":  {"alone[0] 1 1"},
		"diamond": {
			"diamond[0] 1/4 1/4", "diamond[1] 1/2 1/2", "diamond[2] 1/4 1/4",
			"middle[0] 3/4 1", "middle[1] 3/4 1/2",
			"inner[0] 1/2 5/7", "inner[1] 1/2 15/28",
		},
	} {
		drops, err := c.Odds(table)
		require.NoError(t, err)
		var got []string
		for _, d := range drops {
			got = append(got, fmt.Sprintf("%s[%d] %s %s", d.Table, d.Index, d.Base.Exact.RatString(), d.WithPity.Exact.RatString()))
			exact, _ := d.WithPity.Exact.Float64()
			assert.InDelta(t, exact, d.WithPity.Float, 1e-12)
		}
		assert.Equal(t, want, got)
	}
	_, err := c.Odds("gone")
	assert.EqualError(t, err, `the catalog has no loot table "gone"`)
}

func TestOddsKeepEveryRateWhenTheFractionsAreTooLong(t *testing.T) {
	const entry = "{weight: 1, pity: 10000, loot: t%[2]d}, {weight: 9007199254740000}"
	c := parse(t, "loot:\n  t15: {entries: [{weight: 1}]}\n"+series(15, "  t%d: {entries: ["+entry+"]}\n"))
	drops, err := catalog.OddsWithin(c, "t0", 10_000_000)
	require.NoError(t, err)
	last := drops[len(drops)-1]
	assert.Nil(t, last.WithPity.Exact)
	assert.InEpsilon(t, 1e-60, last.WithPity.Float, 1e-9)
	assert.NotNil(t, drops[0].Base.Exact)
}

func TestOddsThatCannotBeWorkedOutSaySo(t *testing.T) {
	const text = `loot:
  both: {entries: [{weight: 1, loot: inner, pity: {at: 3, counter: inner}}, {weight: 1}]}
  inner: {entries: [{weight: 1, pity: 5}, {weight: 1}]}
  vast: {entries: [{weight: 1, pity: 10000}, {weight: 1, pity: 10000}, {weight: 9}]}`
	_, err := parse(t, text).Odds("both")
	require.ErrorContains(t, err, `share the counter "inner"`)
	_, err = parse(t, text).Odds("vast")
	require.ErrorContains(t, err, "too many combinations")
	assert.Contains(t, warnings(t, text), "there may be a loop that it did not find")
}

func TestRoundedOddsSkipOnlyTheFractions(t *testing.T) {
	c := parse(t, "loot: {t: {entries: [{weight: 6, pity: {at: 90, softFrom: 74, step: 0.06}}, {weight: 994}]}}")
	exact, err := c.Odds("t")
	require.NoError(t, err)
	rounded, err := c.RoundedOdds("t")
	require.NoError(t, err)
	require.Len(t, rounded, 2)
	for i, rate := range rounded {
		want, _ := exact[i].WithPity.Exact.Float64()
		assert.InEpsilon(t, want, rate.WithPity.Float, 1e-12)
		assert.Nil(t, rate.WithPity.Exact)
	}
}
