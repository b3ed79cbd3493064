package topics_test

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
	"github.com/satchel/satchel/internal/log/topics"
)

func emptyNamespace(t *testing.T, brokers []string) (*kafkalog.Client, stream.Namespace) {
	client, ns := kafkalog.New(kafkalog.Config{Brokers: brokers}), stream.Namespace("test-"+rand.Text())
	t.Cleanup(func() {
		_ = client.DeleteTopics(context.Background(), ns.Commands(), ns.Events(), ns.Results(), ns.DeadLetters()) // some may not exist
		client.Close()
	})
	return client, ns
}

func awaitSetting(t *testing.T, client *kafkalog.Client, topic, name, value string) {
	testenv.Eventually(t, name+" is "+value, func() bool {
		settings, err := client.TopicSettings(t.Context(), topic)
		return err == nil && settings.Config[name] == value
	})
}

func TestApply(t *testing.T) {
	client, ns := emptyNamespace(t, strings.Split(testenv.Brokers(t), ","))
	apply := func(t *testing.T, partitions int) topics.Report {
		report, err := topics.Apply(t.Context(), client, ns, topics.Default().WithPartitions(partitions))
		require.NoError(t, err)
		require.Len(t, report, 4)
		return report
	}

	t.Run("creates topics that work at once", func(t *testing.T) {
		for _, outcome := range apply(t, 2) {
			require.Equal(t, topics.Outcome{Topic: outcome.Topic, Created: true, Partitions: 2, Replicas: 1, MissingReplicas: 2}, outcome)
			streamtest.Append(t, client, outcome.Topic, 1, "kept")
		}
		awaitSetting(t, client, ns.Events(), "retention.ms", "-1")
		awaitSetting(t, client, ns.Results(), "unclean.leader.election.enable", "false")
		awaitSetting(t, client, ns.DeadLetters(), "max.message.bytes", "2097152")
	})
	t.Run("then changes nothing", func(t *testing.T) {
		for _, outcome := range apply(t, 2) {
			require.Equal(t, topics.Outcome{Topic: outcome.Topic, Partitions: 2, Replicas: 1, MissingReplicas: 2}, outcome)
		}
	})
	t.Run("mends settings but not partition counts", func(t *testing.T) {
		require.NoError(t, client.ConfigureTopic(t.Context(), ns.Events(), map[string]string{"retention.ms": "86400000", "segment.ms": "7200000"}))
		awaitSetting(t, client, ns.Events(), "retention.ms", "86400000")
		require.Contains(t, apply(t, 3).String(), ns.Events()+`: updated (partitions 2, replicas 1)
  set retention.ms to "-1" (was "86400000")
  will not change partitions from 2 to 3: players would move to other partitions
`)
		awaitSetting(t, client, ns.Events(), "retention.ms", "-1")
		awaitSetting(t, client, ns.Events(), "segment.ms", "7200000")
		require.Equal(t, []string{"kept"}, streamtest.Values(streamtest.Records(t, client, ns.Events(), 1)))
	})
	t.Run("gives a lost topic its partner's count", func(t *testing.T) {
		require.NoError(t, client.DeleteTopics(t.Context(), ns.Events()))
		events := apply(t, 3)[1]
		require.True(t, events.Created)
		require.Equal(t, 2, events.Partitions)
		require.Len(t, events.Kept, 1)
	})
}

func TestConcurrentAppliesAllSucceed(t *testing.T) {
	client, ns := emptyNamespace(t, strings.Split(testenv.Brokers(t), ","))
	var applies errgroup.Group
	for range 3 {
		applies.Go(func() error {
			_, err := topics.Apply(t.Context(), client, ns, topics.Default().WithPartitions(1))
			return err
		})
	}
	require.NoError(t, applies.Wait())
}

