package gateway

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/views/query"
)

type archive struct {
	texts map[string][]byte
	reads int
}

func (a *archive) Catalog(_ context.Context, hash string) ([]byte, error) {
	a.reads++
	return a.texts[hash], nil
}

func TestOddsAreThoseOfTheCatalogDrawnUnder(t *testing.T) {
	saved := &archive{texts: map[string][]byte{
		"before": []byte("loot: {box: {entries: [{weight: 1}, {weight: 3}]}}"),
		"after":  []byte("loot: {box: {entries: [{weight: 1}, {weight: 1}]}}"),
	}}
	cache := oddsCache{store: saved}
	report := func(hash string) drawReport {
		odds, err := cache.of(t.Context(), hash, "box")
		require.NoError(t, err)
		return compareDraws(query.Tally{Draws: 2, Prizes: []query.PrizeTally{{Table: "box", Entry: 1, Wins: 2}}}, odds)
	}
	won := query.PrizeTally{Table: "box", Entry: 1, Wins: 2}
	for range 2 {
		require.Equal(t, []prizeCount{
			{query.PrizeTally{Table: "box"}, 0, &prizeOdds{Base: 0.25, WithPity: 0.25}}, {won, 1, &prizeOdds{Base: 0.75, WithPity: 0.75}},
		}, report("before").Prizes)
		require.InDelta(t, 0.5, report("after").Prizes[1].Odds.Base, 1e-12)
	}
	require.Equal(t, 2, saved.reads, "each is worked out once")

	lost := report("lost")
	require.Equal(t, []prizeCount{{won, 1, nil}}, lost.Prizes)
	require.Contains(t, lost.NoOdds, "does not hold")
	saved.texts["lost"] = saved.texts["after"]
	require.Empty(t, report("lost").NoOdds)
}
