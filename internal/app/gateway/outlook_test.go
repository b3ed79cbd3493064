package gateway_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/gateway"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const (
	offersRoute   = "/v1/players/{playerId}/offers"
	countersRoute = "/v1/players/{playerId}/counters"
)

type listed[T any] struct{ Items []T }

// checkPlainOutlook reads the default catalog, in which no offer requires anything.
func checkPlainOutlook(t *testing.T, r *rig) {
	require.Nil(t, decode[events.Result](t, r.post(t, client.NewCommand("veteran", commands.CounterSet{Name: "pity:chest", Value: 7}))).Error)
	require.Contains(t, read[listed[rules.Counter]](t, r, countersRoute, "playerId", "veteran").Items, rules.Counter{Name: "pity:chest", Value: 7})
	require.NotEmpty(t, read[listed[rules.OpenOffer]](t, r, offersRoute, "playerId", "veteran").Items)
	require.Nil(t, read[gateway.Lobby](t, r, lobbyRoute, "playerId", "veteran").Regen)
}

func TestTheOutlookAgreesWithCommands(t *testing.T) {
	t.Parallel()
	env := testenv.New(t, 1)
	env.Start(t, "processor", "--catalog", "../../../examples/gacha.catalog.yaml")
	r := startGateway(t, env, "--command-timeout=2m", "--query-timeout=2m")
	send := func(payloads ...commands.Payload) *events.Error {
		return decode[events.Result](t, r.post(t, client.Batch("p1", payloads...))).Error
	}
	offer := func(id string) rules.OpenOffer {
		offers := read[listed[rules.OpenOffer]](t, r, offersRoute, "playerId", "p1").Items
		return offers[slices.IndexFunc(offers, func(o rules.OpenOffer) bool { return o.OfferID == id })]
	}
	before := time.Now().Truncate(time.Millisecond)
	require.Nil(t, send(commands.Consume(client.Currency("energy", 30)), commands.Grant(client.Currency("pass_xp", 3000)),
		commands.PlayerUpdate{Level: new(5)}, commands.CounterSet{Name: "pity:five_star", Value: 80}))

	fresh := read[gateway.Lobby](t, r, lobbyRoute, "playerId", "nobody")
	require.Equal(t, map[string]int64{"energy": 120}, fresh.Currencies)
	require.Equal(t, map[string]rules.Refill{"energy": {UpTo: 120}}, fresh.Regen)
	lobby := read[gateway.Lobby](t, r, lobbyRoute, "playerId", "p1")
	require.EqualValues(t, 90, lobby.Currencies["energy"])
	nextAt := lobby.Regen["energy"].NextAt
	require.WithinRange(t, nextAt.Add(-5*time.Minute), before, time.Now())
	shown, _, _ := env.CLI(t, "", "show", "p1")
	require.Regexp(t, `energy +90 +refills to 120, next at `+nextAt.Format(time.RFC3339), shown)
	require.Contains(t, read[listed[rules.Counter]](t, r, countersRoute, "playerId", "p1").Items, rules.Counter{Name: "pity:five_star", Value: 80})

	claim := commands.ShopBuy{OfferID: "pass_tier_30", Count: 1}
	require.False(t, offer(claim.OfferID).RequirementsMet)
	require.Equal(t, "item:pass", offer(claim.OfferID).Unmet.Details.Asset)
	require.ErrorIs(t, send(claim), events.NotAllowed)
	require.Nil(t, send(commands.Grant(client.Items("pass", 1))))
	require.True(t, offer(claim.OfferID).RequirementsMet)
	require.EqualValues(t, 1, *offer(claim.OfferID).Left)
	require.Nil(t, send(claim))
	require.Zero(t, *offer(claim.OfferID).Left)
	require.WithinRange(t, offer("daily_ore").ResetsAt, before, time.Now().Add(24*time.Hour))
}
