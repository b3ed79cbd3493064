package gateway_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/gateway"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const (
	lobbyRoute     = "/v1/players/{playerId}/lobby"
	bagRoute       = "/v1/players/{playerId}/bag"
	instancesRoute = "/v1/players/{playerId}/instances"
	answerRoute    = "/v1/players/{playerId}/requests/{requestId}"
)

type bag struct {
	gateway.Lobby
	Instances []events.Instance
}

func instanceID(i events.Instance) string { return i.InstanceID }

func checkCommands(t *testing.T, r *rig) {
	grant := client.Grant("sender", gold(70))
	first := decode[events.Result](t, r.post(t, grant))
	require.Equal(t, map[string]int64{"gold": 70}, first.Changed.Currencies)
	r.do(t, "sender", commands.Consume(gold(5)))

	require.Equal(t, first, read[events.Result](t, r, answerRoute, "playerId", "sender", "requestId", strings.ToUpper(grant.RequestID)))
	r.refused(t, http.StatusNotFound, grant.RequestID, answerRoute, "playerId", "another", "requestId", grant.RequestID)
	first.Duplicate = true
	require.Equal(t, first, decode[events.Result](t, r.post(t, grant)))

	overdraft := client.Consume("sender", gold(66))
	require.ErrorIs(t, decode[events.Result](t, r.post(t, overdraft)).Error, events.InsufficientFunds)
	require.ErrorIs(t, read[events.Result](t, r, answerRoute, "playerId", "sender", "requestId", overdraft.RequestID).Error, events.InsufficientFunds)

	misspelt := `{"requestId":"r","playerId":"sender","type":"grant","payload":{"curencies":{}}}`
	padded := misspelt + strings.Repeat(" ", 256<<10-len(misspelt))
	require.Contains(t, decode[events.Result](t, r.call(t, "/v1/commands", writeToken, padded)).Error.Message, "curencies")
	require.Equal(t, http.StatusRequestEntityTooLarge, r.call(t, "/v1/commands", writeToken, padded+" ").status)
	for body, cause := range map[string]string{`{"playerId":"sender"}`: "no requestId", `{"playerId":`: "JSON", ``: "body"} {
		got := r.call(t, "/v1/commands", writeToken, body)
		require.Equal(t, http.StatusBadRequest, got.status)
		require.Contains(t, string(got.body), cause)
	}
}

func checkBags(t *testing.T, r *rig) {
	require.JSONEq(t, `{"playerId":"nobody","version":0,"level":1,"bagSlots":200,"currencies":{},"equipment":{},"page":0,"slots":[]}`,
		string(r.call(t, lobbyRoute, readToken, "", "playerId", "nobody").body))

	const player = "hoarder"
	made := r.do(t, player,
		commands.PlayerUpdate{BagSlots: new(500)}, commands.Grant(gold(9)),
		commands.Grant(client.Items("1001", 100)), commands.Grant(client.Items("3001", 4)), commands.Grant(client.Items("3002", 1)),
		commands.ItemMove{From: 1, To: 345}).Created.Instances
	r.do(t, player, commands.ItemEquip{InstanceID: made[0]}, commands.Consume(gear(made[1])))

	first := read[bag](t, r, bagRoute, "playerId", player)
	require.Equal(t, first.Lobby, read[gateway.Lobby](t, r, lobbyRoute, "playerId", player))
	require.Equal(t, gateway.Profile{
		PlayerID: player, Version: 2, Level: 1, BagSlots: 500, UpdatedAt: first.UpdatedAt,
		Currencies: map[string]int64{"gold": 9}, Equipment: map[string]string{"weapon": made[0]},
	}, first.Profile)
	require.Equal(t, []int{0, 4, 5, 6}, each(first.Slots, func(s events.Slot) int { return s.Slot }))
	require.ElementsMatch(t, made[2:], each(first.Instances, instanceID))
	require.Equal(t, 3, first.NextPage)

	between, last := read[bag](t, r, bagRoute, "playerId", player, "page", "1"), read[bag](t, r, bagRoute, "playerId", player, "page", "3")
	require.Empty(t, between.Slots)
	require.Equal(t, 3, between.NextPage)
	require.Equal(t, []events.Slot{{Slot: 345, TemplateID: "1001", Quantity: 1}}, last.Slots)
	require.Zero(t, last.NextPage)

	held := func(filter ...string) []string {
		return each(list[events.Instance](t, r, instancesRoute, append(filter, "playerId", player)...), instanceID)
	}
	require.ElementsMatch(t, []string{made[0], made[2], made[3], made[4]}, held())
	require.Equal(t, made[:1], held("location", "equipped"))
	require.ElementsMatch(t, []string{made[0], made[2], made[3]}, held("templateId", "3001"))
	require.ElementsMatch(t, made[2:4], held("templateId", "3001", "location", "bag"))
	require.Equal(t, "destroyed", read[events.Instance](t, r, "/v1/instances/{instanceId}", "instanceId", made[1]).Location)
}

