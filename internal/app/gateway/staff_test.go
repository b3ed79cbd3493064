package gateway_test

import (
	"testing"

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
}
