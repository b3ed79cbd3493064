//go:build apache

package topics_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
	"github.com/satchel/satchel/internal/log/topics"
)

// The embedded broker accepts any setting.
func TestAMisspelledSettingIsRefusedWithItsLineBeforeAnyChange(t *testing.T) {
	client, ns := emptyNamespace(t, strings.Split(testenv.Brokers(t), ","))
	path := filepath.Join(t.TempDir(), "topics.yaml")
	text := "partitions: 1\ntopics:\n  commands:\n  events:\n  results:\n  dead-letters:\n    config:\n      retenshun.ms: 5\n"
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	spec, err := topics.Load(path)
	require.NoError(t, err)
	_, err = topics.Apply(t.Context(), client, ns, spec)
	require.ErrorIs(t, err, stream.ErrRefused)
	require.ErrorContains(t, err, "line 8")
	require.ErrorContains(t, err, "retenshun.ms")
	_, err = client.Describe(t.Context(), ns.Commands())
	require.ErrorIs(t, err, stream.ErrNoTopic)
}

// The embedded cluster forgets a broker that is down.
func TestABrokerThatIsDownStillGetsItsCopies(t *testing.T) {
	kafka, err := servers.StartKafka(t.Context(), servers.KafkaConfig{Dir: t.TempDir(), Jars: os.Getenv("SATCHEL_TEST_KAFKA_JARS"), Brokers: 3})
	require.NoError(t, err)
	t.Cleanup(kafka.Kill)
	client, ns := emptyNamespace(t, kafka.Addresses[:2])
	kafka.Brokers[2].Kill()
	testenv.Eventually(t, "the broker is missed", func() bool { count, err := client.CountBrokers(t.Context()); return err == nil && count == 2 })

	report, err := topics.Apply(t.Context(), client, ns, topics.Default().WithPartitions(3))
	require.NoError(t, err)
	require.Empty(t, report.Warning())
	settings, err := client.TopicSettings(t.Context(), ns.Events())
	require.NoError(t, err)
	require.Equal(t, 3, settings.Replicas)
	require.Equal(t, "2", settings.Config["min.insync.replicas"])
	for partition := range 3 {
		streamtest.Append(t, client, ns.Events(), partition, "two copies are enough")
	}
}