func TestThreeBrokersHoldThreeCopiesAndNeedTwo(t *testing.T) {
	fake, err := kfake.NewCluster(kfake.NumBrokers(3))
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	client, ns := emptyNamespace(t, fake.ListenAddrs())
	report, err := topics.Apply(t.Context(), client, ns, topics.Default())
	require.NoError(t, err)
	require.Empty(t, report.Warning())
	settings, err := client.TopicSettings(t.Context(), ns.Events())
	require.NoError(t, err)
	require.Equal(t, [2]int{32, 3}, [2]int{settings.Partitions, settings.Replicas})
	require.Equal(t, "2", settings.Config["min.insync.replicas"])
}

func TestASmallerClusterHoldsWhatItCanWithAWarning(t *testing.T) {
	fake, err := kfake.NewCluster(kfake.NumBrokers(2))
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	var asked []int16
	fake.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		asked = append(asked, request.(*kmsg.CreateTopicsRequest).Topics[0].ReplicationFactor)
		return nil, nil, false
	})
	client, ns := emptyNamespace(t, fake.ListenAddrs())
	for range 2 {
		report, err := topics.Apply(t.Context(), client, ns, topics.Default().WithPartitions(1))
		require.NoError(t, err)
		require.Contains(t, report.Warning(), ns.Events()+" has 2 of 3")
	}
	require.Equal(t, []int16{3, 2, 3, 2, 3, 2, 3, 2}, asked)
}

// hosted is a cluster that, like a hosted one, turns down any request that names one of the settings.
func hosted(t *testing.T, code *kerr.Error, locked ...string) (*kafkalog.Client, stream.Namespace) {
	fake, err := kfake.NewCluster(kfake.NumBrokers(3))
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		switch request := request.(type) {
		case *kmsg.CreateTopicsRequest:
			response, asked := request.ResponseKind().(*kmsg.CreateTopicsResponse), request.Topics[0]
			response.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: asked.Topic, ErrorCode: code.Code, ErrorMessage: new("not editable")}}
			return response, nil, slices.ContainsFunc(asked.Configs, func(c kmsg.CreateTopicsRequestTopicConfig) bool { return slices.Contains(locked, c.Name) })
		case *kmsg.IncrementalAlterConfigsRequest:
			response := request.ResponseKind().(*kmsg.IncrementalAlterConfigsResponse)
			response.Resources = []kmsg.IncrementalAlterConfigsResponseResource{{ErrorCode: code.Code, ErrorMessage: new("not editable")}}
			return response, nil, slices.ContainsFunc(request.Resources[0].Configs, func(c kmsg.IncrementalAlterConfigsRequestResourceConfig) bool {
				return slices.Contains(locked, c.Name)
			})
		}
		return nil, nil, false
	})
	return emptyNamespace(t, fake.ListenAddrs())
}

func TestARefusedSettingIsLeftToTheClusterAndTheRestApplied(t *testing.T) {
	shipped, err := topics.Load("topics.yaml")
	require.NoError(t, err)
	for _, code := range []*kerr.Error{kerr.PolicyViolation, kerr.InvalidConfig} {
		client, ns := hosted(t, code, "unclean.leader.election.enable", "message.timestamp.type", "min.insync.replicas")
		for _, verb := range []string{"created", "updated"} {
			report, err := topics.Apply(t.Context(), client, ns, shipped.WithPartitions(1))
			require.NoError(t, err)
			require.Contains(t, report.String(), ns.Events()+": "+verb)
			require.Regexp(t, `left min.insync.replicas to the cluster \(.*not editable\)`, report.String())
			awaitSetting(t, client, ns.Events(), "retention.ms", "-1")
			require.NoError(t, client.ConfigureTopic(t.Context(), ns.Events(), map[string]string{"retention.ms": "1000000"}))
		}
	}
}

func TestARefusalThatWouldLoseEventsFails(t *testing.T) {
	client, ns := hosted(t, kerr.PolicyViolation, "retention.ms")
	for range 2 {
		report, err := topics.Apply(t.Context(), client, ns, topics.Default().WithPartitions(1))
		require.EqualError(t, err, "topic "+ns.Events()+" can lose records: its retention.ms is 604800000 and must be -1, and the cluster refuses that")
		require.Len(t, report, 4)
	}
}
