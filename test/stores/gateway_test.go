// Package stores tests that MongoDB and PostgreSQL can stand in for one another. `make test-both` runs it.
package stores

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/projectord"
	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/harness/traffic"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/commands"
)

const readToken = "a-token-for-reading"

// gateway runs on one database, whose views have caught up.
type gateway struct{ *testenv.Process }

func startGateway(t *testing.T, r *rig.Rig) gateway {
	projector := r.Start(t, "projector")
	for _, view := range projectord.Defaults().Views {
		require.NoError(t, query.NewReader(r.Views()).CatchUp(t.Context(), r.Kafka, r.Namespace, view))
	}
	stop(t, projector)
	return gateway{r.Start(t, "gateway", "--read-token", readToken)}
}

func stop(t *testing.T, p *testenv.Process) {
	require.NoError(t, p.Signal(syscall.SIGTERM))
	require.NoError(t, p.Wait())
}

type reply struct {
	Status int
	Body   string
}

func (g gateway) get(t *testing.T, target string) reply {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, g.URL+target, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+readToken)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Less(t, response.StatusCode, http.StatusInternalServerError, "%s: %s", target, body)
	return reply{response.StatusCode, string(body)}
}

// pages follows a listing to its end. A cursor is its database's own, so only its presence counts.
func (g gateway) pages(t *testing.T, target string) (all []reply) {
	for next := target; ; {
		got := g.get(t, next)
		var page struct{ Next string }
		if json.Unmarshal([]byte(got.Body), &page) != nil || page.Next == "" {
			return append(all, got)
		}
		all = append(all, reply{got.Status, strings.Replace(got.Body, `"`+page.Next+`"`, `"more"`, 1)})
		next = target + "&cursor=" + url.QueryEscape(page.Next)
	}
}

type parameter struct {
	Name, In string
	Required bool
	Schema   struct {
		Enum []string
		Type string
	}
}

// aboutTheInstallation are the routes whose answers do not follow from the commands.
var aboutTheInstallation = []string{"/v1/jobs", "/v1/jobs/{jobId}", "/v1/partitions", "/v1/pipeline", "/v1/views"}

// requireSameAs asks every read route that the gateway describes, so a new one is covered from its start.
// Each is asked about every known value of what it requires, and with each optional filter in turn.
func (g gateway) requireSameAs(t *testing.T, other gateway, known map[string][]string) {
	var api struct {
		Paths map[string]struct {
			Get *struct{ Parameters []parameter }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(g.get(t, "/openapi.json").Body), &api))
	for path, route := range api.Paths {
		if route.Get == nil || slices.Contains(aboutTheInstallation, path) {
			continue
		}
		answered := false
		for _, target := range targets(t, path, route.Get.Parameters, known) {
			want, got := other.pages(t, target), g.pages(t, target)
			// Some answers count the seconds left, and one may pass between the two.
			for tries := 1; tries < 10 && !slices.Equal(want, got); tries++ {
				want, got = other.pages(t, target), g.pages(t, target)
			}
			require.Equal(t, want, got, target)
			answered = answered || got[0].Status == http.StatusOK
		}
		require.True(t, answered, "nothing that was asked of %s exists", path)
	}
}

func targets(t *testing.T, path string, parameters []parameter, known map[string][]string) []string {
	all, filters := []string{path + "?"}, []string{""}
	for _, p := range parameters {
		values := p.Schema.Enum
		if p.Name == "to" && p.Schema.Type == "integer" {
			values = known["version"]
		} else if values == nil {
			values = known[p.Name]
		}
		if !p.Required && p.Name != "limit" && p.Name != "to" {
			// A query parameter that shares a path parameter's name only stands in for it.
			if !strings.Contains(path, "{"+p.Name+"}") {
				for _, value := range values {
					filters = append(filters, "&"+p.Name+"="+url.QueryEscape(value))
				}
			}
			continue
		}
		require.NotEmpty(t, values, "%s requires %s: give knownValues some", path, p.Name)
		var filled []string
		for _, target := range all {
			for _, value := range values {
				if p.In == "path" {
					filled = append(filled, strings.Replace(target, "{"+p.Name+"}", url.PathEscape(value), 1))
				} else {
					filled = append(filled, target+"&"+p.Name+"="+url.QueryEscape(value))
				}
			}
		}
		all = filled
	}
	var filtered []string
	for _, filter := range filters {
		for _, target := range all {
			filtered = append(filtered, target+filter)
		}
	}
	return filtered
}

// knownValues gives a few values for each parameter, mostly from what was played.
func knownValues(played []traffic.Answer) map[string][]string {
	known := map[string][]string{
		"asset": {"currency:gold", "item:1001", "item:3001"}, "currency": {"gold"}, "templateId": {"3001", "1002"},
		"type": {"shop.buy", "satchel.command.rejected"}, "hops": {"3"}, "pending": {"true"}, "minAmount": {"2"}, "maybe": {"true"}, "minPrice": {"100"}, "auction": {"true"},
		"limit": {"17"}, "version": {"1", "2"}, "to": {time.Now().Add(30 * time.Minute).UTC().Format(time.RFC3339)},
	}
	note := func(name string, values ...string) {
		for _, value := range values {
			if value != "" && len(known[name]) < 6 && !slices.Contains(known[name], value) {
				known[name] = append(known[name], value)
			}
		}
	}
	for _, a := range played {
		note("playerId", a.Command.PlayerID)
		note("account", "player:"+a.Command.PlayerID)
		note("requestId", a.Command.RequestID)
		note("id", a.Command.RequestID, a.Command.PlayerID)
		note("key", a.Command.OnceKey)
		for _, draw := range a.Result.Draws {
			note("lootId", draw.Table)
		}
		note("instanceId", a.Result.Created.Instances...)
		note("mailId", a.Result.Created.Mail...)
		note("tradeId", a.Result.Created.Trades...)
		note("orderId", a.Result.Created.Orders...)
		if founding, ok := a.Command.Payload.(commands.GuildCreate); ok {
			note("guildId", founding.GuildID)
		}
	}
	return known
}
