package gateway_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

func checkBroadcastsAndRestrictions(t *testing.T, r *rig) {
	staff, err := r.env.NewClient()
	require.NoError(t, err)
	defer staff.Close()
	// No other player of this namespace has this level, or this price.
	const level, price = 7777, 7777
	made := r.do(t, "suspect", commands.PlayerUpdate{Level: new(level)}, commands.Grant(gold(1)), commands.MailGrant{Goods: gold(1)},
		commands.MarketList{Goods: gold(1), Currency: "gold", Price: price}).Created

	var inbox []string
	for _, name := range []string{"first", "second", "third"} {
		id, err := liveops.Broadcast(t.Context(), staff, liveops.Action{RequestID: name, Actor: "gm", Reason: "test"},
			commands.AdminBroadcast{Goods: gold(5), MinLevel: level, MaxLevel: level})
		require.NoError(t, err)
		inbox = append(inbox, id)
	}
	require.Equal(t, append(inbox, made.Mail...), escrowIDs(t, r, mailRoute, "playerId", "suspect"))
	require.Equal(t, "open", read[escrow](t, r, "/v1/mail/{mailId}", "mailId", inbox[0]).Status)
	r.refused(t, http.StatusUnprocessableEntity, "cursor", mailRoute, "playerId", "suspect", "cursor", "b.x")

	forSale := func() []string { return escrowIDs(t, r, "/v1/orders", "minPrice", "7777", "maxPrice", "7777") }
	require.Equal(t, made.Orders, forSale())
	until := time.Now().Add(time.Hour).UTC().Truncate(time.Second)
	_, err = staff.Do(t.Context(), client.Restrict("suspect", commands.ScopeTransfers, until))
	require.NoError(t, err)
	require.Empty(t, forSale())
	lobby := read[client.Lobby](t, r, "/v1/players/{playerId}/lobby", "playerId", "suspect")
	require.Equal(t, &client.Restriction{Scope: commands.ScopeTransfers, Until: &until}, lobby.Restriction)
}
