package kafkalog_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
)

const patience = time.Minute

// cluster is a client of some brokers, with what the tests need around it.
type cluster struct {
	*kafkalog.Client
	brokers []string
}

func connect(t testing.TB, brokers []string) cluster {
	client := kafkalog.New(kafkalog.Config{Brokers: brokers})
	t.Cleanup(client.Close)
	return cluster{client, brokers}
}

// shared is the broker of this test run: the embedded one or Apache Kafka.
func shared(t testing.TB) cluster { return connect(t, strings.Split(testenv.Brokers(t), ",")) }

func (c cluster) topicName(t testing.TB) string {
	topic := "test-" + rand.Text()
	t.Cleanup(func() { _ = c.DeleteTopics(context.Background(), topic) }) // the test may have removed it
	return topic
}

func (c cluster) create(t testing.TB, partitions int) string {
	topic := c.topicName(t)
	c.createAs(t, topic, partitions, map[string]string{"max.message.bytes": "2097152"})
	return topic
}

func (c cluster) createAs(t testing.TB, topic string, partitions int, config map[string]string) {
	require.NoError(t, c.CreateTopic(t.Context(), topic, kafkalog.TopicSettings{Partitions: partitions, Replicas: 1, Config: config}))
	testenv.Eventually(t, "the topic is usable", func() bool {
		bounds, err := c.Bounds(t.Context(), topic)
		return err == nil && len(bounds) == partitions
	})
}

// other returns an independent client, franz-go, which sends each record where it is told.
func (c cluster) other(t testing.TB, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(c.brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }), kgo.MetadataMinAge(20*time.Millisecond))...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func TestConformance(t *testing.T) {
	t.Parallel()
	c := shared(t)
	streamtest.Run(t, streamtest.Subject{
		Log:    c,
		Create: func(t *testing.T, partitions int) string { return c.create(t, partitions) },
		Recreate: func(t *testing.T, topic string, partitions int) {
			// Another client does it, so that the one under test is left with a stale view.
			admin := shared(t)
			require.NoError(t, admin.DeleteTopics(t.Context(), topic))
			admin.createAs(t, topic, partitions, nil)
		},
		Trim: func(t *testing.T, topic string, partition int, start int64) {
			require.NoError(t, c.DeleteRecords(t.Context(), topic, partition, start))
			require.NoError(t, c.DeleteRecords(t.Context(), topic, partition, start), "it may be repeated")
			require.ErrorIs(t, c.DeleteRecords(t.Context(), topic, partition, start+1000), stream.ErrOutOfRange)
		},
	})
}

func TestADeletedTopicIsGoneAtOnce(t *testing.T) {
	t.Parallel()
	c := shared(t)
	for range 20 {
		topic := c.create(t, 4)
		require.NoError(t, c.DeleteTopics(t.Context(), topic))
		_, err := c.Describe(t.Context(), topic)
		require.ErrorIs(t, err, stream.ErrNoTopic)
	}
}

func TestReadsEveryCodec(t *testing.T) {
	t.Parallel()
	c := shared(t)
	codecs := []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	topic := c.create(t, len(codecs))
	var values []string
	for i := range 200 {
		values = append(values, fmt.Sprintf("%0500d", i))
	}
	for partition, codec := range codecs {
		var records []*kgo.Record
		for _, value := range values {
			records = append(records, &kgo.Record{Topic: topic, Partition: int32(partition), Value: []byte(value)})
		}
		require.NoError(t, c.other(t, kgo.ProducerBatchCompression(codec)).ProduceSync(t.Context(), records...).FirstErr())
		require.EqualValues(t, partition, records[100].Attrs.CompressionType(), "the producer did not use the codec")
		require.Equal(t, values[50:], streamtest.Values(streamtest.Range(t, c, topic, partition, 50, 200)))
	}
}

func TestAnotherClientReadsWhatIsAppended(t *testing.T) {
	t.Parallel()
	c := shared(t)
	topic := c.create(t, 1)
	small, large := "small", strings.Repeat("large ", 50_000)
	streamtest.Append(t, c, topic, 0, small)
	streamtest.Append(t, c, topic, 0, large)

	consumer := c.other(t, kgo.ConsumeTopics(topic))
	var records []*kgo.Record
	for len(records) < 2 {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		fetches := consumer.PollFetches(ctx)
		cancel()
		require.NoError(t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	require.Equal(t, []string{small, large}, []string{string(records[0].Value), string(records[1].Value)})
	require.EqualValues(t, kgo.CodecNone, records[0].Attrs.CompressionType())
	require.EqualValues(t, kgo.CodecGzip, records[1].Attrs.CompressionType(), "KafkaJS reads no other codec")
}

func TestAppendFindsASmallerMessageLimit(t *testing.T) {
	t.Parallel()
	c := shared(t)
	topic := c.topicName(t)
	c.createAs(t, topic, 1, map[string]string{"max.message.bytes": "1000"})
	var values []string
	for range 200 {
		values = append(values, rand.Text())
	}
	streamtest.Append(t, c, topic, 0, values...)
	require.Equal(t, values, streamtest.Values(streamtest.Records(t, c, topic, 0)))
}

func TestAppendRefusesWhatNoRequestCouldCarry(t *testing.T) {
	t.Parallel()
	c := shared(t)
	batch := stream.Batch{Topic: c.create(t, 1), Records: []stream.Record{{Value: make([]byte, 17<<20)}}}
	require.ErrorIs(t, c.Append(t.Context(), []stream.Batch{batch})[0].Err, stream.ErrRefused)
}

func TestReadIsBoundedAfterDecompression(t *testing.T) {
	t.Parallel()
	c := shared(t)
	topic := c.create(t, 1)
	for range 4 {
		streamtest.Append(t, c, topic, 0, strings.Repeat("x", 600<<10))
	}
	reader := c.NewReader(topic)
	defer reader.Close()
	fetched, err := reader.Read(t.Context(), map[int]int64{0: 0}, patience)
	require.NoError(t, err)
	require.Equal(t, [2]int64{2, 4}, [2]int64{fetched[0].Next, fetched[0].End})
}

func TestAWaitingReadEnds(t *testing.T) {
	t.Parallel()
	c := shared(t)
	topic := c.create(t, 2)
	reader := c.NewReader(topic)
	defer reader.Close()

	t.Run("with its context", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := reader.Read(ctx, map[int]int64{0: 0}, time.Hour)
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
	t.Run("with a record on a partition just added", func(t *testing.T) {
		time.AfterFunc(50*time.Millisecond, func() { c.Append(t.Context(), []stream.Batch{streamtest.Batch(topic, 1, "a")}) })
		fetched, err := reader.Read(t.Context(), map[int]int64{0: 0, 1: 0}, patience)
		require.NoError(t, err)
		require.Len(t, fetched, 1)
		require.Equal(t, []string{"a"}, streamtest.Values(fetched[0].Records))
	})
	t.Run("with its client", func(t *testing.T) {
		doomed := shared(t)
		time.AfterFunc(50*time.Millisecond, doomed.Close)
		_, err := doomed.NewReader(topic).Read(t.Context(), map[int]int64{0: 0}, time.Hour)
		require.Error(t, err)
	})
}
