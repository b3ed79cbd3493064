package gateway_test

import (
	"encoding/csv"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const (
	historyRoute    = "/v1/players/{playerId}/history"
	provenanceRoute = "/v1/instances/{instanceId}/provenance"
	// The buyer's id and the grant's labels must stay text wherever they are shown.
	buyer         = "<b>용사</b>"
	formulaReason = `=HYPERLINK("x")`
	formulaActor  = "gm; @SUM(A1)"
)

type entry struct{ Command, PlayerID string }

// sale is a sword that "smith" sold to the buyer for 400 gold, out of the 1,234 ever granted.
type sale struct{ sword, order string }

func sellASword(t *testing.T, r *rig) sale {
	t.Helper()
	grant := client.NewCommand("smith", grantItems(sword(17, 1)))
	grant.Reason, grant.Actor = formulaReason, formulaActor
	made := decode[events.Result](t, r.post(t, grant)).Created.Instances[0]
	order := r.do(t, "smith", commands.MarketList{Goods: gear(made), Currency: "gold", Price: 400}).Created.Orders[0]
	r.do(t, buyer, commands.Grant(gold(1234)))
	r.do(t, buyer, commands.MarketBuy{OrderID: order})
	require.ErrorIs(t, decode[events.Result](t, r.post(t, client.Buy("smith", "potion", 1))).Error, events.InsufficientFunds)
	r.settle(t)
	return sale{made, order}
}

func checkViews(t *testing.T, r *rig, sold sale) {
	history := []entry{{"shop.buy", "smith"}, {"market.buy", buyer}, {"market.list", "smith"}, {"grant", "smith"}}
	require.Equal(t, history, list[entry](t, r, historyRoute, "playerId", "smith"))
	require.Equal(t, history, read[page[entry]](t, r, "/v1/players/{playerId}/recent", "playerId", "smith").Items)
	for name, value := range map[string]string{"type": "grant", "reason": formulaReason, "actor": formulaActor} {
		require.Equal(t, history[3:], list[entry](t, r, historyRoute, "playerId", "smith", name, value))
	}
	require.Equal(t, history[1:], list[entry](t, r, historyRoute, "playerId", "smith", "asset", "item:3001"))
	require.Empty(t, list[entry](t, r, historyRoute, "playerId", "smith", "to", "2001-01-01T09:00:00+09:00"))
	require.Empty(t, list[entry](t, r, historyRoute, "playerId", "smith", "from", "2201-01-01T00:00:00.5Z"))

	require.Equal(t, []string{"player:smith", "order:" + sold.order, "player:" + buyer},
		each(list[query.Step](t, r, provenanceRoute, "instanceId", sold.sword), func(s query.Step) string { return s.Instance.Owner }))
	graph := read[query.TransferGraph](t, r, "/v1/transfers", "account", "player:smith", "direction", "out", "hops", "1")
	require.Equal(t, []string{"item:3001 to player:" + buyer}, each(graph.Transfers, func(e query.Transfer) string { return e.Asset + " to " + e.To }))

	const asset = "currency:gold"
	require.Equal(t, []query.Total{"1214", "1"}, each(list[query.Asset](t, r, "/v1/economy/assets"), func(a query.Asset) query.Total { return a.Supply }))
	require.ElementsMatch(t, []string{"grant 1234", "fee 20"},
		each(list[query.Flow](t, r, "/v1/economy/flows", "asset", asset), func(f query.Flow) string { return f.Activity + " " + string(f.Amount) }))
	require.EqualValues(t, "1214", read[query.Supply](t, r, "/v1/economy/supply", "asset", asset, "resolution", "minute").Current)
	require.Equal(t, query.Minute, read[query.Range](t, r, "/v1/economy/coverage", "asset", asset, "resolution", "minute").Resolution)
	require.EqualValues(t, 400, read[page[query.Candle]](t, r, "/v1/economy/prices", "asset", "item:3001", "currency", "gold").Items[0].Close)
	require.Equal(t, []query.Holder{{PlayerID: buyer, Amount: "834"}}, read[page[query.Holder]](t, r, "/v1/economy/holders", "asset", asset).Items)
	require.Equal(t, events.InsufficientFunds, read[page[query.Rejections]](t, r, "/v1/economy/rejections").Items[0].Code)
	var sent int64
	for _, bucket := range read[page[query.Activity]](t, r, "/v1/economy/activity", "resolution", "day").Items {
		sent += bucket.Commands
	}
	require.EqualValues(t, 5, sent)
}

func checkExports(t *testing.T, r *rig, sold sale) {
	column := func(name, route string, pairs ...string) (cells []string) {
		got := r.call(t, route+".csv", readToken, "", pairs...)
		require.Equal(t, http.StatusOK, got.status, "%s", got.body)
		require.Contains(t, got.header.Get("Content-Disposition"), "attachment")
		text, marked := strings.CutPrefix(string(got.body), "\ufeff")
		require.True(t, marked)
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		require.NoError(t, err)
		require.Contains(t, rows[0], name)
		for i, title := range rows[0] {
			if title == name {
				cells = each(rows[1:], func(row []string) string { return row[i] })
			}
		}
		return cells
	}
	const asset = "currency:gold"
	require.Equal(t, []string{"'" + formulaReason}, column("reason", historyRoute, "playerId", "smith", "type", "grant"))
	require.Equal(t, []string{"insufficient_funds"}, column("error", historyRoute, "playerId", "smith", "type", "shop.buy"))
	require.Equal(t, []string{"gm;' @SUM(A1)", "", ""}, column("actor", provenanceRoute, "instanceId", sold.sword))
	require.Equal(t, []string{"'" + formulaReason}, column("reason", "/v1/economy/flows", "asset", "item:3001"))
	require.Equal(t, []string{"player:" + buyer}, column("to", "/v1/transfers", "account", "player:smith", "asset", "item:3001"))
	require.Equal(t, []string{"1214", "1"}, column("supply", "/v1/economy/assets"))
	require.Contains(t, column("supply", "/v1/economy/supply", "asset", asset), "1214")
	require.Equal(t, []string{"400"}, column("high", "/v1/economy/prices", "asset", "item:3001", "currency", "gold"))
	require.Equal(t, []string{buyer}, column("playerId", "/v1/economy/holders", "asset", asset))
	require.Contains(t, column("rejected", "/v1/economy/activity"), "1")
	require.Equal(t, []string{"insufficient_funds"}, column("code", "/v1/economy/rejections"))
	r.refused(t, http.StatusUnprocessableEntity, "more transfers than the limit", "/v1/transfers.csv", "account", "player:smith", "limit", "1")
}

func checkDeadLetters(t *testing.T, r *rig) {
	garbage := "\xff" + strings.Repeat("x", 2000)
	appended := r.env.Kafka.Append(t.Context(), []stream.Batch{{
		Topic: r.env.Namespace.Commands(), Partition: 1, Records: []stream.Record{{Key: []byte("k"), Value: []byte(garbage)}},
	}})
	require.NoError(t, appended[0].Err)
	type letter struct {
		Key, Value      string
		Partition, Size int
		Offset          int64
	}
	var letters []letter
	testenv.Eventually(t, "the record is a dead letter", func() bool {
		letters = read[page[letter]](t, r, "/v1/dead-letters").Items
		return len(letters) > 0
	})
	require.Equal(t, []letter{{"k", "\ufffd" + garbage[1:1024], 1, len(garbage), appended[0].Last}}, letters)
}
