package test

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/events"
)

// kcat is built on librdkafka, as the C#, C++ and Python clients are.
func kcat(t *testing.T, env *testenv.Env, stdin string, args ...string) []string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var complaints strings.Builder
	command := exec.CommandContext(ctx, "kcat", append([]string{"-q", "-b", env.Brokers}, args...)...)
	command.Stdin, command.Stderr = strings.NewReader(stdin), &complaints
	output, err := command.Output()
	require.NoError(t, err, complaints.String())
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

// kcatRead returns a topic's records by key, having checked that each is on its key's partition.
func kcatRead[Value any](t *testing.T, env *testenv.Env, topic string, partitions int) map[string]Value {
	values := map[string]Value{}
	for _, line := range kcat(t, env, "", "-C", "-t", topic, "-e", "-X", "fetch.wait.max.ms=10", "-f", `%k %p %s\n`) {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 {
			var value Value
			require.NoError(t, json.Unmarshal([]byte(fields[2]), &value))
			require.Equal(t, fmt.Sprint(stream.PartitionOf(fields[0], partitions)), fields[1])
			values[fields[0]] = value
		}
	}
	return values
}

func TestKcatSendsCommandsAndReadsTheAnswers(t *testing.T) {
	t.Parallel()
	const partitions, playersEach = 4, 20
	env := testenv.New(t, partitions)

	// A player's name starts with the codec, or with "default" for librdkafka's own partitioner.
	senders := map[string][]string{"default": nil}
	codecs := map[string]kgo.CompressionCodecType{
		"none": kgo.CodecNone, "gzip": kgo.CodecGzip, "snappy": kgo.CodecSnappy, "lz4": kgo.CodecLz4, "zstd": kgo.CodecZstd,
	}
	for codec := range codecs {
		senders[codec] = []string{"-X", "partitioner=murmur2_random", "-X", "compression.codec=" + codec}
	}
	gold := map[string]int{}
	for sender, settings := range senders {
		var lines strings.Builder
		for i := range playersEach {
			player := fmt.Sprint(sender, "-", i)
			gold[player] = len(gold) + 1
			// librdkafka sends uncompressed what does not shrink.
			fmt.Fprintf(&lines, `%s|{"requestId":"r1","playerId":%[1]q,"type":"grant","reason":%q,"payload":{"currencies":{"gold":%d}}}`+"\n",
				player, strings.Repeat("x", 120), gold[player])
		}
		kcat(t, env, lines.String(), append([]string{"-P", "-t", env.Namespace.Commands(), "-K", "|"}, settings...)...)
	}

	env.Start(t, "processor") // only now, so that its forwards always share batches

	var results map[string]events.Result
	testenv.Eventually(t, "every result", func() bool {
		results = kcatRead[events.Result](t, env, env.Namespace.Results(), partitions)
		return len(results) == len(gold)
	})
	published := kcatRead[events.Event](t, env, env.Namespace.Events(), partitions)
	for player, amount := range gold {
		result, event := results[player], published[player]
		require.EqualValues(t, "applied", result.Status, player)
		require.EqualValues(t, 1, result.Version, player)
		require.EqualValues(t, amount, result.Changed.Currencies["gold"], player)
		require.Equal(t, player, event.Subject)
		require.Equal(t, result.Postings, event.Data.Postings)
	}

	// What kcat put on the wire shows that the test has met each case.
	consumer, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(env.Brokers, ",")...), kgo.ConsumeTopics(env.Namespace.Commands()))
	require.NoError(t, err)
	defer consumer.Close()
	bounds, err := env.Kafka.Bounds(t.Context(), env.Namespace.Commands())
	require.NoError(t, err)
	var unread, misplaced int64
	for _, b := range bounds {
		unread += b.End
	}
	for unread > 0 {
		fetches := consumer.PollFetches(t.Context())
		require.NoError(t, fetches.Err())
		for record := range fetches.RecordsAll() {
			unread--
			sender, _, _ := strings.Cut(string(record.Key), "-")
			if int(record.Partition) != stream.PartitionOf(string(record.Key), partitions) {
				require.Equal(t, "default", sender, "librdkafka's murmur2 disagrees on %s", record.Key)
				misplaced++
			} else if sender == "default" {
				// It may be the processor's forward, which is compressed if its batch is large enough.
				require.Contains(t, []kgo.CompressionCodecType{kgo.CodecNone, kgo.CodecGzip}, kgo.CompressionCodecType(record.Attrs.CompressionType()))
				continue
			}
			if testenv.ApacheKafka() { // to the embedded broker, librdkafka sends most codecs uncompressed
				require.EqualValues(t, codecs[sender], record.Attrs.CompressionType(), sender)
			}
		}
	}
	require.Positive(t, misplaced, "the default partitioner should need forwarding")
}