// checkSnapshots reads a player who keeps turning one gold into one ore. Those are two documents,
// and their sum is wrong if the two are read at different moments.
func checkSnapshots(t *testing.T, r *rig) {
	const player, total = "smelter", 60
	r.do(t, player, commands.Grant(gold(total)))
	sender, err := r.env.NewClient()
	require.NoError(t, err)
	defer sender.Close()
	var sending sync.WaitGroup
	defer sending.Wait()
	smelting, stop := context.WithCancel(t.Context())
	defer stop()
	sending.Go(func() {
		defer stop()
		for range total {
			_, err := sender.Do(smelting, client.NewCommand(player, commands.Exchange{Take: gold(1), Give: client.Items("1002", 1)}))
			assert.NoError(t, err)
		}
	})
	for smelting.Err() == nil {
		lobby := decode[gateway.Lobby](t, r.raw(t, http.MethodGet, target(lobbyRoute, "playerId", player), readToken, ""))
		held := lobby.Currencies["gold"]
		for _, slot := range lobby.Slots {
			held += slot.Quantity
		}
		require.EqualValues(t, total, held)
	}
}

func checkGuilds(t *testing.T, r *rig) {
	made := r.do(t, "founder", commands.Grant(gold(50)), grantItems(sword(11, 0))).Created.Instances
	for _, guild := range []string{"g3", "g1", "g2"} {
		r.do(t, "founder", commands.GuildCreate{GuildID: guild})
	}
	r.do(t, "founder",
		commands.GuildSetMember{GuildID: "g2", MemberID: "recruit", Role: commands.RoleOfficer},
		commands.GuildDeposit{GuildID: "g2", Goods: commands.Goods{Currencies: gold(20).Currencies, Instances: made}})

	type membership struct{ GuildID, Role string }
	const route = "/v1/players/{playerId}/guilds"
	require.Equal(t, []membership{{"g1", "owner"}, {"g2", "owner"}, {"g3", "owner"}}, list[membership](t, r, route, "playerId", "founder"))
	require.Equal(t, []membership{{"g2", "officer"}}, list[membership](t, r, route, "playerId", "recruit"))
	require.JSONEq(t, `{"id":"g2","members":[{"playerId":"founder","role":"owner"},{"playerId":"recruit","role":"officer"}]}`,
		string(r.call(t, "/v1/guilds/{guildId}", readToken, "", "guildId", "g2").body))

	type vault struct {
		Goods     commands.Goods
		Instances []events.Instance
	}
	filled := read[vault](t, r, "/v1/guilds/{guildId}/vault", "guildId", "g2")
	require.EqualValues(t, 20, filled.Goods.Currencies["gold"])
	require.Equal(t, made, each(filled.Instances, instanceID))

	r.do(t, "founder", commands.GuildDisband{GuildID: "g3"})
	r.refused(t, http.StatusNotFound, "no guild", "/v1/guilds/{guildId}", "guildId", "g3")
	r.refused(t, http.StatusNotFound, "no guild", "/v1/guilds/{guildId}/vault", "guildId", "g3")
	require.Len(t, list[membership](t, r, route, "playerId", "founder"), 2)
	require.Empty(t, read[vault](t, r, "/v1/guilds/{guildId}/vault", "guildId", "g1").Instances)
}

