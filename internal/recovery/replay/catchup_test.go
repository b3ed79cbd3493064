package replay_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/recovery/replay"
	"github.com/satchel/satchel/internal/store"
)

func TestACatchUpAppliesOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	r, name := rig.New(t, 2), testenv.Database(t).StateName()
	next := r.StateIn(name)
	catchUp := func(s replay.Store) (*replay.Summary, error) {
		return r.Replay(t.Context(), replay.Config{Store: s, CatchUp: true})
	}
	refused := func(s replay.Store, why string) {
		t.Helper()
		_, err := catchUp(s)
		require.ErrorContains(t, err, why)
	}
	replayAll := func() {
		_, err := r.Replay(t.Context(), replay.Config{Store: next})
		require.NoError(t, err)
	}
	play := func(seed uint64, count int) {
		defer r.Serve(t).Stop()
		r.Play(t, seed, count)
	}
	play(1, 150)
	refused(next, "follows a `replay --all` that finished")
	refused(r.Store, "no processor has served since")

	replayAll()
	for seed, count := range []int{0, 200, 0, 1} {
		if count > 0 {
			play(uint64(seed+2), count)
		}
		summary, err := catchUp(next)
		require.NoError(t, err)
		require.EqualValues(t, count, summary.Events)
		require.Equal(t, r.State(t), r.BackupOf(t, name).State())
	}

	play(9, 10)
	_, err := catchUp(hooked{next, func(int) error { return context.Canceled }})
	require.ErrorIs(t, err, replay.ErrUnfinished)
	refused(next, "replay without it")
	replayAll()
	require.Equal(t, r.State(t), r.BackupOf(t, name).State())

	moved := partitions(t, next)[0].Published
	moved.Offset = 0
	require.NoError(t, next.LowerPublished(t.Context(), map[int]store.Published{0: moved}))
	refused(next, "does not have the database's last event")
}
