package topics_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"
	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/topics"
)

// raised lists the gauges that are at 1, by their label if they have one.
func raised(t *testing.T, metrics *prometheus.Registry) (names []string) {
	families, err := metrics.Gather()
	require.NoError(t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			name := family.GetName()
			for _, label := range metric.GetLabel() {
				name = label.GetValue()
			}
			if metric.GetGauge().GetValue() == 1 {
				names = append(names, name)
			}
		}
	}
	return names
}

func TestAWatcherReportsEachUnsafeSettingOnceUntilApplyMendsIt(t *testing.T) {
	const watched = "satchel_event_topic_watched"
	client, ns := emptyNamespace(t, strings.Split(testenv.Brokers(t), ","))
	var log bytes.Buffer
	metrics := prometheus.NewRegistry()
	watcher := topics.NewWatcher(client, ns, metrics, zerolog.New(&log))
	await := func(want ...string) {
		testenv.Eventually(t, "the gauges are "+strings.Join(want, " and "), func() bool {
			watcher.Check(t.Context())
			return strings.Join(raised(t, metrics), " ") == strings.Join(want, " ")
		})
	}
	mend := func() {
		_, err := topics.Apply(t.Context(), client, ns, topics.Default().WithPartitions(1))
		require.NoError(t, err)
		await(watched)
	}
	mend()
	require.Empty(t, log.String())
	for name, value := range map[string]string{
		"retention.ms": "86400000", "retention.bytes": "1000000", "cleanup.policy": "compact", "unclean.leader.election.enable": "true",
	} {
		require.NoError(t, client.ConfigureTopic(t.Context(), ns.Events(), map[string]string{name: value}))
		await(name, watched)
		watcher.Check(t.Context())
		require.Equal(t, 1, strings.Count(log.String(), `"setting":"`+name+`","value":"`+value+`"`))
		mend()
	}
}

func TestAWatcherGoesOnWithoutItsACL(t *testing.T) {
	fake, err := kfake.NewCluster(kfake.NumBrokers(1))
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	client, ns := emptyNamespace(t, fake.ListenAddrs())
	_, err = topics.Apply(t.Context(), client, ns, topics.Default().WithPartitions(1))
	require.NoError(t, err)
	var log bytes.Buffer
	metrics := prometheus.NewRegistry()
	watcher := topics.NewWatcher(client, ns, metrics, zerolog.New(&log))
	for range 2 {
		fake.ControlKey(kmsg.DescribeConfigs.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			denial := kmsg.DescribeConfigsResponseResource{ErrorCode: int16(kafka.TopicAuthorizationFailed)}
			return &kmsg.DescribeConfigsResponse{Version: request.GetVersion(), Resources: []kmsg.DescribeConfigsResponseResource{denial}}, nil, true
		})
		watcher.Check(t.Context())
		require.Empty(t, raised(t, metrics))
		require.Equal(t, 1, strings.Count(log.String(), "grant DescribeConfigs"))
	}
	watcher.Check(t.Context())
	require.Equal(t, []string{"satchel_event_topic_watched"}, raised(t, metrics))
}