func checkCatalog(t *testing.T, r *rig) {
	type named struct{ ID, Name string }
	names := func(language string) []named {
		return read[struct{ Items []named }](t, r, "/v1/catalog", "language", language).Items[:2]
	}
	for language, potion := range map[string]string{"": "Healing potion", "ko": "치유 물약", "ko-KR": "치유 물약", "de": "Healing potion", "de, ko;q=0.5": "치유 물약"} {
		require.Equal(t, []named{{"1001", potion}, {"1002", "Iron ore"}}, names(language), language)
	}

	_, text, err := catalog.Read("")
	require.NoError(t, err)
	text = []byte(strings.Replace(string(text), "slots: 200", "slots: 250", 1))
	patched, err := catalog.Parse(text)
	require.NoError(t, err)
	require.NoError(t, r.env.State().SaveCatalog(t.Context(), patched.Hash, text))
	testenv.Eventually(t, "the default bag follows the catalog", func() bool {
		return read[gateway.Lobby](t, r, lobbyRoute, "playerId", "nobody").BagSlots == 250
	})

	use := func(text []byte) {
		patched, err := catalog.Parse(text)
		require.NoError(t, err)
		require.NoError(t, r.env.State().SaveCatalog(t.Context(), patched.Hash, text))
		testenv.Eventually(t, "the gateway has the catalog", func() bool {
			return read[struct{ Hash string }](t, r, "/v1/catalog").Hash == patched.Hash
		})
	}
	gacha, err := os.ReadFile("../../../examples/gacha.catalog.yaml")
	require.NoError(t, err)
	use(gacha)
	defer use(text)
	served := string(read[json.RawMessage](t, r, "/v1/catalog"))
	for _, part := range []string{
		`"reset":{"at":"04:00","zone":"Asia/Tokyo"}`, `"spendFrom":["gem_free","gem_paid"]`,
		`"overflow":"discard","regen":{"amount":1,"everySeconds":300,"upTo":120}`,
		`"maxOwned":1,"duplicate":{"items":[{"templateId":"shard","quantity":5}]},"properties":{"rarity":4}`,
		`"expiresAfterSeconds":604800`, `"loot":"spring","limit":{"count":1,"per":"day"}`, `"requires":{"level":5,`,
		`"pity":{"at":90,"softFrom":74,"step":0.06,"counter":"five_star"}`, `"pity":{"at":2,"counter":"five"}`,
		`"least":{"items":[{"templateId":"ore","quantity":1}]}`, `"prices":{"ore":{"gold":{"min":1,"max":1000}}}`,
	} {
		require.Contains(t, served, part)
	}
}

// oddIDs would each break something that took an id for a path, a query, markup or a formula.
var oddIDs = []string{"a/b", "a..b", "..", ".", "/", "-", "$x", "%", "%2F", "a b?c=d#e+f", "용사", `{"$ne":""}`, "<img src=x>", "=1+1", "a:b"}

func checkOddIDs(t *testing.T, r *rig) {
	for i, id := range oddIDs {
		command := client.Batch(id, commands.Grant(client.Currency("gem", int64(i+1))), commands.GuildCreate{GuildID: id})
		command.RequestID, command.Reason = id, id
		require.Nil(t, decode[events.Result](t, r.post(t, command)).Error)
	}
	r.settle(t)
	for i, id := range oddIDs {
		lobby := read[gateway.Lobby](t, r, lobbyRoute, "playerId", id)
		require.Equal(t, id, lobby.PlayerID)
		require.EqualValues(t, i+1, lobby.Currencies["gem"])
		require.Equal(t, id, read[events.Result](t, r, answerRoute, "playerId", id, "requestId", id).RequestID)
		require.Equal(t, id, read[struct{ ID string }](t, r, "/v1/guilds/{guildId}", "guildId", id).ID)
		require.Len(t, read[page[entry]](t, r, historyRoute, "playerId", id, "reason", id).Items, 1)
		require.Empty(t, read[page[escrow]](t, r, "/v1/orders", "templateId", id, "stat", id).Items)
	}
}

func checkBadQueries(t *testing.T, r *rig) {
	const invalid = http.StatusUnprocessableEntity
	r.refused(t, invalid, "path.playerId", lobbyRoute, "playerId", strings.Repeat("x", 129))
	r.refused(t, invalid, "path.playerId", lobbyRoute, "playerId", "a\x1fb")
	r.refused(t, invalid, "path.playerId", lobbyRoute, "playerId", "\xff")
	r.refused(t, invalid, "query.page", lobbyRoute, "playerId", "p", "page", "-1")
	r.refused(t, invalid, "query.limit", "/v1/orders", "limit", "201")
	r.refused(t, invalid, "query.limit", "/v1/orders", "limit", "\xff")
	r.refused(t, invalid, "query.template", "/v1/orders", "template", "3001")
	r.refused(t, invalid, "stat", "/v1/orders", "minValue", "0")
	r.refused(t, invalid, "cursor", "/v1/orders", "cursor", "e30")
	r.refused(t, invalid, "cursor", historyRoute, "playerId", "p", "cursor", "!")
	r.refused(t, invalid, "query.from", historyRoute, "playerId", "p", "from", "yesterday")
	r.refused(t, invalid, "currency:gold", "/v1/economy/supply", "asset", "gold")
	r.refused(t, invalid, "coarser", "/v1/economy/activity.csv", "from", "2001-01-01T00:00:00Z")
	r.refused(t, invalid, "ko-KR", "/v1/catalog", "language", "not a tag")
	for route, name := range map[string]string{
		"/v1/instances/{instanceId}": "instanceId", "/v1/instances/{instanceId}/provenance": "instanceId", "/v1/mail/{mailId}": "mailId",
		"/v1/trades/{tradeId}": "tradeId", "/v1/orders/{orderId}": "orderId", "/v1/guilds/{guildId}": "guildId", "/v1/guilds/{guildId}/vault": "guildId",
	} {
		r.refused(t, http.StatusNotFound, "missing", route, name, "missing")
	}
}
