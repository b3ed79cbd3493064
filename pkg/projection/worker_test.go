package projection

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestBatchSizesSettleUnderTheTimeLimit(t *testing.T) {
	settle := func(limit int, cost func(bytes int) time.Duration) int {
		for range 40 {
			limit = resized(limit, cost(limit))
		}
		return limit
	}
	perMiB := func(d time.Duration) func(int) time.Duration {
		return func(bytes int) time.Duration { return d * time.Duration(bytes) >> 20 }
	}
	require.Equal(t, maxBatchBytes, settle(1, perMiB(time.Millisecond)))
	require.Equal(t, 2<<20, settle(maxBatchBytes, perMiB(1500*time.Millisecond)))
	// Smaller batches do not help a server that is slow whatever their size.
	require.Equal(t, smallBatchBytes, settle(maxBatchBytes, func(int) time.Duration { return time.Minute }))
}
