package client_test

import (
	"encoding/json"
	"errors"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/events"
)

func TestSubscribe(t *testing.T) {
	t.Parallel()
	env, ctx := testenv.New(t, 3), patient(t)
	c := newClient(t, env)
	publish := func(partition int, positions ...int64) {
		for _, position := range positions {
			value, err := json.Marshal(events.Event{Data: events.Data{Partition: partition, Position: position}})
			require.NoError(t, err)
			write(t, env, env.Namespace.Events(), partition, stream.Record{Value: value})
		}
	}
	errEnough := errors.New("enough")
	take := func(from client.Checkpoint, count int) (positions map[int][]int64, last client.Checkpoint, err error) {
		positions = map[int][]int64{}
		err = c.Subscribe(ctx, from, func(event events.Event, checkpoint client.Checkpoint) error {
			positions[event.Data.Partition] = append(positions[event.Data.Partition], event.Data.Position)
			last = maps.Clone(checkpoint)
			if count--; count == 0 {
				return errEnough
			}
			return nil
		})
		return positions, last, err
	}

	publish(0, 1, 2, 1, 2, 3, 4, 2)
	write(t, env, env.Namespace.Events(), 1, stream.Record{Value: []byte("a stray record")})
	publish(1, 1)
	positions, checkpoint, err := take(nil, 5)
	require.ErrorIs(t, err, errEnough)
	assert.Equal(t, map[int][]int64{0: {1, 2, 3, 4}, 1: {1}}, positions, "each event once")

	latest, err := c.Latest(ctx)
	require.NoError(t, err)
	assert.Equal(t, checkpoint, latest, "a late duplicate does not hide the highest position")

	publish(0, 3, 5)
	publish(2, 1)
	for name, from := range map[string]client.Checkpoint{
		"a checkpoint":             checkpoint,
		"positions alone":          {0: {Position: 4}, 1: {Position: 1}},
		"offsets of another topic": {0: {Position: 4, Offset: 900}, 1: {Position: 1, Offset: 900}},
	} {
		positions, _, err = take(from, 2)
		require.ErrorIs(t, err, errEnough)
		assert.Equal(t, map[int][]int64{0: {5}, 2: {1}}, positions, "resuming from %s", name)
	}
	assert.Equal(t, latest, checkpoint, "the caller's checkpoint is left alone")

	latest, err = c.Latest(ctx)
	require.NoError(t, err)
	publish(1, 2, 4, 5)
	positions, _, err = take(latest, 2)
	require.ErrorIs(t, err, client.ErrGap)
	require.ErrorContains(t, err, "partition 1 goes from position 2 to 4")
	assert.Equal(t, map[int][]int64{1: {2}}, positions)

	publish(1, 3, 4, 5, 6)
	for name, cursor := range map[string]client.Cursor{"before the gap": {Position: 2, Offset: 3}, "past the repair": {Position: 2, Offset: 7}} {
		latest[1] = cursor
		positions, _, err = take(latest, 4)
		require.ErrorIs(t, err, errEnough)
		assert.Equal(t, map[int][]int64{1: {3, 4, 5, 6}}, positions, "resuming %s", name)
	}
}

func TestSubscribeStopsAtANewerFormat(t *testing.T) {
	t.Parallel()
	for name, newer := range map[string]string{
		"that fits the types": `{"data":{"schemaVersion":3,"partition":0,"position":2}}`,
		"that does not":       `{"time":7,"data":{"position":"two","schemaVersion":3}}`,
	} {
		t.Run(name, func(t *testing.T) {
			env := testenv.New(t, 1)
			for _, value := range []string{`{"data":{"schemaVersion":2,"partition":0,"position":1}}`, newer} {
				write(t, env, env.Namespace.Events(), 0, stream.Record{Value: []byte(value)})
			}
			handled := 0
			err := newClient(t, env).Subscribe(patient(t), nil, func(events.Event, client.Checkpoint) error {
				handled++
				return nil
			})
			require.ErrorIs(t, err, client.ErrNewerFormat)
			require.ErrorContains(t, err, "offset 1 has schemaVersion 3")
			assert.Equal(t, 1, handled)
		})
	}
}
