package processor_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/store"
)

// PostgreSQL raises the format in one transaction, so it has no such state.
func TestALaneOnMongoFinishesAnInterruptedUpgrade(t *testing.T) {
	r := newRig(t)
	_, err := r.store.Prepare(t.Context(), store.Settings{Format: format.One, Partitions: partitionCount, Secret: []byte("secret")})
	require.NoError(t, err)
	r.run(r.config(), 0)
	r.send(grant(alice, "before", 1))
	r.await("before")
	require.NoError(t, r.store.TakeOver(t.Context(), []int{1}, "frozen", format.One))

	r.change("settings", `{"_id":"settings"}`, `{"format":2}`, "")
	testenv.Eventually(t, "the other partition's owner to be fenced", func() bool {
		stored, err := r.store.Partitions(t.Context())
		require.NoError(t, err)
		return stored[1].Token != "frozen"
	})
	r.send(grant(alice, "after", 1))
	require.EqualValues(t, 2, r.gold("after"))
	require.Equal(t, 2, r.events()[1].Data.SchemaVersion)
}
