package gateway_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/events"
)

const onceKeyRoute = "/v1/once-keys/{key}"

func checkOnceKeys(t *testing.T, r *rig) {
	type spender struct {
		Key, PlayerID, RequestID string
		SpentAt                  time.Time
	}
	for _, key := range append([]string{"GPA.3312/a+b==", strings.Repeat("k", 128)}, oddIDs...) {
		overdraft, first, second := client.Consume("pauper", gold(1)), client.Grant("payer", gold(1)), client.Grant("copier", gold(1))
		overdraft.OnceKey, first.OnceKey, second.OnceKey = key, key, key
		require.ErrorIs(t, decode[events.Result](t, r.post(t, overdraft)).Error, events.InsufficientFunds)
		r.refused(t, http.StatusNotFound, "no spent once key", onceKeyRoute, "key", key)

		before := time.Now().Truncate(time.Millisecond)
		require.Nil(t, decode[events.Result](t, r.post(t, first)).Error)
		after := time.Now()
		require.ErrorIs(t, decode[events.Result](t, r.post(t, second)).Error, events.AlreadyUsed)
		got := read[spender](t, r, onceKeyRoute, "key", key)
		require.Equal(t, spender{key, "payer", first.RequestID, got.SpentAt}, got)
		require.WithinRange(t, got.SpentAt, before, after)
	}
	r.refused(t, http.StatusUnprocessableEntity, "path.key", onceKeyRoute, "key", strings.Repeat("k", 129))
}
