package kafkalog_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
)

// produceBatch sends a batch as it is, and returns the broker's error code.
func (c cluster) produceBatch(t testing.TB, topic string, partition int, batch kmsg.RecordBatch) int16 {
	request := kmsg.NewPtrProduceRequest()
	request.Acks, request.TimeoutMillis = -1, int32(patience.Milliseconds())
	request.Topics = []kmsg.ProduceRequestTopic{{
		Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: int32(partition), Records: kafkalog.Seal(batch)}},
	}}
	response, err := request.RequestWith(t.Context(), c.other(t, kgo.MaxVersions(kversion.V3_0_0())))
	require.NoError(t, err)
	return response.Topics[0].Partitions[0].ErrorCode
}

func TestHugeBatchesHoldUpNoOtherPartitionAndLoseNothing(t *testing.T) {
	t.Parallel()
	const size, neighbour = 257 << 20, 3
	c := shared(t)
	topic := c.create(t, neighbour+1)
	huge := kafkalog.Codecs[0].Around(kafkalog.Entry{ValueZeros: size})
	from := map[int]int64{}
	for partition, batch := range []kmsg.RecordBatch{huge, huge, kafkalog.Widen(huge, 27)} {
		require.Zero(t, c.produceBatch(t, topic, partition, batch))
		streamtest.Append(t, c, topic, partition, "last")
		from[partition] = 0
	}
	streamtest.Append(t, c, topic, neighbour, "neighbour")
	from[neighbour] = 0

	reader := c.NewReader(topic)
	defer reader.Close()
	records := map[int][]stream.Record{}
	for len(from) > 0 {
		fetched, err := reader.Read(t.Context(), from, patience)
		require.NoError(t, err)
		for _, f := range fetched {
			require.NoError(t, f.Err)
			if f.Partition == neighbour {
				require.Less(t, len(records[0])+len(records[1])+len(records[2]), 9, "the neighbour waited for the huge batches")
			}
			records[f.Partition] = append(records[f.Partition], f.Records...)
			if from[f.Partition] = f.Next; f.Next == f.End {
				delete(from, f.Partition)
			}
		}
	}
	for partition := range neighbour {
		got := records[partition]
		require.Len(t, got, 4)
		require.Equal(t, size, len(got[1].Value)+got[1].Omitted)
		got[1].Value = nil
		require.Equal(t, []string{"before", "", "after", "last"}, streamtest.Values(got))
	}
}

func TestTheCallerMovesWithinALargeBatch(t *testing.T) {
	t.Parallel()
	const count = 60_000
	c := shared(t)
	topic := c.create(t, 1)
	require.Zero(t, c.produceBatch(t, topic, 0, kafkalog.Codecs[0].Pack(count, func(int) kafkalog.Entry { return kafkalog.Entry{} })))
	reader := c.NewReader(topic)
	defer reader.Close()
	for _, offset := range []int64{0, 0, 50_000, 7, count - 1} {
		for found := false; !found; {
			fetched, err := reader.Read(t.Context(), map[int]int64{0: offset}, 0)
			require.NoError(t, err)
			require.Len(t, fetched, 1, "a partition that is being unpacked is not silent")
			require.NoError(t, fetched[0].Err)
			require.Equal(t, offset+int64(len(fetched[0].Records)), fetched[0].Next)
			if found = len(fetched[0].Records) > 0; found {
				require.Equal(t, offset, fetched[0].Records[0].Offset)
			}
		}
	}
	require.Len(t, streamtest.Records(t, c, topic, 0), count)
}
