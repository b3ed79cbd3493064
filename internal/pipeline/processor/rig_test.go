package processor_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/catalog"
	harness "github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/internal/pipeline/processor"
	"github.com/satchel/satchel/internal/recovery/eventlog"
	"github.com/satchel/satchel/internal/recovery/verify"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/events"
)

const partitionCount = 2

// Players whose homes are partitions 0 and 1.
var alice, bob = playerOn(0, "alice"), playerOn(1, "bob")

func playerOn(partition int, name string) string {
	for stream.PartitionOf(name, partitionCount) != partition {
		name += "+"
	}
	return name
}

// rig runs lanes on real servers, with room to put a fault between the two.
type rig struct {
	*testenv.Env
	t       *testing.T
	store   store.Database
	metrics *processor.Metrics
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	env := testenv.New(t, partitionCount)
	return &rig{env, t, env.State(), processor.NewMetrics(env.Metrics)}
}

func (r *rig) config() processor.Config {
	parsed, text, err := catalog.Read("")
	require.NoError(r.t, err)
	return processor.Config{
		Namespace: r.Namespace, Log: r.Kafka, Store: r.store, Clock: clock.System{},
		Catalog: func() *processor.Edition { return &processor.Edition{Catalog: parsed, Text: text} },
		Secret:  []byte("secret"), MaxBatch: 100, CacheBytes: 1 << 20,
		Metrics: r.metrics, Logger: zerolog.New(zerolog.NewTestWriter(r.t)).Level(zerolog.InfoLevel),
	}
}

// run serves partitions, or all of them, until stop is called or the test ends.
func (r *rig) run(config processor.Config, partitions ...int) (lane *processor.Lane, stop func()) {
	if partitions == nil {
		partitions = eventlog.Partitions(partitionCount)
	}
	lane = processor.NewLane(config, partitions)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { lane.Run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	r.t.Cleanup(stop)
	return lane, stop
}

func (r *rig) awaitProblem(lane *processor.Lane, phrases ...string) {
	r.t.Helper()
	testenv.Eventually(r.t, fmt.Sprintf("a problem that says %q", phrases), func() bool {
		problem := lane.Status().Problem
		for _, phrase := range phrases {
			if problem == nil || !strings.Contains(problem.Error(), phrase) {
				return false
			}
		}
		return true
	})
}

func command(player, request, rest string) stream.Record {
	return stream.Record{Key: []byte(player), Value: fmt.Appendf(nil, `{"playerId":%q,"requestId":%q,%s}`, player, request, rest)}
}

func grant(player, request string, gold int) stream.Record {
	return command(player, request, fmt.Sprintf(`"type":"grant","payload":{"currencies":{"gold":%d}}`, gold))
}

func grants(player string, count int) (records []stream.Record) {
	for i := range count {
		records = append(records, grant(player, fmt.Sprint("g", i), 1))
	}
	return records
}

// send writes records in one request, so that a lane meets them in one batch.
func (r *rig) send(records ...stream.Record) {
	r.t.Helper()
	r.sendTo(stream.PartitionOf(string(records[0].Key), partitionCount), records...)
}

func (r *rig) sendTo(partition int, records ...stream.Record) {
	r.t.Helper()
	var parcel outbox.Parcel
	for _, record := range records {
		parcel.Add(r.Namespace.Commands(), partition, record)
	}
	_, err := parcel.Send(r.t.Context(), r.Kafka, clock.System{})
	require.NoError(r.t, err)
}

// records returns all that a topic holds, partition by partition.
func (r *rig) records(topic string) (records []stream.Record) {
	r.t.Helper()
	var bounds []stream.Bounds
	testenv.Eventually(r.t, "the bounds of "+topic, func() bool {
		var err error
		bounds, err = r.Kafka.Bounds(r.t.Context(), topic)
		return err == nil
	})
	for partition, b := range bounds {
		for record, err := range stream.Scan(r.t.Context(), r.Kafka, topic, partition, b.Start, b.End) {
			require.NoError(r.t, err)
			records = append(records, record)
		}
	}
	return records
}

func decodeAll[T any](t *testing.T, records []stream.Record) []T {
	t.Helper()
	values := make([]T, len(records))
	for i, record := range records {
		require.NoError(t, json.Unmarshal(record.Value, &values[i]))
	}
	return values
}

func (r *rig) events() []events.Event {
	return decodeAll[events.Event](r.t, r.records(r.Namespace.Events()))
}

func (r *rig) deadLetters() []events.DeadLetter {
	return decodeAll[events.DeadLetter](r.t, r.records(r.Namespace.DeadLetters()))
}

// results returns the results for a request that have been sent so far.
func (r *rig) results(request string) (found []events.Result) {
	for _, result := range decodeAll[events.Result](r.t, r.records(r.Namespace.Results())) {
		if result.RequestID == request {
			found = append(found, result)
		}
	}
	return found
}

func (r *rig) awaitResults(request string, count int) (found []events.Result) {
	r.t.Helper()
	testenv.Eventually(r.t, fmt.Sprintf("%d results for %s", count, request), func() bool {
		found = r.results(request)
		return len(found) >= count
	})
	return found
}

func (r *rig) await(request string) events.Result {
	r.t.Helper()
	return r.awaitResults(request, 1)[0]
}

func (r *rig) gold(request string) int64 {
	r.t.Helper()
	return r.await(request).Changed.Currencies["gold"]
}

func (r *rig) requireVerified() {
	r.t.Helper()
	report, err := verify.Run(r.t.Context(), verify.Config{Namespace: r.Namespace, Log: r.Kafka, Store: r.store})
	require.NoError(r.t, err)
	require.NoError(r.t, report.Err())
}

// counted sums a counter of the rig's lanes over its labels.
func (r *rig) counted(name string) (total int) {
	families, err := r.Metrics.Gather()
	require.NoError(r.t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == "satchel_"+name+"_total" {
				total += int(metric.GetCounter().GetValue())
			}
		}
	}
	return total
}

// commitHook puts a function in the place of every commit.
type commitHook struct {
	store.Store
	commit func(ctx context.Context, tx store.Tx, batch store.Batch) error
}

func (h commitHook) Begin(ctx context.Context) (store.Tx, error) {
	tx, err := h.Store.Begin(ctx)
	return hookedTx{tx, h}, err
}

type hookedTx struct {
	store.Tx
	hook commitHook
}

func (t hookedTx) Commit(ctx context.Context, batch store.Batch) error {
	return t.hook.commit(ctx, t.Tx, batch)
}

// appendHook fails the batches for which its function returns an error.
type appendHook struct {
	stream.Log
	fail func(stream.Batch) error
}

func (h appendHook) Append(ctx context.Context, batches []stream.Batch) []stream.Appended {
	outcomes := make([]stream.Appended, len(batches))
	for i, batch := range batches {
		if outcomes[i].Err = h.fail(batch); outcomes[i].Err == nil {
			outcomes[i] = h.Log.Append(ctx, batches[i:i+1])[0]
		}
	}
	return outcomes
}

// change sets fields of a MongoDB document, or runs the statement on PostgreSQL.
func (r *rig) change(collection, filter, fields, statement string) {
	harness.On(r.t, r.Env).Change(r.t, harness.Update(collection, filter, `{"$set":`+fields+`}`), statement)
}
