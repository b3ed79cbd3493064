package cluster

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

// The first eight partitions get the burden. The ninth is the neighbour's, and shares a lane with
// the first.
const burdened, street = 8, burdened + 1

// burdens prepare an input, and return what sends it.
var burdens = []struct {
	name    string
	prepare func(*cluster) (send func())
}{
	{"nothing", func(*cluster) func() { return func() {} }},
	{"lane-wedge", func(c *cluster) func() { return c.wedges(1, 1) }},
	{"eight-wedges", func(c *cluster) func() { return c.wedges(burdened, 1) }},
	{"heavy-stream", func(c *cluster) func() { return c.wedges(1, 20) }},
	{"heavy-streams", func(c *cluster) func() { return c.wedges(burdened, 4) }},
	{"retries", func(c *cluster) func() { return c.retries(1, 2000) }},
	{"distinct-retries", func(c *cluster) func() { return c.retries(200, 1) }},
	{"zstd-bombs", func(c *cluster) func() { return c.bombs(burdened, 250<<20, 0) }},
	{"wide-window-bombs", func(c *cluster) func() { return c.bombs(burdened, 257<<20, 0, zstd.WithWindowSize(128<<20)) }},
	{"ten-million-headers", func(c *cluster) func() { return c.bombs(1, 0, 10_000_000) }},
}

// BenchmarkNeighbour reports the longest that a player on another partition waits while a
// processor works through each input, and that processor's peak resident memory.
func BenchmarkNeighbour(b *testing.B) {
	for _, burden := range burdens {
		b.Run(burden.name, func(b *testing.B) {
			c := newCluster(b, testenv.New(b, street))
			processor := c.Start(b, "processor")
			var longest time.Duration
			for b.Loop() {
				send := burden.prepare(c)
				c.must(resident(burdened), commands.Grant(gold(1)))
				ctx, done := context.WithCancel(b.Context())
				var neighbour sync.WaitGroup
				neighbour.Go(func() {
					for ctx.Err() == nil {
						start := time.Now()
						_, err := c.client.Do(b.Context(), client.Grant(resident(burdened), gold(1)))
						assert.NoError(b, err)
						longest = max(longest, time.Since(start))
					}
				})
				send()
				c.drain()
				done()
				neighbour.Wait()
			}
			b.ReportMetric(longest.Seconds(), "longest-wait-s")
			b.ReportMetric(processor.PeakMiB(b), "peak-MiB")
		})
	}
}

func TestTheHeaviestBatchIsAnsweredAndSIGTERMEndsAStreamOfThem(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testenv.New(t, street))
	processor := c.Start(t, "processor")
	c.wedges(1, 1)()
	c.drain()
	c.wedges(1, 500)()
	c.must(resident(burdened), commands.Grant(gold(1)))
	stop(t, processor)
	stored, err := c.store.Partitions(t.Context())
	require.NoError(t, err)
	assert.Less(t, stored[0].Offset, int64(500), "neither the neighbour nor the signal waited for the stream")
}

func resident(partition int) string {
	for i := 0; ; i++ {
		if name := fmt.Sprint("resident", i); stream.PartitionOf(name, street) == partition {
			return name
		}
	}
}

// drain waits until the burdened partitions have answered all that they were sent.
func (c *cluster) drain() {
	var last []commands.Command
	for partition := range burdened {
		last = append(last, client.Grant(resident(partition), gold(1)))
	}
	require.Equal(c.t, burdened, tally(c.all(last...))[""])
}

func (c *cluster) record(command commands.Command) stream.Record {
	value, err := command.MarshalJSON()
	require.NoError(c.t, err)
	return stream.Record{Key: []byte(command.PlayerID), Value: value}
}

func (c *cluster) append(batches ...stream.Batch) {
	for _, outcome := range c.Kafka.Append(c.t.Context(), batches) {
		require.NoError(c.t, outcome.Err)
	}
}

const stacks = 2000

var allOre = client.Items("1002", 99*stacks)

