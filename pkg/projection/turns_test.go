package projection

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These run on synctest's clock, so their times are exact.

func TestViewsCommitOneAtATimeUnlessOneIsStuck(t *testing.T) {
	for first, wait := range map[time.Duration]time.Duration{time.Millisecond: time.Millisecond, time.Hour: longestTurn} {
		synctest.Test(t, func(t *testing.T) {
			all, start := make(turns, 1), time.Now()
			var views sync.WaitGroup
			views.Go(func() { assert.NoError(t, all.take(t.Context(), func() error { time.Sleep(first); return nil })) })
			synctest.Wait()
			require.NoError(t, all.take(t.Context(), func() error {
				require.Equal(t, wait, time.Since(start))
				return nil
			}))
			views.Wait()
			require.Empty(t, all, "every turn was passed on once")
		})
	}
}

func TestAViewRestsInProportionToItsCommit(t *testing.T) {
	const ms = time.Millisecond
	for took, cycle := range map[time.Duration]time.Duration{5 * ms: commitInterval, 100 * ms: 400 * ms, 900 * ms: 900*ms + longestRest} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			require.NoError(t, make(turns, 1).take(t.Context(), func() error { time.Sleep(took); return nil }))
			require.Equal(t, cycle, time.Since(start))
		})
	}
}

func TestAFailedCommitPassesItsTurnOn(t *testing.T) {
	all, failure := make(turns, 1), errors.New("no")
	require.ErrorIs(t, all.take(t.Context(), func() error { return failure }), failure)
	require.Empty(t, all)
}
