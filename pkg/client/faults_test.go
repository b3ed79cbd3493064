package client_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

// These tests play the processor by hand on a real broker, to lose and repeat results at will.

func TestSilenceDrawsProbesAndLossesAreResent(t *testing.T) {
	t.Parallel()
	env, ctx := testenv.New(t, 1), patient(t)
	c := newClient(t, env)
	const count = 20
	var calls []*submission
	for range count {
		calls = append(calls, submit(ctx, t, c, grantGold("p1", 1)))
	}

	sent := awaitCommands(t, env, count+2)
	for _, probe := range sent[count:] {
		require.Equal(t, sent[0].Value, probe.Value, "a backlog draws only the oldest call again")
	}

	// An answer to a probe shows that the results before it are lost.
	answer(t, env, sent[count], 0)
	var resent []stream.Record
	testenv.Eventually(t, "the overtaken calls are resent", func() bool {
		resent = nil
		for _, record := range records(t, env, env.Namespace.Commands(), 0)[count:] {
			if string(record.Value) != string(sent[0].Value) {
				resent = append(resent, record)
			}
		}
		return len(resent) >= count-1
	})
	for i, record := range resent[:count-1] {
		require.Equal(t, sent[i+1].Value, record.Value)
		answer(t, env, record, int64(i+1))
	}
	for i, call := range calls {
		assert.EqualValues(t, i, call.version(t))
	}
}

func TestTwinsKeepTheirOwnAnswers(t *testing.T) {
	t.Parallel()
	env, ctx := testenv.New(t, 1), patient(t)
	c := newClient(t, env)
	first, second := grantGold("p1", 1), grantGold("p1", 2)
	second.RequestID = first.RequestID
	firstCall := submit(ctx, t, c, first)
	secondCall := submit(ctx, t, c, second)
	var sent [2]stream.Record
	testenv.Eventually(t, "both are sent", func() bool {
		for _, record := range records(t, env, env.Namespace.Commands(), 0) {
			sent[strings.Count(string(record.Value), `"gold":2`)] = record
		}
		return sent[0].Value != nil && sent[1].Value != nil
	})

	unmarked, foreign := sent[0], sent[0]
	unmarked.Headers = nil
	foreign.Headers = []stream.Header{{Key: "satchel-correlation", Value: []byte("another client's")}}
	answer(t, env, unmarked, 7)
	answer(t, env, foreign, 8)
	write(t, env, env.Namespace.Results(), 0, stream.Record{Value: []byte("not JSON")})
	answer(t, env, sent[1], 2)
	answer(t, env, sent[1], 9)
	answer(t, env, sent[0], 1)

	assert.EqualValues(t, 1, firstCall.version(t))
	assert.EqualValues(t, 2, secondCall.version(t))
}

// faultyLog lets a test fail a batch, after writing as much of it as the test chooses.
type faultyLog struct {
	stream.Log
	fault func(stream.Batch) (written int, err error)
}

