package sweeper

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
)

type stoppedClock struct {
	clock.System
	now time.Time
}

func (c *stoppedClock) Now() time.Time { return c.now }

func TestSweep(t *testing.T) {
	env := testenv.New(t, 3)
	db := env.State()
	_, err := db.Prepare(t.Context(), store.Settings{Format: format.Latest, Partitions: 3})
	require.NoError(t, err)
	deadline := time.Now().Truncate(time.Second)
	var changes state.Changes
	mail := func(partition, count int, expiresAt time.Time) {
		player := "p"
		for stream.PartitionOf(player, 3) != partition {
			player += "p"
		}
		for range count {
			escrow := state.Escrow{ID: fmt.Sprint("m", len(changes.Shared)), Status: state.Open, To: player, ExpiresAt: &expiresAt}
			changes.Shared = append(changes.Shared, state.Change[state.Document]{Image: &state.Mail{Escrow: escrow, Stamp: state.Stamp{Version: 1}}})
		}
	}
	mail(0, mostPerPartition+10, deadline.Add(-time.Millisecond))
	mail(1, 2, deadline)
	mail(1, 1, deadline.Add(time.Hour))
	mail(2, 1, deadline)
	tx, err := db.Begin(t.Context())
	require.NoError(t, err)
	require.NoError(t, tx.Commit(t.Context(), store.Batch{Changes: changes}))

	now := &stoppedClock{now: deadline}
	s := &Sweeper{Namespace: env.Namespace, Log: env.Kafka, Store: db, Clock: now, Partitions: []int{0, 1}}
	sweep := func(ctx context.Context) (distinct [3]int, records int) {
		require.NoError(t, s.Sweep(ctx))
		bounds, err := env.Kafka.Bounds(ctx, env.Namespace.Commands())
		require.NoError(t, err)
		for partition, b := range bounds {
			ids := map[string]bool{}
			for record, err := range stream.Scan(ctx, env.Kafka, env.Namespace.Commands(), partition, 0, b.End) {
				require.NoError(t, err)
				request, err := rules.Parse(record.Value)
				require.NoError(t, err)
				require.Nil(t, request.Invalid)
				ids[request.RequestID] = true
			}
			distinct[partition], records = len(ids), records+int(b.End)
		}
		return distinct, records
	}

	sent, records := sweep(t.Context())
	require.Equal(t, [3]int{mostPerPartition, 2, 0}, sent, "a partition's backlog holds up no other, and another's is left alone")
	requireNothingMore := func(why string) {
		t.Helper()
		_, again := sweep(t.Context())
		require.Equal(t, records, again, why)
	}
	reach := func(partition int, to store.Progress) {
		stored, err := db.Partitions(t.Context())
		require.NoError(t, err)
		tx, err := db.Begin(t.Context())
		require.NoError(t, err)
		advance := store.Advance{Partition: partition, Token: stored[partition].Token, From: stored[partition].Offset, To: to}
		require.NoError(t, tx.Commit(t.Context(), store.Batch{Advances: []store.Advance{advance}}))
	}
	require.NoError(t, db.TakeOver(t.Context(), []int{0, 1}, "owner", format.Latest))

	reach(1, store.Progress{Offset: 2})
	now.now = deadline.Add(time.Second)
	requireNothingMore("what was just sent is not sent again")
	now.now = deadline.Add(3 * time.Second)
	sent, records = sweep(t.Context())
	require.Equal(t, [3]int{mostPerPartition, 4, 0}, sent, "what was read and is still open is tried under a new id")

	reach(1, store.Progress{Offset: 3})
	now.now = deadline.Add(time.Minute)
	requireNothingMore("nothing is sent again while any of it is unread")
	s = &Sweeper{Namespace: env.Namespace, Log: env.Kafka, Store: db, Clock: now, Partitions: []int{0, 1}}
	requireNothingMore("nor by the next sweeper")
	reach(1, store.Progress{Offset: 4, Stuck: "a bad command"})
	requireNothingMore("nor to a stopped partition")
	reach(1, store.Progress{Offset: 5})
	sent, _ = sweep(t.Context())
	require.Equal(t, [3]int{mostPerPartition, 6, 0}, sent)
}
