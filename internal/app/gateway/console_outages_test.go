package gateway_test

import (
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

func (d helpdesk) stop(p *testenv.Process) {
	require.NoError(d.t, p.Signal(syscall.SIGTERM))
	require.NoError(d.t, p.Wait())
}

func (d helpdesk) checkWithout(projector *testenv.Process) {
	t := d.t
	d.settle(t)
	d.open("pipeline")
	d.shows("Everything is running", "Live")
	require.Equal(t, "0", d.call(t, historyRoute, readToken, "", "playerId", "gus").header.Get("Satchel-View-Behind"))

	d.stop(projector)
	d.open("pipeline")
	require.NotContains(t, d.shows("No projector is running for audit", "No event is waiting"), "Everything")

	d.do(t, "gus", commands.Grant(gold(20)), commands.ShopBuy{OfferID: "potion", Count: 1})
	afterFirst := time.Now()
	blade := d.sword("gus")
	parameters := map[string][]string{
		"/v1/players/{playerId}/history": {"playerId", "gus"}, "/v1/players/{playerId}/recent": {"playerId", "gus"},
		"/v1/instances/{instanceId}/provenance": {"instanceId", blade}, "/v1/transfers": {"account", "player:gus"},
		"/v1/economy/flows": {"asset", "currency:gold"}, "/v1/economy/supply": {"asset", "currency:gold"}, "/v1/economy/holders": {"asset", "currency:gold"},
		"/v1/economy/prices": {"asset", "item:sword", "currency", "gold"}, "/v1/economy/draws": {"lootId", "chest"}, "/v1/find": {"id", "gus"},
	}
	for route := range d.routes {
		pairs, listed := parameters[strings.TrimSuffix(route, ".csv")]
		// Coverage is a plan of buckets, and holds no event.
		if route == "/v1/economy/coverage" || !listed && !strings.HasPrefix(route, "/v1/economy/") && !strings.HasSuffix(route, ".csv") {
			continue
		}
		got := d.call(t, route, readToken, "", pairs...)
		require.Equal(t, "2", got.header.Get("Satchel-View-Behind"), "%s: %s", route, got.body)
		asOf, err := time.Parse(time.RFC3339, got.header.Get("Satchel-View-As-Of"))
		require.NoError(t, err)
		require.WithinRange(t, asOf, afterFirst.Add(-time.Hour), afterFirst)
		if strings.Contains(route, "provenance") {
			require.Equal(t, http.StatusNotFound, got.status)
			require.Contains(t, string(got.body), "the provenance view is behind")
		} else if strings.HasSuffix(route, ".csv") {
			require.Contains(t, got.header.Get("Content-Disposition"), "-as-of-")
		}
	}
	reads, err := client.NewGateway(client.GatewayConfig{URL: d.gateway.URL, Token: readToken})
	require.NoError(t, err)
	history, err := reads.History("gus", client.HistoryFilter{}).Page(t.Context(), client.Paging{})
	require.NoError(t, err)
	require.EqualValues(t, 2, history.Behind)

	for _, page := range [][]string{
		{"player", "id", "gus"}, {"player", "id", "gus", "tab", "history"}, {"instance", "id", blade}, {"transfers", "id", "gus"},
		{"find", "id", blade[:8]}, {"economy"}, {""},
	} {
		d.open(page[0], page[1:]...)
		require.NotContains(t, d.shows("This page is 2 events behind"), "Nothing has happened")
	}
	d.open("pipeline")
	d.shows("2 events are waiting, the oldest for")
}

func (d helpdesk) checkNoProcessor(processor *testenv.Process) {
	t := d.t
	d.stop(processor)
	d.open("pipeline")
	d.shows("No processor is running. No command is waiting.")

	command, err := client.NewCommand("gus", commands.Grant(gold(1))).MarshalJSON()
	require.NoError(t, err)
	require.NoError(t, d.env.Kafka.Append(t.Context(), []stream.Batch{{
		Topic: d.env.Namespace.Commands(), Records: []stream.Record{{Time: time.Now().Add(-5 * time.Hour), Key: []byte("gus"), Value: command}},
	}})[0].Err)
	// The page reloads by itself, and at once when it is resumed.
	d.click("button", "Pause")
	d.click("button", "Resume")
	d.shows("No processor is running. 1 command is waiting, the oldest for 5 h.")
}

// deadServer hangs up on everyone.
func deadServer(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// cutOffGateways starts one that has no Kafka and one that has no database, under what each should say.
func (d helpdesk) cutOffGateways() map[string]*testenv.Process {
	t, dead := d.t, deadServer(d.t)
	database := []string{"--mongo-uri", "mongodb://" + dead + "/?serverSelectionTimeoutMS=200"}
	if testenv.OnPostgres() {
		database = []string{"--postgres-uri", "postgres://" + dead + "/satchel"}
	}
	return map[string]*testenv.Process{
		"Kafka is down":        d.env.Launch(t, "gateway", "--read-token", readToken, "--brokers", dead),
		"The database is down": d.env.Launch(t, "gateway", append(database, "--read-token", readToken)...),
	}
}

func (d helpdesk) checkOutages(cutOff map[string]*testenv.Process) {
	t := d.t
	for down, gateway := range cutOff {
		testenv.Eventually(t, "the gateway serves", func() bool {
			status, _ := gateway.Get("/openapi.json")
			return status == http.StatusOK
		})
		require.NoError(t, d.Navigate(gateway.URL+"/#token="+url.QueryEscape(readToken)))
		d.find("#top nav a", "Pipeline")
		d.open("pipeline")
		require.Equal(t, 1, strings.Count(d.shows(down), " is down"))
	}
	// A lookup that fails is neither a player nor "not found".
	require.NoError(t, d.Navigate(d.gateway.URL+"/#token="+url.QueryEscape(readToken)))
	d.loaded("Find a player")
	d.stop(d.gateway)
	d.open("find", "id", "gus")
	d.shows("This could not be loaded")
}
