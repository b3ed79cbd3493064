package gateway_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/satchel/satchel/internal/harness/testenv"
)

// TestStaff runs its steps in order on one namespace. Each has players of its own.
func TestStaff(t *testing.T) {
	t.Parallel()
	env := testenv.New(t, 2)
	env.Start(t, "processor")
	env.Start(t, "projector")
	o := openOffice(t, env)

	t.Run("no route escapes its audience", func(t *testing.T) { checkAudiences(t, o) })
	t.Run("service tokens", func(t *testing.T) { checkServiceTokens(t, o) })
	t.Run("signing in", func(t *testing.T) { checkSigningIn(t, o) })
	t.Run("sessions", func(t *testing.T) { checkSessions(t, o) })
	t.Run("signing out of the console", func(t *testing.T) { checkSigningOut(t, o) })
	t.Run("actions", func(t *testing.T) { checkActions(t, o) })
	t.Run("approvals", func(t *testing.T) { checkApprovals(t, o) })
	t.Run("acting on a player", func(t *testing.T) { checkPlayerActions(t, o) })
	t.Run("acting on the game", func(t *testing.T) { checkGameActions(t, o) })

	var metrics string
	for _, r := range *o.gateways.Load() {
		metrics += string(r.raw(t, http.MethodGet, "/metrics", "", "").body)
	}
	for route := range o.routes {
		tried := strings.Contains(metrics, `satchel_gateway_requests_total{code="200",route="`+route+`"}`)
		assert.True(t, tried || !aboutStaff(route), "%s is not tried", route)
	}
}

func aboutStaff(route string) bool {
	return slices.Contains(gameRoutes, route) ||
		strings.HasPrefix(route, "/v1/actions/") || strings.HasPrefix(route, "/v1/jobs") || strings.HasPrefix(route, staffLogRoute)
}