func (l faultyLog) Append(ctx context.Context, batches []stream.Batch) (outcomes []stream.Appended) {
	for _, batch := range batches {
		written, err := l.fault(batch)
		batch.Records = batch.Records[:written]
		outcome := l.Log.Append(ctx, []stream.Batch{batch})[0]
		outcome.Err = errors.Join(outcome.Err, err)
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

func TestFailedAppendsAreNotOvertaken(t *testing.T) {
	t.Parallel()
	env, ctx := testenv.New(t, 1), patient(t)
	var appends atomic.Int32
	failing := make(chan struct{})
	c := client.OpenOn(faultyLog{env.Kafka, func(batch stream.Batch) (int, error) {
		switch appends.Add(1) {
		case 1:
			<-failing
			return 0, errors.New("connection reset")
		case 2:
			return len(batch.Records) / 2, stream.ErrNoTopic
		}
		return len(batch.Records), nil
	}}, env.Namespace)
	defer c.Close()

	var want []string
	for i := range 50 {
		command := grantGold("p1", 1)
		record, err := command.MarshalJSON()
		require.NoError(t, err)
		want = append(want, string(record))
		submit(ctx, t, c, command)
		if i == 0 {
			testenv.Eventually(t, "the first Append starts", func() bool { return appends.Load() == 1 })
		}
	}
	close(failing)

	var got []string
	seen := map[string]bool{}
	for _, record := range awaitCommands(t, env, 25+50) {
		if value := string(record.Value); !seen[value] {
			got, seen[value] = append(got, value), true
		}
	}
	assert.Equal(t, want, got)
}

func TestCallsThatEndWithNoResult(t *testing.T) {
	t.Parallel()
	env := testenv.New(t, 2)

	t.Run("one partition's outage holds up no other, and is named", func(t *testing.T) {
		down := stream.PartitionOf("p1", 2)
		require.NotEqual(t, down, stream.PartitionOf("p10", 2))
		var failures atomic.Int32
		c := client.OpenOn(faultyLog{env.Kafka, func(batch stream.Batch) (int, error) {
			if batch.Partition == down {
				failures.Add(1)
				return 0, errors.New("the leader is away")
			}
			return len(batch.Records), nil
		}}, env.Namespace)
		defer c.Close()
		ctx, cancel := context.WithCancel(patient(t))
		stuck := submit(ctx, t, c, grantGold("p1", 1))
		testenv.Eventually(t, "the client tries again", func() bool { return failures.Load() > 1 })
		submit(ctx, t, c, grantGold("p10", 1))
		testenv.Eventually(t, "the other partition is written", func() bool { return len(records(t, env, env.Namespace.Commands(), 1-down)) > 0 })

		cancel()
		_, err := stuck.wait()
		require.ErrorIs(t, err, client.ErrOutcomeUnknown)
		require.ErrorIs(t, err, context.Canceled)
		require.ErrorContains(t, err, "retry with the same request id")
		require.ErrorContains(t, err, "the leader is away")
	})

	t.Run("a refusal is not retried", func(t *testing.T) {
		c := client.OpenOn(faultyLog{env.Kafka, func(stream.Batch) (int, error) { return 0, stream.ErrRefused }}, env.Namespace)
		defer c.Close()
		ctx := patient(t)
		_, err := c.Do(ctx, grantGold("p1", 1))
		require.ErrorIs(t, err, stream.ErrRefused)
		require.NoError(t, ctx.Err())
	})

	t.Run("Close", func(t *testing.T) {
		c := newClient(t, env)
		call := submit(patient(t), t, c, grantGold("p1", 1))
		c.Close()
		_, err := call.wait()
		require.ErrorIs(t, err, client.ErrOutcomeUnknown)
		require.ErrorIs(t, err, client.ErrClosed)
		_, err = c.Do(patient(t), grantGold("p1", 1))
		require.ErrorIs(t, err, client.ErrClosed)
		require.ErrorIs(t, c.Subscribe(patient(t), nil, nil), client.ErrClosed)
	})

	t.Run("a missing topic", func(t *testing.T) {
		for _, config := range []client.Config{
			{Namespace: string(env.Namespace) + "-typo"},
			{Namespace: string(env.Namespace), ReplyTopic: env.Namespace.Results() + ".missing"},
		} {
			config.Brokers = env.KafkaConfig.Brokers
			c, err := client.New(config)
			require.NoError(t, err)
			_, err = c.Do(patient(t), grantGold("p1", 1))
			c.Close()
			require.ErrorContains(t, err, "does not exist")
			require.NotErrorIs(t, err, client.ErrOutcomeUnknown)
		}
	})

	t.Run("what would be a dead letter", func(t *testing.T) {
		c := newClient(t, env)
		var deep commands.Payload = commands.MailClaim{}
		for range 20 {
			deep = commands.Batch{Commands: []commands.Payload{deep}}
		}
		for cause, command := range map[string]commands.Command{
			"requestId": {PlayerID: "p1", Payload: commands.MailClaim{}},
			"playerId":  grantGold("p\n1", 1),
			"too large": client.Buy("p1", strings.Repeat("x", 256<<10), 1),
			"32":        client.NewCommand("p1", deep),
		} {
			_, err := c.Do(patient(t), command)
			require.ErrorIs(t, err, client.ErrUnanswerable, cause)
			require.ErrorContains(t, err, cause)
		}
		_, err := c.DoJSON(patient(t), []byte(`{"requestId":"r1"}`))
		require.ErrorIs(t, err, client.ErrUnanswerable)
	})
}

func TestNewChecksItsConfig(t *testing.T) {
	_, err := client.New(client.Config{})
	require.ErrorContains(t, err, "no Kafka broker")
	_, err = client.New(client.Config{Brokers: []string{"unused"}, ReplyTopic: "satchel.events"})
	require.ErrorContains(t, err, fmt.Sprintf("does not start with %q", "satchel.results."))
}
