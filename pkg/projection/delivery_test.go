package projection_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

func TestTheMongoExampleCountsPurchasesInUnderFortyLines(t *testing.T) {
	f := newFixture(t)
	rejected := purchase(0, 3)
	rejected.Type = events.TypeCommandRejected
	f.publish(0, 1, 2, 1, 2)
	f.append(0, f.encode(rejected))
	f.start(purchases)

	var player struct{ Purchases int64 }
	testenv.Eventually(t, "the count", func() bool {
		serving, err := projection.Serving(t.Context(), f.ViewsDB(), "purchases")
		return err == nil && serving.Collection("players").FindOne(t.Context(), bson.M{"_id": "p0"}).Decode(&player) == nil &&
			player.Purchases >= 2
	})
	require.EqualValues(t, 2, player.Purchases)
	requireShortAndInTheManual(t, "example_test.go")
}

func requireShortAndInTheManual(t *testing.T, example string) {
	source, err := os.ReadFile(example)
	require.NoError(t, err)
	_, code, _ := strings.Cut(string(source), "\n)\n\n")
	require.Less(t, strings.Count(code, "\n"), 40)
	manual, err := os.ReadFile("../../docs/views.md")
	require.NoError(t, err)
	view, _, _ := strings.Cut(code, "\nfunc Example")
	require.Contains(t, string(manual), view)
}

func TestRepeatsAndRubbishAreSkippedAcrossARestart(t *testing.T) {
	f := newFixture(t)
	f.publish(0, 1, 2, 1, 2, 3)
	f.append(0, "not JSON", `{"data":{}}`, f.encode(purchase(1, 4)))
	f.publish(0, 4)
	first := f.start(tally("a", nil))
	f.expect("a", 0, 4)
	first.stop()
	require.EqualValues(t, 4, first.metric("satchel_view_events_total", "a"))
	require.EqualValues(t, 5, first.metric("satchel_view_skipped_records_total", "a"))

	f.publish(0, 3, 4, 5)
	second := f.start(tally("a", nil), tally("added", nil))
	f.expect("a", 0, 5)
	f.expect("added", 0, 5)
	second.awaitReady()
}

func TestAGapStopsItsPartitionUntilEventsAreRepublished(t *testing.T) {
	f := newFixture(t)
	f.publish(0, 1, 2, 4, 5)
	first := f.start(tally("a", nil))
	const problem = "view a: the event topic has a gap: partition 0 lacks position 3 but goes on to 5"
	first.awaitProblem(problem)
	first.stop()

	second := f.start(tally("a", nil))
	second.awaitProblem(problem)
	f.publish(1, 1)
	f.expect("a", 1, 1)
	f.expect("a", 0, 2)
	testenv.Eventually(t, "the metrics to show the gap", func() bool {
		return second.metric("satchel_view_lag_events", "a") == 3 && second.metric("satchel_view_stalled", "a") == 1
	})

	f.publish(0, 3, 4, 5)
	f.expect("a", 0, 5)
	second.awaitReady()
	require.Zero(t, second.metric("satchel_view_lag_events", "a"))
}

func TestARepairByAppendingIsAppliedOnceAndInOrder(t *testing.T) {
	for name, log := range map[string]struct{ before, repair []int64 }{
		"a hole":                        {[]int64{1, 2, 5, 6}, []int64{3, 4, 5, 6, 7}},
		"a lost start":                  {[]int64{5, 6}, upTo(7)},
		"only what was missing":         {[]int64{1, 2, 5, 6, 7}, []int64{3, 4}},
		"a new event amid the repeated": {[]int64{1, 2, 5, 6}, []int64{3, 4, 7, 5, 6}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.publish(0, log.before...)
			runner := f.start(tally("a", nil), tally("b", nil))
			runner.awaitProblem("has a gap")
			f.publish(0, log.repair...)
			f.start(tally("late", nil))
			for _, view := range []string{"a", "b", "late"} {
				f.expect(view, 0, 7)
			}
			runner.awaitReady()
		})
	}
}

