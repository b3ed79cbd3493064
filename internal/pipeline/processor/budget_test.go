package processor_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/processor"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/events"
)

// skewedClock is the real one plus whatever a test has added.
type skewedClock struct {
	clock.System
	ahead atomic.Int64
}

func (c *skewedClock) Now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

func (c *skewedClock) add(d time.Duration) { c.ahead.Add(int64(d)) }

// loadHook calls a function before each of a transaction's loads of players.
type loadHook struct {
	store.Store
	players func(ctx context.Context, ids []string) error
}

func (h loadHook) Begin(ctx context.Context) (store.Tx, error) {
	tx, err := h.Store.Begin(ctx)
	return loadHookedTx{tx, h}, err
}

type loadHookedTx struct {
	store.Tx
	hook loadHook
}

func (t loadHookedTx) Players(ctx context.Context, ids []string) ([]state.Owned, error) {
	if err := t.hook.players(ctx, ids); err != nil {
		return nil, err
	}
	return t.Tx.Players(ctx, ids)
}

func (r *rig) awaitCount(name string, count int) {
	r.t.Helper()
	testenv.Eventually(r.t, fmt.Sprint(count, " ", name), func() bool { return r.counted(name) >= count })
}

// tickingClock makes everything slow, by moving on whenever it is read.
type tickingClock struct{ skewedClock }

func (c *tickingClock) Now() time.Time {
	c.add(30 * time.Millisecond)
	return c.skewedClock.Now()
}

func TestABatchEndsByTimeAndANeighbourGetsTheNext(t *testing.T) {
	r := newRig(t)
	var commits [][]string
	config := r.config()
	config.Clock = &tickingClock{}
	config.Store = commitHook{r.store, func(ctx context.Context, tx store.Tx, batch store.Batch) error {
		var players []string
		for _, entry := range batch.Entries {
			players = append(players, entry.Request.PlayerID)
		}
		if commits = append(commits, players); len(commits) == 1 {
			r.send(grant(bob, "beside", 1))
		}
		return tx.Commit(ctx, batch)
	}}
	r.send(grants(alice, 60)...)
	_, stop := r.run(config)
	assert.EqualValues(t, 60, r.gold("g59"))
	stop()
	for _, players := range commits {
		assert.LessOrEqual(t, len(players), 10)
	}
	assert.Equal(t, bob, commits[1][0], "it goes before the heavy partition")
}

func TestAHeavyCommandThatLooksSmallLetsItsNeighbourGoFirst(t *testing.T) {
	r := newRig(t)
	text := []byte(`
currencies: {gold: {}}
loot:
  crate: {rolls: 1000, entries: [{weight: 1, loot: sack}]}
  sack: {rolls: 400, entries: [{weight: 1}, {weight: 1}]}`)
	parsed, err := catalog.Parse(text)
	require.NoError(t, err)
	var order []string
	config := r.config()
	config.Catalog = func() *processor.Edition { return &processor.Edition{Catalog: parsed, Text: text} }
	config.Store = commitHook{r.store, func(ctx context.Context, tx store.Tx, batch store.Batch) error {
		for _, entry := range batch.Entries {
			order = append(order, entry.Request.ID)
		}
		return tx.Commit(ctx, batch)
	}}
	r.send(command(alice, "heavy", `"type":"loot.roll","payload":{"lootId":"crate"}`))
	r.send(padded(grant(bob, "light", 1), 100))
	_, stop := r.run(config)
	assert.Equal(t, events.Applied, r.await("heavy").Status)
	r.await("light")
	stop()
	assert.Equal(t, []string{"light", "heavy"}, order)
	r.requireVerified()
}

func TestRepeatedResultsCountTowardsABatch(t *testing.T) {
	const retries = 150
	r := newRig(t)
	large := command(alice, "large", `"type":"grant","payload":{"items":[{"templateId":"1002","quantity":198000}]}`)
	var largest, answered, answeredBeforeBob int
	config := r.config()
	config.MaxBatch = 2000
	// The results are counted and dropped, to spare the broker.
	config.Log = sinkLog{r.Kafka, r.Namespace.Results(), func(records []stream.Record) {
		size := 0
		for _, record := range records {
			if size += len(record.Value); string(record.Key) == bob {
				answeredBeforeBob = answered
			} else if answered++; answered == 1 {
				r.send(grant(bob, "beside", 1))
			}
		}
		largest = max(largest, size)
	}}
	r.send(append([]stream.Record{command(alice, "room", `"type":"player.update","payload":{"bagSlots":2000}`)}, slices.Repeat([]stream.Record{large}, 1+retries)...)...)
	_, stop := r.run(config)
	r.awaitCount("duplicate_requests", retries)
	r.awaitCount("commands_applied", 3)
	stop()
	assert.Greater(t, largest, 100<<10)
	assert.Less(t, largest, 9<<20)
	assert.Less(t, answeredBeforeBob, retries)
}

func TestUnknownReplyTopicsCountTowardsABatch(t *testing.T) {
	const count = 400
	r := newRig(t)
	var largest int
	config := r.config()
	config.MaxBatch = count
	config.Store = commitHook{r.store, func(ctx context.Context, tx store.Tx, batch store.Batch) error {
		largest = max(largest, len(batch.Entries))
		return tx.Commit(ctx, batch)
	}}
	var records []stream.Record
	for i := range count {
		records = append(records, command(alice, fmt.Sprint("r", i),
			fmt.Sprintf(`"type":"grant","payload":{"currencies":{"gold":1}},"replyTo":"%s.absent%d"`, r.Namespace.Results(), i)))
	}
	r.send(records...)
	_, stop := r.run(config)
	r.awaitCount("commands_applied", count)
	stop()
	assert.LessOrEqual(t, largest, 251)
}

// sinkLog hands one topic's records to a function instead of writing them.
type sinkLog struct {
	stream.Log
	topic string
	take  func([]stream.Record)
}

func (l sinkLog) Append(ctx context.Context, batches []stream.Batch) []stream.Appended {
	if batches[0].Topic != l.topic {
		return l.Log.Append(ctx, batches)
	}
	for _, batch := range batches {
		l.take(batch.Records)
	}
	return make([]stream.Appended, len(batches))
}

func TestLoadedDocumentsCountTowardsABatch(t *testing.T) {
	r := newRig(t)
	giant := playerOn(0, "giant")
	var most int
	config := r.config()
	config.Store = loadHook{r.store, func(ctx context.Context, ids []string) error {
		size := len(ids) << 20
		if slices.Contains(ids, giant) {
			size += 100 << 20
		}
		err := store.Spend(ctx, size)
		if err == nil {
			most = max(most, len(ids))
		}
		return err
	}}
	var records []stream.Record
	for i := range 60 {
		records = append(records, grant(playerOn(0, fmt.Sprint("p", i)), "g", 1))
	}
	r.send(append(records, grant(giant, "giant", 1), grant(alice, "last", 1))...)
	r.send(grant(bob, "beside", 1))
	lane, stop := r.run(config)
	r.await("last")
	require.NoError(t, lane.Status().Problem)
	stop()
	assert.Equal(t, 63, r.counted("commands_applied"), "a command alone may load any amount")
	assert.LessOrEqual(t, most, 16)
	assert.Zero(t, r.counted("lane_failures")+r.counted("validator_failures"))
	r.requireVerified()
}
