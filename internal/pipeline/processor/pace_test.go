package processor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/log/stream"
)

func TestACommandCostsItsScarcestResource(t *testing.T) {
	assert.Equal(t, time.Second, costOf(time.Second, 1, 1))
	assert.Equal(t, 100*time.Millisecond, costOf(0, 1_000_000, 1))
	assert.Equal(t, batchBudget, costOf(0, 1, batchBytes))
}

func TestPlan(t *testing.T) {
	l := &Lane{Config: Config{Clock: clock.System{}, MaxBatch: 12}}
	for number, queued := range []int{20, 20, 1, 20, 20} {
		p := &partition{number: number, pace: pace{limit: 12}}
		p.enqueue(stream.Fetched{Records: make([]stream.Record, queued)}, queueBytes)
		l.partitions = append(l.partitions, p)
	}
	l.partitions[0].pace = pace{limit: 2, heavy: true}
	l.partitions[3].pace = pace{limit: 3, doubted: 1, servedAt: time.Now()}
	l.partitions[4].pace = pace{limit: 1, doubted: 1}
	plan := func() (numbers [2][]int) {
		shared, alone := l.plan()
		for i, batch := range [][]*arrival{shared, alone} {
			for _, a := range batch {
				numbers[i] = append(numbers[i], a.partition.number)
			}
		}
		return numbers
	}

	assert.Equal(t, [2][]int{{2, 1, 1, 1, 1, 1, 1, 0, 0}, {4}}, plan(), "small queues first, heavy ones last, and the doubted in turn")
	l.partitions[2].queue[0].Value = make([]byte, 1000)
	assert.Equal(t, 1, plan()[0][0], "one large command waits for many small ones")
	l.heavyAfter = time.Now().Add(time.Hour)
	assert.NotContains(t, plan()[0], 0, "a heavy partition rests while light ones wait")
	l.partitions = l.partitions[:1]
	assert.Equal(t, [2][]int{{0, 0}}, plan(), "but not while the lane would be idle")
	l.partitions[0].queue[0].Value = make([]byte, batchBytes)
	assert.Equal(t, [2][]int{{0}}, plan(), "large records fill a batch too")
}

func TestARecordIsDatedByTheLastSightingWithoutIt(t *testing.T) {
	w, start := &watermarks{partitions: map[int]*watermark{}}, time.Now()
	second := func(n int) time.Time { return start.Add(time.Duration(n) * time.Second) }
	see := func(n int, end, high, committed int64) {
		w.note(0, stream.Bounds{End: end, HighWatermark: high}, second(n), committed)
	}
	see(0, 5, 5, 0)
	see(1, 5, 5, 0)
	see(2, 5, 8, 5)
	see(9, 5, 9, 5)
	assert.Zero(t, w.absentAt(0, 4), "a backlog from before the start has no date")
	assert.Equal(t, second(1), w.absentAt(0, 7), "nor is a record dated late because a transaction hid it")
	assert.Equal(t, second(2), w.absentAt(0, 8))
	_, held := w.last(0)
	assert.True(t, held)
	see(10, 8, 9, 5)
	_, held = w.last(0)
	assert.False(t, held, "this is another transaction")

	for n := range int64(2 * maxSightings) {
		see(11+int(n), 10+n, 10+n, 9)
	}
	assert.Len(t, w.partitions[0].sightings, maxSightings+1)
	assert.Equal(t, second(10), w.absentAt(0, 9))
	see(5000, 1, 1, 0)
	assert.Zero(t, w.absentAt(0, 0), "a recreated topic starts again")
}
