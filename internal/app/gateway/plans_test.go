package gateway_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

// crowd gives one player a hundred of everything, so that a query which scans or sorts shows.
func crowd(t *testing.T, r *rig) {
	t.Helper()
	const player, many = "tycoon", 100
	var swords []commands.Item
	for i := range 2 * many {
		swords = append(swords, sword(float64(100+i), i/(many-1)))
	}
	made := r.do(t, player, commands.PlayerUpdate{BagSlots: new(1000)}, commands.Grant(gold(1000)), grantItems(swords...)).Created.Instances
	r.do(t, player, commands.Grant(client.Items("3002", 1)), commands.ItemEquip{InstanceID: made[many]})
	for _, payload := range []func(int) commands.Payload{
		func(i int) commands.Payload {
			return commands.MarketList{Goods: gear(made[i]), Currency: "gold", Price: int64(100 + i/50)}
		},
		func(int) commands.Payload { return commands.MailSend{To: "admirer", Goods: gold(1)} },
		func(int) commands.Payload { return commands.TradeOffer{To: "admirer", Give: gold(1), Want: gold(2)} },
		func(i int) commands.Payload { return commands.GuildCreate{GuildID: fmt.Sprint("branch-", i)} },
	} {
		batch := make([]commands.Payload, many)
		for i := range batch {
			batch[i] = payload(i)
		}
		r.do(t, player, batch...)
	}
	r.settle(t)
}

func checkQueryPlans(t *testing.T, r *rig, sold sale) {
	crowd(t, r)
	// A late page is reached by one long stride, and then read short.
	firstAndLate := func(route string, pairs ...string) {
		require.NotEmpty(t, read[page[struct{}]](t, r, route, append(pairs, "limit", "2")...).Items, "%s %v", route, pairs)
		cursor := read[page[struct{}]](t, r, route, append(pairs, "limit", "70")...).Next
		read[page[struct{}]](t, r, route, append(pairs, "limit", "2", "cursor", cursor)...)
	}
	check := func(database string, run func()) {
		if testenv.OnPostgres() {
			run() // only its stores' tests can see PostgreSQL's plans
		} else {
			testenv.CheckQueryPlans(t, r.env.Mongo.Database(database), run)
		}
	}
	check(r.env.StateName(), func() {
		firstAndLate("/v1/orders")
		firstAndLate("/v1/orders", "templateId", "3001")
		firstAndLate("/v1/orders", "currency", "gold", "minPrice", "101")
		firstAndLate("/v1/orders", "stat", "attack", "minValue", "199")
		firstAndLate("/v1/orders", "templateId", "3001", "stat", "attack", "minValue", "199")
		firstAndLate("/v1/orders", "templateId", "3001", "minPrice", "100", "minUpgradeLevel", "1")
		firstAndLate("/v1/orders", "auction", "true")
		firstAndLate(ordersRoute, "playerId", "tycoon")
		firstAndLate(ordersRoute, "playerId", "rival", "role", "bidder")
		for _, route := range []string{mailRoute, tradesRoute} {
			firstAndLate(route, "playerId", "admirer")
			firstAndLate(route, "playerId", "tycoon", "role", "sender")
		}
		firstAndLate(instancesRoute, "playerId", "tycoon")
		firstAndLate(instancesRoute, "playerId", "tycoon", "location", "equipped")
		firstAndLate(instancesRoute, "playerId", "tycoon", "templateId", "3002")
		firstAndLate(instancesRoute, "playerId", "tycoon", "templateId", "3001")
		firstAndLate("/v1/players/{playerId}/guilds", "playerId", "tycoon")
		read[bag](t, r, bagRoute, "playerId", "tycoon", "page", "1")
		read[struct{}](t, r, "/v1/guilds/{guildId}/vault", "guildId", "g2")
		read[struct{}](t, r, answerRoute, "playerId", "a/b", "requestId", "a/b")
		read[struct{}](t, r, "/v1/partitions")

		store := r.env.State()
		_, err := store.Inventory(t.Context(), "tycoon")
		require.NoError(t, err)
		_, err = store.LatestCatalogHash(t.Context())
		require.NoError(t, err)
	})
	check(r.env.ViewsName(), func() {
		firstAndLate(historyRoute, "playerId", "admirer")
		firstAndLate(provenanceRoute, "instanceId", sold.sword)
		firstAndLate("/v1/economy/flows", "asset", "currency:gold")
		read[struct{}](t, r, "/v1/economy/supply", "asset", "currency:gold")
		read[struct{}](t, r, "/v1/economy/holders", "asset", "currency:gold")
		read[struct{}](t, r, "/v1/transfers", "account", "player:smith")
	})
}
