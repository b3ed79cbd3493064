package gateway_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/gateway"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/events"
)

// TestWithoutProcessor meets a gateway whose commands go unanswered until its last step.
func TestWithoutProcessor(t *testing.T) {
	t.Parallel()
	env := testenv.New(t, 1)
	require.ErrorContains(t, gateway.Serve(t.Context(), env.Env, gateway.Defaults()), "needs a token")
	r := startGateway(t, env, "--command-timeout=1s", "--query-timeout=2m", "--max-in-flight=1")

	t.Run("every route needs its own kind of token", func(t *testing.T) {
		for route, method := range r.routes {
			other := map[string]string{http.MethodGet: writeToken, http.MethodPost: readToken}[method]
			for token, status := range map[string]int{"": 401, "stranger-77": 401, readToken + "x": 401, other: 403} {
				got := r.raw(t, method, placeholder.ReplaceAllString(route, "x"), token, "")
				require.Equal(t, status, got.status, route)
				require.Contains(t, got.header.Get("WWW-Authenticate"), "Bearer")
				r.validate(t, route, got.body, "responses", "default", "content", got.header.Get("Content-Type"))
			}
		}
	})

	t.Run("what is not a route's request is a problem", func(t *testing.T) {
		for request, status := range map[string]int{
			"GET /v1/nowhere-1": 404, "DELETE /v1/orders": 405, "GET /v1/commands": 405,
			"GET /v1/orders?currency=%zz": 400, "GET /v1/orders?limit=1&limit=2": 400,
			"GET /v1/orders?cursor=" + strings.Repeat("x", 8<<10): 414,
		} {
			method, path, _ := strings.Cut(request, " ")
			got := r.raw(t, method, path, readToken, "")
			require.Equal(t, status, got.status, "%.40s", request)
			require.Equal(t, "application/problem+json", got.header.Get("Content-Type"))
		}
	})

	t.Run("an empty namespace says what it lacks", func(t *testing.T) {
		require.Zero(t, read[gateway.Lobby](t, r, lobbyRoute, "playerId", "p1").Version)
		require.Empty(t, read[page[escrow]](t, r, "/v1/orders").Items)
		r.refused(t, http.StatusNotFound, "No processor", "/v1/catalog")
		r.refused(t, http.StatusServiceUnavailable, "no projector", historyRoute, "playerId", "p1")
	})

	t.Run("a slow read ends", func(t *testing.T) {
		hasty := startGateway(t, env, "--query-timeout=1ns")
		hasty.refused(t, http.StatusGatewayTimeout, "in time", lobbyRoute, "playerId", "p1")
	})

	grant := client.Grant("p1", gold(5))
	t.Run("waiting commands are bounded, and leave room for reads", func(t *testing.T) {
		testenv.Eventually(t, "two commands overlap", func() bool {
			var replies [2]reply
			var posting sync.WaitGroup
			for i := range replies {
				posting.Go(func() { replies[i] = r.post(t, grant) })
			}
			read[gateway.Lobby](t, r, lobbyRoute, "playerId", "p1")
			posting.Wait()
			return replies[0].status+replies[1].status == http.StatusServiceUnavailable+http.StatusGatewayTimeout
		})
	})

	t.Run("a retry after a timeout applies once", func(t *testing.T) {
		testenv.Eventually(t, "the command waits on its topic", func() bool {
			got := r.post(t, grant)
			require.Equal(t, http.StatusGatewayTimeout, got.status)
			require.Contains(t, string(got.body), "Retry with the same requestId")
			return read[page[partition]](t, r, "/v1/partitions").Items[0].Lag > 0
		})
		env.Start(t, "processor")
		var got reply
		testenv.Eventually(t, "the retry is answered", func() bool {
			got = r.post(t, grant)
			return got.status != http.StatusGatewayTimeout
		})
		require.True(t, decode[events.Result](t, got).Duplicate)
		require.EqualValues(t, 5, read[gateway.Lobby](t, r, lobbyRoute, "playerId", "p1").Currencies["gold"])
	})

	t.Run("metrics and logs hold no id and no token", func(t *testing.T) {
		metrics := string(r.raw(t, http.MethodGet, "/metrics", "", "").body)
		require.Contains(t, metrics, `satchel_gateway_requests_total{code="403",route="/v1/players/{playerId}/lobby"} 1`)
		require.Contains(t, metrics, `satchel_gateway_requests_total{code="404",route="/v1/"} 1`)
		for _, private := range []string{readToken, writeToken, "stranger-77", "nowhere-1", "/p1/"} {
			require.NotContains(t, metrics+r.gateway.Output(), private)
		}
	})
}
