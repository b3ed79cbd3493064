package client_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func newClient(t *testing.T, env *testenv.Env) *client.Client {
	c, err := env.NewClient()
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func grantGold(player string, amount int64) commands.Command {
	return client.Grant(player, client.Currency("gold", amount))
}

func createTopic(t *testing.T, env *testenv.Env, topic string) {
	require.NoError(t, env.Kafka.CreateTopic(t.Context(), topic, kafkalog.TopicSettings{Partitions: 1, Replicas: 1}))
	t.Cleanup(func() { require.NoError(t, env.Kafka.DeleteTopics(context.WithoutCancel(t.Context()), topic)) })
	testenv.Eventually(t, "the topic is usable", func() bool {
		_, err := env.Kafka.Bounds(t.Context(), topic)
		return err == nil
	})
}

// records returns all of a partition.
func records(t *testing.T, env *testenv.Env, topic string, partition int) (all []stream.Record) {
	bounds, err := env.Kafka.Bounds(t.Context(), topic)
	require.NoError(t, err)
	reader := env.Kafka.NewReader(topic)
	defer reader.Close()
	for next := int64(0); next < bounds[partition].End; {
		fetched, err := reader.Read(t.Context(), map[int]int64{partition: next}, time.Second)
		require.NoError(t, err)
		for _, f := range fetched {
			require.NoError(t, f.Err)
			all, next = append(all, f.Records...), f.Next
		}
	}
	return all
}

// awaitCommands returns the commands of a namespace with one partition, once there are count of them.
func awaitCommands(t *testing.T, env *testenv.Env, count int) (sent []stream.Record) {
	testenv.Eventually(t, "the commands arrive", func() bool {
		sent = records(t, env, env.Namespace.Commands(), 0)
		return len(sent) >= count
	})
	return sent
}

func write(t *testing.T, env *testenv.Env, topic string, partition int, records ...stream.Record) {
	appended := env.Kafka.Append(t.Context(), []stream.Batch{{Topic: topic, Partition: partition, Records: records}})
	require.NoError(t, appended[0].Err)
}

// answer plays the processor for one command, marking the result with a version.
func answer(t *testing.T, env *testenv.Env, command stream.Record, version int64) {
	request, err := rules.Parse(command.Value)
	require.NoError(t, err)
	value, err := json.Marshal(events.Result{RequestID: request.RequestID, PlayerID: request.PlayerID, Status: events.Applied, Version: version})
	require.NoError(t, err)
	write(t, env, env.Namespace.Results(), 0, stream.Record{Key: command.Key, Value: value, Headers: command.Headers})
}

// submission is a call whose end a test can wait for.
type submission struct {
	ended  sync.WaitGroup
	result events.Result
	err    error
}

func submit(ctx context.Context, t *testing.T, c *client.Client, command commands.Command) *submission {
	s := &submission{}
	s.ended.Add(1)
	require.NoError(t, c.Submit(ctx, command, func(result events.Result, err error) {
		s.result, s.err = result, err
		s.ended.Done() // A second call would panic.
	}))
	return s
}

func (s *submission) wait() (events.Result, error) {
	s.ended.Wait()
	return s.result, s.err
}

func (s *submission) version(t *testing.T) int64 {
	result, err := s.wait()
	require.NoError(t, err)
	return result.Version
}