func TestAStoredOffsetPastARepairIsNotTrusted(t *testing.T) {
	f := newFixture(t)
	f.publish(0, 1, 2)
	runner := f.start(tally("a", nil))
	f.expect("a", 0, 2)
	runner.stop()

	// So it stands if the runner had read three repeats, which the topic then lost with its end.
	f.alter("a", 1, func(c *copies.Copy) { c.Partitions[0].Offset += 3 })
	f.publish(0, 3, 4, 5, 6, 7)
	runner = f.start(tally("a", nil))
	f.expect("a", 0, 7)
	runner.awaitReady()
}

func TestANewerSchemaIsRefused(t *testing.T) {
	f := newFixture(t)
	f.publish(0, 1)
	f.append(0, `{"time":7,"data":{"position":"two","schemaVersion":3}}`)
	f.publish(0, 2)
	runner := f.start(tally("a", nil))
	runner.awaitProblem("partition 0, offset 1: the event has schemaVersion 3")
	f.publish(1, 1)
	f.expect("a", 1, 1)
	f.expect("a", 0, 1)

	// So a value looks when it is too long to be read whole.
	f.append(1, `{"data":{"schemaVersion":3,"replay":"cut sh`)
	runner.stop()
	f.alter("a", 1, func(c *copies.Copy) { c.Partitions[0].Offset = 3 })
	f.start(tally("a", nil)).awaitProblem("partition 1, offset 1: the event has schemaVersion 3")
}

func TestARecreatedTopicIsReadFromItsStart(t *testing.T) {
	f := newFixture(t)
	recreate := func() {
		topic := f.Namespace.Events()
		require.NoError(t, f.Kafka.DeleteTopics(t.Context(), topic))
		testenv.Eventually(t, "the new topic", func() bool {
			return f.Kafka.CreateTopic(t.Context(), topic, kafkalog.TopicSettings{Partitions: 2, Replicas: 1}) == nil
		})
	}
	f.publish(0, 1, 1, 1, 1, 2)
	runner := f.start(tally("a", nil))
	f.expect("a", 0, 2)
	recreate()
	f.publish(0, upTo(3)...)
	f.expect("a", 0, 3)
	runner.stop()

	// The stored offset lies inside this log, past events that have not been applied.
	recreate()
	f.publish(0, 4, 3, 3, 3)
	runner = f.start(tally("a", nil))
	f.expect("a", 0, 4)
	runner.stop()

	// The new topic starts with a live event, and the repair comes after it.
	recreate()
	f.publish(0, 6)
	runner = f.start(tally("a", nil))
	runner.awaitProblem("lacks position 5")
	f.publish(0, upTo(7)...)
	f.expect("a", 0, 7)
	runner.awaitReady()

	other := purchase(0, 7)
	other.ID = "from a database that started afresh"
	f.append(0, f.encode(other))
	runner.awaitProblem("another history")
}

func TestViewsShareEachDecodedEvent(t *testing.T) {
	f := newFixture(t)
	var mu sync.Mutex
	readers := map[*events.Event]int{}
	note := func(_ context.Context, _ string, batch []*events.Event) error {
		mu.Lock()
		defer mu.Unlock()
		for _, event := range batch {
			readers[event]++
		}
		return nil
	}
	runner := f.start(tally("a", note), tally("b", note))
	runner.awaitReady()
	f.publish(0, upTo(3)...)
	f.expect("a", 0, 3)
	f.expect("b", 0, 3)
	runner.stop()
	require.Len(t, readers, 3)
}

func TestNewRefusesBadViews(t *testing.T) {
	config := projection.Config{Brokers: []string{"127.0.0.1:9092"}, Database: new(mongo.Database)}
	for problem, views := range map[string][]projection.View{
		"at least one view": nil,
		"ASCII letters":     {tally("a.b", nil)},
		"has no Apply":      {{Name: "a"}},
		"given twice":       {tally("a", nil), tally("a", nil)},
	} {
		_, err := projection.New(config, views...)
		require.ErrorContains(t, err, problem)
	}
	config.Postgres = new(pgxpool.Pool)
	_, err := projection.New(config, tally("a", nil))
	require.ErrorContains(t, err, "either a Database or Postgres")
	config.Database = nil
	_, err = projection.New(config, purchases)
	require.ErrorContains(t, err, "has no Postgres.Apply")
	_, err = projection.New(config, tally(strings.Repeat("a", 25), nil))
	require.ErrorContains(t, err, "over 24 bytes")
}
