package client_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func TestWithProcessor(t *testing.T) {
	t.Parallel()
	const partitions = 4
	env := testenv.New(t, partitions)
	env.Start(t, "processor")
	c := newClient(t, env)

	t.Run("the manual", func(t *testing.T) { runManual(t, env) })

	t.Run("constructors", func(t *testing.T) {
		for _, step := range []struct {
			command commands.Command
			gold    int64
		}{
			{grantGold("smith", 200), 200},
			{client.Buy("smith", "potion", 2), 140},
			{client.Sell("smith", client.Items("1001", 1)), 150},
			{client.Batch("smith", commands.Grant(client.Items("1002", 10)), commands.Grant(client.Currency("gold", 1))), 151},
			{client.Craft("smith", "sword", 1), 101},
			{client.Consume("smith", client.Currency("gold", 100)), 1},
		} {
			result, err := c.Do(patient(t), step.command)
			require.NoError(t, err)
			assert.Equal(t, step.command.RequestID, result.RequestID)
			assert.Equal(t, step.gold, result.Changed.Currencies["gold"])
		}
	})

	t.Run("a rejection is a result and an error, and so is its retry", func(t *testing.T) {
		command := client.Buy("pauper", "potion", 1)
		for range 2 {
			result, err := c.Do(patient(t), command)
			require.ErrorIs(t, err, events.InsufficientFunds)
			assert.Equal(t, events.Rejected, result.Status)
			assert.EqualValues(t, 30, *result.Error.Details.Required)
		}
		result, _ := c.Do(patient(t), command)
		assert.True(t, result.Duplicate)
	})

	t.Run("raw records keep their spelling", func(t *testing.T) {
		id := strings.ToUpper(grantGold("7", 1).RequestID)
		result, err := c.DoJSON(patient(t), fmt.Appendf(nil, `{"REQUESTID":%q,"playerId":7,"type":"grant","payload":{"currencies":{"gold":"5"}}}`, id))
		require.NoError(t, err)
		assert.Equal(t, id, result.RequestID)
		assert.Equal(t, "7", result.PlayerID)
		_, err = c.DoJSON(patient(t), []byte(`{"requestId":"r1","playerId":7,"type":"steal"}`))
		require.ErrorIs(t, err, events.InvalidCommand)
	})

	t.Run("one id with two payloads", func(t *testing.T) {
		first, second := grantGold("twin", 1), grantGold("twin", 2)
		second.RequestID = first.RequestID
		calls := []*submission{submit(patient(t), t, c, first), submit(patient(t), t, c, second), submit(patient(t), t, c, first)}
		assert.EqualValues(t, 1, calls[0].version(t))
		_, err := calls[1].wait()
		require.ErrorIs(t, err, events.RequestConflict)
		assert.EqualValues(t, 1, calls[2].version(t))
	})

	t.Run("submissions keep their order", func(t *testing.T) {
		ctx := patient(t)
		var calls []*submission
		for i := range 400 {
			calls = append(calls, submit(ctx, t, c, grantGold(fmt.Sprint("ordered-", i%8), 1)))
		}
		for i, call := range calls {
			require.EqualValues(t, i/8+1, call.version(t))
		}
	})

	t.Run("two thousand calls at once", func(t *testing.T) {
		ctx := patient(t)
		versions := make([]int64, 2000)
		var callers sync.WaitGroup
		for i := range versions {
			callers.Go(func() {
				command := grantGold("crowded", 1)
				result, err := c.Do(ctx, command)
				assert.NoError(t, err)
				assert.Equal(t, command.RequestID, result.RequestID)
				versions[i] = result.Version
			})
		}
		callers.Wait()
		slices.Sort(versions)
		for i, version := range versions {
			require.EqualValues(t, i+1, version)
		}
	})

	t.Run("reply topics", func(t *testing.T) {
		topic := env.Namespace.Results() + ".realm-1"
		createTopic(t, env, topic)
		own, err := client.New(client.Config{Brokers: env.KafkaConfig.Brokers, Namespace: string(env.Namespace), ReplyTopic: topic})
		require.NoError(t, err)
		defer own.Close()
		_, err = own.Do(patient(t), grantGold("private", 1))
		require.NoError(t, err)
		assert.NotEmpty(t, records(t, env, topic, 0))

		for _, replyTo := range []string{topic, topic + "-missing"} {
			command := grantGold("private", 1)
			command.ReplyTo = replyTo
			_, err = c.Do(patient(t), command)
			require.NoError(t, err, replyTo)
		}
	})

	t.Run("events, with the traceparent", func(t *testing.T) {
		const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
		ctx := patient(t)
		latest, err := c.Latest(ctx)
		require.NoError(t, err)
		command := grantGold("traced", 1)
		_, err = c.Do(client.WithTraceparent(ctx, traceparent), command)
		require.NoError(t, err)

		errEnough := errors.New("enough")
		err = c.Subscribe(ctx, latest, func(event events.Event, checkpoint client.Checkpoint) error {
			assert.Equal(t, command.RequestID, event.Data.RequestID)
			partition := stream.PartitionOf("traced", partitions)
			record := records(t, env, env.Namespace.Events(), partition)[checkpoint[partition].Offset-1]
			assert.Contains(t, record.Headers, stream.Header{Key: "traceparent", Value: []byte(traceparent)})
			return errEnough
		})
		require.ErrorIs(t, err, errEnough)
	})
}
