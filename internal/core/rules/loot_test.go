package rules_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Each entry gives one of its own currency, so a wallet counts the drops.
const lootCatalog = `
currencies: {common: {}, uncommon: {}, rare: {}, epic: {}}
loot:
  box:
    entries:
      - {weight: 70, gives: {currencies: {common: 1}}}
      - {weight: 20, gives: {currencies: {uncommon: 1}}}
      - {weight: 6}
      - {weight: 4, loot: inner, pity: 20}
  inner:
    rolls: 2
    entries:
      - {weight: 9, gives: {currencies: {rare: 1}}}
      - {weight: 1, gives: {currencies: {epic: 1}}, pity: 8}
`

func TestRollsMatchThePublishedOdds(t *testing.T) {
	const requests, count = 250, 600
	g := newGame(t)
	g.useCatalog(lootCatalog)
	for range requests {
		g.must("p1", commands.LootRoll{LootID: "box", Count: count})
	}
	drops, err := g.catalog.Odds("box")
	require.NoError(t, err)
	wallet, checked := g.player("p1").Profile().Currencies, 0
	for _, drop := range drops {
		for currency := range drop.Gives.Currencies {
			rate := drop.WithPity.Float
			expected := rate * requests * count
			require.InDelta(t, expected, wallet[currency], 4*math.Sqrt(expected), currency)
			checked++
		}
	}
	require.Equal(t, 4, checked)
}

func TestPityIsNeverLate(t *testing.T) {
	g := newGame(t)
	g.useCatalog(lootCatalog)
	waits, longest := map[string]int{}, 0
	for i := range 1500 {
		playerID := crowdPlayers[i%2]
		changed := g.must(playerID, commands.LootRoll{LootID: "box", Count: 1}).Result().Changed.Currencies
		waits[playerID]++
		longest = max(longest, waits[playerID])
		if changed["rare"]+changed["epic"] > 0 {
			waits[playerID] = 0
		}
	}
	require.Equal(t, 20, longest)
}

func TestUpgradesSucceedAtTheirChance(t *testing.T) {
	g := newGame(t)
	g.patch("{cost: {items: [{templateId: 1002, quantity: 8}]}, chance: 1}", "{chance: 0.3}")
	upgraded := 0
	for range 5 {
		for _, id := range g.must("p1", commands.Grant(items("3001", 200))).Data.Created.Instances {
			if g.must("p1", commands.ItemUpgrade{InstanceID: id}).Data.Outcome == events.Upgraded {
				upgraded++
			}
			g.must("p1", commands.Consume{Instances: []string{id}})
		}
	}
	require.InDelta(t, 300, upgraded, 4*math.Sqrt(1000*0.3*0.7))
}

func TestAffixesCoverTheirRanges(t *testing.T) {
	attacks := map[float64]bool{}
	for _, sword := range newGame(t).must("p1", commands.Grant(items("3001", 200))).Result().Changed.Instances {
		attacks[sword.Affixes[0].Value] = true
		require.InDelta(t, 0.03, sword.Affixes[1].Value, 0.02)
	}
	require.Len(t, attacks, 11)
	require.True(t, attacks[10] && attacks[20])
}

func TestRollsDependOnSecretPlayerAndRequestAlone(t *testing.T) {
	const id = "7d1c0f6e-3b0a-4c55-9d0e-5a4f1e2b3c4d"
	g := newGame(t)
	var position int64
	roll := func(secret, playerID, requestID string) events.Instance {
		record, err := commands.Command{PlayerID: playerID, RequestID: requestID, Payload: commands.Grant(items("3001", 1))}.MarshalJSON()
		require.NoError(t, err)
		request, err := rules.Parse(record)
		require.NoError(t, err)
		w := state.NewWorld()
		w.AddPlayer(state.NewPlayer(playerID, 0))
		g.load(w, rules.Needs(w, request, g.catalog))
		position++
		decision, err := rules.Decide(w, request, rules.Setting{
			Format: format.Latest, Catalog: g.catalog, Secret: []byte(secret), Now: g.now.AddDate(0, 0, int(position)), Origin: state.Origin{Position: position},
		})
		require.NoError(t, err)
		return decision.Event.Result().Changed.Instances[0]
	}
	first := roll("s", "p1", id)
	require.Equal(t, first, roll("s", "p1", "7D1C0F6E-3B0A-4C55-9D0E-5A4F1E2B3C4D"))
	require.Equal(t, first.InstanceID, roll("t", "p1", id).InstanceID)
	require.NotEqual(t, first.Affixes, roll("t", "p1", id).Affixes)

	a, b := roll("s", "a:b", "c"), roll("s", "a", "b:c")
	require.NotEqual(t, a.InstanceID, b.InstanceID)
	require.NotEqual(t, a.Affixes, b.Affixes)
}
