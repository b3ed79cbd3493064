package projection

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/views/copies"
)

// endless is a topic with no end, in which offset n holds position n+1 and each read gives a few.
type endless struct{}

func (endless) Close() {}

func (endless) Read(_ context.Context, from map[int]int64, _ time.Duration) (fetched []stream.Fetched, _ error) {
	for partition, offset := range from {
		f := stream.Fetched{Partition: partition, Next: offset + 3}
		for ; offset < f.Next; offset++ {
			value := fmt.Appendf(nil, `{"data":{"partition":%d,"position":%d}}`, partition, offset+1)
			f.Records = append(f.Records, stream.Record{Offset: offset, Value: value})
		}
		fetched = append(fetched, f)
	}
	// A real reader waits for its broker, which gives followers their turn.
	time.Sleep(time.Millisecond)
	return fetched, nil
}

func progressAt(offsets ...int64) (progress copies.Progress) {
	for _, offset := range offsets {
		progress.Partitions = append(progress.Partitions, copies.Place{Position: offset, Offset: offset})
	}
	return progress
}

func endlessFeeds(t *testing.T) *feeds {
	all := &feeds{newReader: func() stream.Reader { return endless{} }}
	t.Cleanup(all.running.Wait)
	return all
}

func TestFollowersThatComeAndGoMissNothing(t *testing.T) {
	t.Parallel()
	all := endlessFeeds(t)
	var followers sync.WaitGroup
	for seed := range uint64(4) {
		followers.Go(func() {
			rng := rand.New(rand.NewPCG(seed, 0))
			for range 10 {
				at := progressAt(rng.Int64N(50), rng.Int64N(50), rng.Int64N(50))
				f := all.follow(at)
				for range 5 {
					stretches, _, err := f.take(t.Context(), 1+rng.IntN(400))
					assert.NoError(t, err)
					b := sift(at, stretches)
					assert.NotEmpty(t, b.events)
					assert.Zero(t, b.skipped)
					at = b.progress
					f.advance(at)
				}
				f.leave()
			}
		})
	}
	followers.Wait()
	require.Empty(t, all.open)
}

func TestAFarFollowerReadsAloneUntilItIsNear(t *testing.T) {
	t.Parallel()
	all := endlessFeeds(t)
	serving, rebuilding := all.follow(progressAt(10*nearRecords)), all.follow(progressAt(0))
	defer serving.leave()
	defer rebuilding.leave()
	require.NotSame(t, serving.feed, rebuilding.feed)

	near := progressAt(10*nearRecords - 5)
	rebuilding.advance(near)
	require.Same(t, serving.feed, rebuilding.feed)
	stretches, _, err := rebuilding.take(t.Context(), 1)
	require.NoError(t, err)
	require.Len(t, sift(near, stretches).events, 1)
}
