package views_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
	"github.com/satchel/satchel/pkg/projection/views"
)

var (
	historyEvents = flag.Int("history-events", 1_000_000, "the length of the history in BenchmarkHistoryPages")
	manyPlayers   = flag.Int("players", 20_000, "the larger number of players in BenchmarkProjector")
	purchases     = flag.Int("purchases", 100_000, "the purchases in BenchmarkProjector")
)

// BenchmarkHistoryPages reads the first and last page of one history in turn, and searches all of it
// in vain. Every event is the same player's and has a document of its own, which is the deepest that a history can be.
func BenchmarkHistoryPages(b *testing.B) {
	const batch = 5000
	d, s := newDirect(b, views.Audit(0)), newScript(query.AuditSpan)
	for range *historyEvents {
		s.grant("p1", "currency:gold", 1)
	}
	for chunk := range slices.Chunk(s.events, batch) {
		d.apply(chunk)
	}
	penultimate, err := d.Audit(b.Context(), query.AuditQuery{Player: "p1", To: s.events[2*query.DefaultPageSize].Time})
	require.NoError(b, err)
	s.events = nil

	read := func(cursor string) time.Duration {
		began := time.Now()
		page, err := d.Audit(b.Context(), query.AuditQuery{Player: "p1", Cursor: cursor})
		took := time.Since(began)
		require.NoError(b, err)
		require.Len(b, page.Entries, query.DefaultPageSize)
		require.Equal(b, cursor == "", page.Next != "")
		return took
	}
	var first, last, search time.Duration
	for b.Loop() {
		first += read("")
		last += read(penultimate.Next)
		began := time.Now()
		page, err := d.Audit(b.Context(), query.AuditQuery{Player: "p1", Asset: "currency:gem"})
		search += time.Since(began)
		require.NoError(b, err)
		require.Empty(b, page.Entries)
	}
	b.ReportMetric(first.Seconds()*1000/float64(b.N), "first-ms")
	b.ReportMetric(last.Seconds()*1000/float64(b.N), "last-ms")
	b.ReportMetric(search.Seconds()*1000/float64(b.N), "search-ms")
	b.ReportMetric(float64(last)/float64(first), "last/first")
}

// BenchmarkProjector builds all the views from a topic of purchases, start-up included.
func BenchmarkProjector(b *testing.B) {
	for _, players := range []int{200, *manyPlayers} {
		b.Run(fmt.Sprint("players=", players), func(b *testing.B) {
			const partitions = 32
			env := testenv.New(b, partitions)
			for _, appended := range env.Kafka.Append(b.Context(), decidePurchases(b, env.Namespace, partitions, players)) {
				require.NoError(b, appended.Err)
			}
			for b.Loop() {
				db := testenv.Database(b)
				config := projection.Config{Brokers: env.KafkaConfig.Brokers, Namespace: string(env.Namespace), Postgres: db.Postgres, Schema: db.ViewsName()}
				if db.Postgres == nil {
					config.Database = db.ViewsDB()
				}
				runner, err := projection.New(config, allViews()...)
				require.NoError(b, err)
				ctx, stop := context.WithCancel(b.Context())
				var run sync.WaitGroup
				run.Go(func() { runner.Run(ctx) })
				for _, view := range allViews() {
					require.NoError(b, query.NewReader(db.Views()).CatchUp(withPatience(b), env.Kafka, env.Namespace, view.Name))
				}
				stop()
				run.Wait()
			}
			b.ReportMetric(float64(b.N*(players+*purchases))/b.Elapsed().Seconds(), "events/s")
		})
	}
}

// decidePurchases has the rules make a grant for each player and then the purchases, at 10,000 a second.
func decidePurchases(b *testing.B, namespace stream.Namespace, partitions, players int) []stream.Batch {
	defaults, _, err := catalog.Read("")
	require.NoError(b, err)
	batches, world, start := make([]stream.Batch, partitions), state.NewWorld(), time.Now()
	decided := 0
	decide := func(command commands.Command) {
		partition := stream.PartitionOf(command.PlayerID, partitions)
		if world.Player(command.PlayerID) == nil {
			world.AddPlayer(state.NewPlayer(command.PlayerID, partition))
		}
		record, err := command.MarshalJSON()
		require.NoError(b, err)
		request, err := rules.Parse(record)
		require.NoError(b, err)
		world.Load(world.Unmet(rules.Needs(world, request, defaults)), state.Found{})
		records := batches[partition].Records
		decided++
		decision, err := rules.Decide(world, request, rules.Setting{
			Format: format.Latest, Namespace: string(namespace), Catalog: defaults, Now: start.Add(time.Duration(decided) * 100 * time.Microsecond),
			Origin: state.Origin{Partition: partition, Position: int64(len(records) + 1)},
		})
		require.NoError(b, err)
		require.Equal(b, events.Applied, decision.Event.Data.Status)
		world.Apply(decision.Event)
		batches[partition] = stream.Batch{Topic: namespace.Events(), Partition: partition, Records: append(records, stream.Record{Value: decision.Encoded})}
	}
	for player := range players {
		decide(client.Grant(fmt.Sprint("player-", player), client.Currency("gold", 1e9)))
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range *purchases {
		decide(client.Buy(fmt.Sprint("player-", rng.IntN(players)), "potion", 1))
	}
	return slices.DeleteFunc(batches, func(batch stream.Batch) bool { return batch.Records == nil })
}
