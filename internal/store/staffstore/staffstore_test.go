package staffstore_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/store/staffstore"
)

func TestRecords(t *testing.T) {
	t.Parallel()
	ctx, records := t.Context(), testenv.Database(t).Staff()
	require.NoError(t, records.Prepare(ctx))
	require.NoError(t, records.Prepare(ctx))
	record := func(id string, life time.Duration) staffstore.Record {
		return staffstore.Record{ID: id, List: "open", ExpiresAt: time.Now().Add(life), Body: []byte(id)}
	}
	version := func(id string) int64 {
		got, err := records.Get(ctx, id)
		require.NoError(t, err)
		return got.Version
	}

	for was := range int64(2) {
		var winners atomic.Int32
		var writers sync.WaitGroup
		for range 4 {
			writers.Go(func() {
				contested := record("contested", time.Hour)
				contested.Version = was
				if err := records.Put(ctx, contested); err == nil {
					winners.Add(1)
				} else {
					assert.ErrorIs(t, err, staffstore.ErrChanged)
				}
			})
		}
		writers.Wait()
		require.EqualValues(t, 1, winners.Load())
		require.Equal(t, was+1, version("contested"))
	}

	require.NoError(t, records.Put(ctx, record("late", 2*time.Hour)))
	require.NoError(t, records.Put(ctx, record("expired", -time.Second)))
	require.Zero(t, version("expired"))
	listed, err := records.List(ctx, "open", 10)
	require.NoError(t, err)
	require.Len(t, listed, 2)
	require.Equal(t, "late", string(listed[0].Body))
	require.NoError(t, records.Put(ctx, record("expired", time.Hour)), "an expired record frees its id")

	require.NoError(t, records.Delete(ctx, "late"))
	require.Zero(t, version("late"))
}
