package processor

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/log/stream"
)

// backlog holds the sizes of each partition's records. A read goes round, and returns about 4 MiB.
type backlog struct {
	stream.Reader
	sizes [][]int
	next  int
}

func (b *backlog) Read(_ context.Context, from map[int]int64, _ time.Duration) (all []stream.Fetched, _ error) {
	for turn, budget := 0, 4<<20; turn < len(b.sizes) && budget > 0; turn, b.next = turn+1, (b.next+1)%len(b.sizes) {
		offset, wanted := from[b.next]
		if !wanted {
			continue
		}
		fetched := stream.Fetched{Partition: b.next, Next: offset}
		for _, size := range b.sizes[b.next][offset:] {
			fetched.Records = append(fetched.Records, stream.Record{Offset: fetched.Next, Value: make([]byte, size)})
			fetched.Next, budget = fetched.Next+1, budget-size
		}
		all = append(all, fetched)
	}
	return all, nil
}

func TestQueuesAreBoundedTogetherAndLoseNothing(t *testing.T) {
	const quiet = 80
	log := &backlog{}
	l := &Lane{Config: Config{Clock: clock.System{}}, reader: log}
	for number := range quiet + 1 {
		log.sizes = append(log.sizes, [][]int{{100, 500 << 10, 100}, {900 << 10}}[number%2])
		l.partitions = append(l.partitions, &partition{number: number, token: "held"})
	}
	log.sizes[quiet] = []int{100}
	fetch := func() (held int) {
		require.NoError(t, l.fetch(t.Context()))
		for _, p := range l.partitions {
			for _, a := range p.queue {
				held += len(a.Value)
			}
		}
		require.Less(t, held, queueBytes*3/2+5<<20)
		return held
	}
	for range 30 {
		fetch()
	}
	assert.Len(t, l.partitions[quiet].queue, 1, "full queues keep no small record out")

	served := make([][]int, len(log.sizes))
	for fetch() > 0 {
		for _, p := range l.partitions {
			if len(p.queue) > 0 {
				require.EqualValues(t, len(served[p.number]), p.queue[0].Offset)
				served[p.number], p.queue = append(served[p.number], len(p.queue[0].Value)), p.queue[1:]
				require.EqualValues(t, len(served[p.number]), p.offsetAfter(0))
			}
		}
	}
	assert.Equal(t, log.sizes, served)
}
