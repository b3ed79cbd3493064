package gateway_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
)

// checkReplaying leaves a partition held, so it comes last.
func checkReplaying(t *testing.T, r *rig) {
	held, other := "smith", "x"
	for stream.PartitionOf(other, 2) == stream.PartitionOf(held, 2) {
		other += "x"
	}
	require.NoError(t, r.env.State().BeginReplay(t.Context(), []int{stream.PartitionOf(held, 2)}, "a replay"))
	testenv.Eventually(t, "the gateway to notice", func() bool {
		return r.call(t, bagRoute, readToken, "", "playerId", held).status != http.StatusOK
	})
	r.refused(t, http.StatusServiceUnavailable, "being replayed", bagRoute, "playerId", held)
	r.refused(t, http.StatusServiceUnavailable, "being replayed", answerRoute, "playerId", held, "requestId", "any")
	r.refused(t, http.StatusServiceUnavailable, "being replayed", onceKeyRoute, "key", "unspent")
	read[bag](t, r, bagRoute, "playerId", other)
}
