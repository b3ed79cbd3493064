package traffic_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/harness/traffic"
	"github.com/satchel/satchel/pkg/client"
)

func TestRun(t *testing.T) {
	env := testenv.New(t, 4)
	env.Start(t, "processor")
	c, err := env.NewClient()
	require.NoError(t, err)
	defer c.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()

	t.Run("a count of commands", func(t *testing.T) {
		var answered, applied int
		require.NoError(t, traffic.Run(ctx, c, traffic.Options{Seed: 1, Players: 30, InFlight: 60, Commands: 600, OnAnswer: func(a traffic.Answer) {
			require.Equal(t, a.Command.RequestID, a.Result.RequestID)
			if answered++; a.Err == nil {
				applied++
			}
		}}))
		assert.Equal(t, 600, answered)
		assert.Greater(t, applied, 500)
	})

	t.Run("a rate, until stopped", func(t *testing.T) {
		stop, start, answered := make(chan struct{}), time.Now(), 0
		require.NoError(t, traffic.Run(ctx, c, traffic.Options{Seed: 2, Rate: 50, Stop: stop, OnAnswer: func(a traffic.Answer) {
			require.NotEmpty(t, a.Result.Status, "stopping waits for results")
			if answered++; answered == 20 {
				close(stop)
			}
		}}))
		require.NoError(t, ctx.Err())
		assert.LessOrEqual(t, float64(answered-1), 50*time.Since(start).Seconds())
	})

	t.Run("a closed client", func(t *testing.T) {
		c.Close()
		require.ErrorIs(t, traffic.Run(ctx, c, traffic.Options{Seed: 3}), client.ErrClosed)
	})
}
