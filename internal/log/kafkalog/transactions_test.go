package kafkalog_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
)

// transactor is a transactional producer to partition 0.
type transactor struct {
	*kgo.Client
	topic string
	open  []*kgo.Record
}

func (c cluster) transactor(t *testing.T, topic string, number int) *transactor {
	return &transactor{Client: c.other(t, kgo.TransactionalID(fmt.Sprint(topic, "-", number)), kgo.ProducerLinger(0)), topic: topic}
}

func (p *transactor) write(t *testing.T, values ...string) {
	if len(p.open) == 0 {
		require.NoError(t, p.BeginTransaction())
	}
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: p.topic, Value: []byte(value)})
	}
	require.NoError(t, p.ProduceSync(t.Context(), records...).FirstErr())
	p.open = append(p.open, records...)
}

// end returns the records that it committed.
func (p *transactor) end(t *testing.T, commit kgo.TransactionEndTry) (committed []*kgo.Record) {
	require.NoError(t, p.EndTransaction(t.Context(), commit))
	committed, p.open = p.open, nil
	if !commit {
		return nil
	}
	return committed
}

func (c cluster) awaitEnd(t *testing.T, topic string, end int64) {
	testenv.Eventually(t, "the markers are written", func() bool {
		bounds, err := c.Bounds(t.Context(), topic)
		return err == nil && bounds[0].End >= end
	})
}

func TestOnlyCommittedRecordsAreReadFromEveryOffset(t *testing.T) {
	t.Parallel()
	c := shared(t)
	topic := c.create(t, 1)
	producers := []*transactor{c.transactor(t, topic, 0), c.transactor(t, topic, 1), c.transactor(t, topic, 2), c.transactor(t, topic, 3)}
	random := rand.New(rand.NewPCG(1, 2))
	committed := map[int64]string{}
	var end int64
	aborted := 0
	finish := func(p *transactor) {
		kept := p.end(t, random.IntN(2) == 0)
		for _, record := range kept {
			committed[record.Offset] = string(record.Value)
		}
		if len(kept) == 0 {
			aborted++
		}
		end++ // the marker
	}
	for step := range 80 {
		value := fmt.Sprint("step ", step)
		switch p, roll := producers[random.IntN(len(producers))], random.IntN(10); {
		case roll == 0:
			plain := c.Append(t.Context(), []stream.Batch{streamtest.Batch(topic, 0, value)})[0]
			require.NoError(t, plain.Err)
			committed[plain.Last] = value
			end++
		case roll < 6 && len(p.open) > 0:
			finish(p)
		default:
			values := []string{value + "a", value + "b", value + "c"}[:1+random.IntN(3)]
			p.write(t, values...)
			end += int64(len(values))
		}
	}
	for _, p := range producers {
		if len(p.open) > 0 {
			finish(p)
		}
	}
	require.Greater(t, aborted, 5, "the seed must abort some transactions")
	c.awaitEnd(t, topic, end)

	var want []string
	for from := end - 1; from >= 0; from-- {
		if value, ok := committed[from]; ok {
			want = slices.Insert(want, 0, value)
		}
		require.Equal(t, want, streamtest.Values(streamtest.Range(t, c, topic, 0, from, end)), "from offset %d", from)
	}
	require.Len(t, want, len(committed))
}

func TestAnOpenTransactionHoldsBackWhatFollows(t *testing.T) {
	t.Parallel()
	c := shared(t)
	topic := c.create(t, 1)
	streamtest.Append(t, c, topic, 0, "before")
	p := c.transactor(t, topic, 0)
	p.write(t, "undecided")
	streamtest.Append(t, c, topic, 0, "after")

	bounds, err := c.Bounds(t.Context(), topic)
	require.NoError(t, err)
	require.Equal(t, []stream.Bounds{{End: 1, HighWatermark: 3}}, bounds)
	reader := c.NewReader(topic)
	defer reader.Close()
	fetched, err := reader.Read(t.Context(), map[int]int64{0: 0}, 0)
	require.NoError(t, err)
	require.Equal(t, []string{"before"}, streamtest.Values(fetched[0].Records))
	require.Equal(t, [3]int64{1, 1, 3}, [3]int64{fetched[0].Next, fetched[0].End, fetched[0].HighWatermark})

	for i, wait := range []time.Duration{0, patience} {
		streamtest.Append(t, c, topic, 0, "later")
		fetched, err = reader.Read(t.Context(), map[int]int64{0: 1}, wait)
		require.NoError(t, err)
		require.Equal(t, []stream.Fetched{{Next: 1, End: 1, HighWatermark: int64(4 + i)}}, fetched, "an idle read tells of what waits")
		fetched, err = reader.Read(t.Context(), map[int]int64{0: 1}, 0)
		require.NoError(t, err)
		require.Empty(t, fetched, "and tells once")
	}

	p.end(t, kgo.TryAbort)
	c.awaitEnd(t, topic, 6)
	require.Equal(t, []string{"before", "after", "later", "later"}, streamtest.Values(streamtest.Records(t, c, topic, 0)))
	fetched, err = reader.Read(t.Context(), map[int]int64{0: 5}, patience)
	require.NoError(t, err)
	require.Equal(t, []stream.Fetched{{Next: 6, End: 6, HighWatermark: 6}}, fetched, "a lone marker is progress")
}
