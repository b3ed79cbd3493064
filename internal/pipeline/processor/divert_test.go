package processor_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/events"
)

// restrict changes a topic's setting, and waits until the broker refuses a probe.
func (r *rig) restrict(topic, key, value string, probe stream.Record) {
	r.t.Helper()
	require.NoError(r.t, r.Kafka.ConfigureTopic(r.t.Context(), topic, map[string]string{key: value}))
	testenv.Eventually(r.t, "the setting to apply", func() bool {
		outcome := r.Kafka.Append(r.t.Context(), []stream.Batch{{Topic: topic, Records: []stream.Record{probe}}})
		return errors.Is(outcome[0].Err, stream.ErrRefused)
	})
}

func (r *rig) producer(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(r.KafkaConfig.Brokers...),
		kgo.DefaultProduceTopic(r.Namespace.Commands()), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	require.NoError(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

// letterFor returns the dead letter of a record of the command topic.
func (r *rig) letterFor(partition int, offset int64) events.DeadLetter {
	r.t.Helper()
	for _, letter := range r.deadLetters() {
		if letter.Cause != "" && letter.Partition == partition && letter.Offset == offset {
			return letter
		}
	}
	require.Fail(r.t, "no dead letter")
	return events.DeadLetter{}
}

func padded(record stream.Record, size int) stream.Record {
	record.Value = append(record.Value, strings.Repeat(" ", size)...)
	return record
}

func TestAForwardRefusedForItsSizeBecomesADeadLetter(t *testing.T) {
	r := newRig(t)
	large := padded(grant(alice, "large", 100), 20_000)
	r.sendTo(1, grant(alice, "small", 1), large, grant(bob, "behind", 1))
	r.restrict(r.Namespace.Commands(), "max.message.bytes", "10000", padded(grant(alice, "probe", 1), 20_000))
	r.run(r.config())

	assert.EqualValues(t, 1, r.gold("behind"))
	assert.Equal(t, events.Applied, r.await("small").Status)
	letter := r.letterFor(1, 1)
	assert.Contains(t, letter.Cause, "could not be forwarded")
	assert.Equal(t, large.Value, letter.Value)
	assert.Positive(t, r.counted("refused_diversions"))
}

func TestAForwardRefusedForItsTimestampGetsThePresentTime(t *testing.T) {
	r := newRig(t)
	old, probe := grant(alice, "old", 1), grant(alice, "probe", 1)
	old.Time, probe.Time = time.Now().Add(-time.Hour), time.Now().Add(-time.Hour)
	r.sendTo(1, old)
	config := r.config()
	if testenv.ApacheKafka() {
		r.restrict(r.Namespace.Commands(), "message.timestamp.before.max.ms", "600000", probe)
	} else {
		config.Log = appendHook{r.Kafka, func(batch stream.Batch) error {
			if !batch.Records[0].Time.IsZero() {
				return stream.ErrRefused
			}
			return nil
		}}
	}
	r.run(config)
	assert.Equal(t, events.Applied, r.await("old").Status)
	assert.Empty(t, r.deadLetters())
	assert.Equal(t, 1, r.counted("refused_diversions"))
}

func TestADeadLetterRefusedForItsSizeIsCutShort(t *testing.T) {
	r := newRig(t)
	garbage := stream.Record{Value: []byte(strings.Repeat(rand.Text(), 1000))}
	r.sendTo(0, garbage, garbage, grant(alice, "behind", 1))
	r.restrict(r.Namespace.DeadLetters(), "max.message.bytes", "2000", padded(stream.Record{Value: []byte("{}")}, 3000))
	r.run(r.config())

	assert.EqualValues(t, 1, r.gold("behind"))
	for offset := range int64(2) {
		letter := r.letterFor(0, offset)
		assert.Equal(t, garbage.Value[:256], letter.Value)
		assert.Len(t, garbage.Value, letter.Size)
	}
}

func TestARecordThatNoTopicTakesStopsOnlyItsPartitionUntilSkipped(t *testing.T) {
	r := newRig(t)
	stray := padded(grant(bob, "stray", 100), 20_000)
	r.sendTo(0, grant(alice, "before", 1), stray, grant(alice, "behind", 1))
	r.restrict(r.Namespace.Commands(), "max.message.bytes", "10000", padded(grant(alice, "before", 1), 20_000))
	r.restrict(r.Namespace.DeadLetters(), "max.message.bytes", "100", padded(stream.Record{Value: []byte("{}")}, 3000))
	lane, _ := r.run(r.config())

	r.awaitProblem(lane, "partition 0 is stopped", "offset 1", r.Namespace.DeadLetters(), "refused")
	r.send(grant(bob, "beside", 1))
	assert.EqualValues(t, 1, r.gold("beside"))
	assert.EqualValues(t, 1, r.gold("before"))
	_, printed, _ := strings.Cut(r.skip(), "\n")
	var letter events.DeadLetter
	require.NoError(t, json.Unmarshal([]byte(printed), &letter))
	assert.Equal(t, stray.Value, letter.Value)
	assert.EqualValues(t, 2, r.gold("behind"))
	assert.Empty(t, r.results("stray"), "only its own partition may answer it")
	r.requireVerified()
}

func TestARecordTooLargeToInflateIsNeverTakenForACommand(t *testing.T) {
	r := newRig(t)
	bomb := padded(grant(alice, "bomb", 100), 2*stream.MaxValueBytes)
	producer := r.producer(kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(8<<20))
	require.NoError(t, producer.ProduceSync(t.Context(), &kgo.Record{Value: bomb.Value}).FirstErr())
	r.send(grant(alice, "behind", 1))
	r.run(r.config())

	assert.EqualValues(t, 1, r.gold("behind"))
	letter := r.letterFor(0, 0)
	assert.Contains(t, letter.Cause, strconv.Itoa(len(bomb.Value)))
	assert.Len(t, bomb.Value, letter.Size)
}

func TestTraceHeaders(t *testing.T) {
	for _, active := range []format.Format{format.One, format.Two} {
		t.Run("format "+strconv.Itoa(int(active)), func(t *testing.T) {
			r := newRig(t)
			_, err := r.store.Prepare(t.Context(), store.Settings{Format: active, Partitions: partitionCount, Secret: []byte("secret")})
			require.NoError(t, err)
			headers := func(pairs ...string) (all []stream.Header) {
				for _, pair := range pairs {
					key, value, _ := strings.Cut(pair, ": ")
					all = append(all, stream.Header{Key: key, Value: []byte(value)})
				}
				return all
			}
			traced, orphan := grant(alice, "traced", 1), grant(alice, "orphan", 1)
			traced.Headers = headers("traceparent: first", "traceparent: second", "tracestate: a=1", "tracestate: b=2", "satchel-correlation: try")
			orphan.Headers = headers("traceparent: \x00", "tracestate: a=1")
			r.sendTo(1, traced, orphan)
			r.run(r.config())
			r.await("orphan")

			results := r.records(r.Namespace.Results())
			assert.Equal(t, headers("traceparent: first", "satchel-correlation: try", "tracestate: a=1,b=2"), results[0].Headers)
			assert.Empty(t, results[1].Headers)
			onEvent := headers("content-type: application/cloudevents+json", "traceparent: first", "tracestate: a=1,b=2")
			if active == format.One {
				onEvent = onEvent[:2]
			}
			assert.Equal(t, onEvent, r.records(r.Namespace.Events())[0].Headers)
			r.requireVerified()
		})
	}
}

func TestARefusedResultOrEventHoldsOnlyItsPartitionUntilTheTopicIsMended(t *testing.T) {
	for name, topicOf := range map[string]func(stream.Namespace) string{"result": stream.Namespace.Results, "event": stream.Namespace.Events} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var mended atomic.Bool
			config := r.config()
			config.Log = appendHook{r.Kafka, func(batch stream.Batch) error {
				tooLarge := slices.ContainsFunc(batch.Records, func(record stream.Record) bool { return len(record.Value) > 5000 })
				if batch.Topic == topicOf(r.Namespace) && tooLarge && !mended.Load() {
					return stream.ErrRefused
				}
				return nil
			}}
			r.send(command(alice, "large", `"type":"grant","payload":{"items":[{"templateId":"1002","quantity":19800}]}`))
			lane, _ := r.run(config)
			r.awaitProblem(lane, "partition 0 cannot publish", topicOf(r.Namespace), "satchel topics apply")
			r.send(grant(alice, "behind", 1))
			r.send(grant(bob, "beside", 1))
			assert.EqualValues(t, 1, r.gold("beside"))
			assert.Empty(t, r.results("behind"))

			mended.Store(true)
			assert.Len(t, r.await("large").Changed.Slots, 200)
			assert.EqualValues(t, 1, r.gold("behind"))
			assert.Equal(t, 1, r.counted("lane_failures"))
			r.requireVerified()
		})
	}
}