// wedges are batches that exchange 2,000 stacks 100 times.
func (c *cluster) wedges(partitions, each int) (send func()) {
	steps := commands.Batch{Commands: slices.Repeat([]commands.Payload{commands.Exchange{Take: allOre, Give: allOre}}, 100)}
	batches := make([]stream.Batch, partitions)
	for partition := range batches {
		c.must(resident(partition), commands.PlayerUpdate{BagSlots: new(stacks)})
		c.all(client.Grant(resident(partition), allOre))
		batches[partition] = stream.Batch{Topic: c.Namespace.Commands(), Partition: partition}
		for range each {
			batches[partition].Records = append(batches[partition].Records, c.record(client.NewCommand(resident(partition), steps)))
		}
	}
	return func() { c.append(batches...) }
}

// retries repeat requests that each changed 2,000 slots. Their results have a topic of their own,
// so that the neighbour's client need not read them.
func (c *cluster) retries(requests, each int) (send func()) {
	replyTo := c.Namespace.Results() + ".large"
	if _, err := c.Kafka.Describe(c.t.Context(), replyTo); err != nil {
		require.NoError(c.t, c.Kafka.CreateTopic(c.t.Context(), replyTo, kafkalog.TopicSettings{Partitions: 1, Replicas: 1}))
		c.t.Cleanup(func() { assert.NoError(c.t, c.Kafka.DeleteTopics(context.Background(), replyTo)) })
	}
	c.must(resident(0), commands.PlayerUpdate{BagSlots: new(stacks)})
	c.all(client.NewCommand(resident(0), commands.Consume(allOre)))
	batch := stream.Batch{Topic: c.Namespace.Commands()}
	for i := range requests {
		command := client.NewCommand(resident(0), []commands.Payload{commands.Grant(allOre), commands.Consume(allOre)}[i%2])
		command.ReplyTo = replyTo
		batch.Records = append(batch.Records, c.record(command))
	}
	c.append(batch)
	c.drain()
	batch.Records = slices.Repeat(batch.Records, each)
	return func() { c.append(batch) }
}

// bombs are zstd batches of one record, whose value and headers are all zeros.
func (c *cluster) bombs(partitions, valueBytes, headers int, options ...zstd.EOption) (send func()) {
	// Attributes, the two deltas and an empty key come before the value.
	body := binary.AppendVarint([]byte{0, 0, 0, 0}, int64(valueBytes))
	body = binary.AppendVarint(append(body, make([]byte, valueBytes)...), int64(headers))
	body = append(body, make([]byte, 2*headers)...)
	var packed bytes.Buffer
	packer, err := zstd.NewWriter(&packed, options...)
	require.NoError(c.t, err)
	for _, part := range [][]byte{binary.AppendVarint(nil, int64(len(body))), body} {
		_, err = packer.Write(part)
		require.NoError(c.t, err)
	}
	require.NoError(c.t, packer.Close())

	const zstdCodec, lengthEnd, checksumEnd = 4, 12, 21
	now := time.Now().UnixMilli()
	batch := kmsg.RecordBatch{
		Magic: 2, Attributes: zstdCodec, FirstTimestamp: now, MaxTimestamp: now,
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, PartitionLeaderEpoch: -1, NumRecords: 1, Records: packed.Bytes(),
	}
	draft := batch.AppendTo(nil)
	batch.Length, batch.CRC = int32(len(draft)-lengthEnd), int32(crc32.Checksum(draft[checksumEnd:], crc32.MakeTable(crc32.Castagnoli)))
	producer, err := kgo.NewClient(kgo.SeedBrokers(c.KafkaConfig.Brokers...), kgo.MaxVersions(kversion.V3_0_0()))
	require.NoError(c.t, err)
	c.t.Cleanup(producer.Close)
	return func() {
		for partition := range int32(partitions) {
			request := kmsg.NewPtrProduceRequest()
			request.Acks, request.TimeoutMillis = -1, 60_000
			request.Topics = []kmsg.ProduceRequestTopic{{
				Topic: c.Namespace.Commands(), Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: batch.AppendTo(nil)}},
			}}
			response, err := request.RequestWith(c.t.Context(), producer)
			require.NoError(c.t, err)
			require.Zero(c.t, response.Topics[0].Partitions[0].ErrorCode)
		}
	}
}
