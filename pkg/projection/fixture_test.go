package projection_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

// fixture is a namespace of two partitions whose events the test writes itself.
type fixture struct {
	*testenv.Env
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	return fixture{testenv.New(t, 2), t}
}

func purchase(partition int, position int64) events.Event {
	return events.Event{
		Envelope: events.Envelope{
			ID: fmt.Sprint(partition, "-", position), Type: events.TypeItemPurchased, Subject: fmt.Sprint("p", partition),
		},
		Data: events.Data{SchemaVersion: events.SchemaVersion, Partition: partition, Position: position},
	}
}

func upTo(last int64) (positions []int64) {
	for position := range last {
		positions = append(positions, position+1)
	}
	return positions
}

func (f fixture) encode(event events.Event) string {
	value, err := json.Marshal(event)
	require.NoError(f.t, err)
	return string(value)
}

func (f fixture) publish(partition int, positions ...int64) {
	var values []string
	for _, position := range positions {
		values = append(values, f.encode(purchase(partition, position)))
	}
	f.append(partition, values...)
}

func (f fixture) append(partition int, values ...string) {
	batch := stream.Batch{Topic: f.Namespace.Events(), Partition: partition}
	for _, value := range values {
		batch.Records = append(batch.Records, stream.Record{Value: []byte(value)})
	}
	// A repeat after an error is one more redelivery.
	testenv.Eventually(f.t, "the append", func() bool { return f.Kafka.Append(f.t.Context(), []stream.Batch{batch})[0].Err == nil })
}

// tally is a view that records every position that it is given, in order, so that an event applied
// twice, never or out of turn shows. It calls after, if set, with its table's name once it has written.
func tally(name string, after func(ctx context.Context, table string, batch []*events.Event) error) projection.View {
	apply := func(ctx context.Context, table string, batch []*events.Event, push func(partition int, positions []int64) error) error {
		positions := map[int][]int64{}
		for _, event := range batch {
			positions[event.Data.Partition] = append(positions[event.Data.Partition], event.Data.Position)
		}
		for partition, each := range positions {
			if err := push(partition, each); err != nil {
				return err
			}
		}
		if after == nil {
			return nil
		}
		return after(ctx, table, batch)
	}
	return projection.View{
		Name: name,
		Apply: func(ctx context.Context, c projection.Copy, batch []*events.Event) error {
			return apply(ctx, c.Collection("tally").Name(), batch, func(partition int, positions []int64) error {
				update := bson.M{"$push": bson.M{"positions": bson.M{"$each": positions}}}
				_, err := c.Collection("tally").UpdateByID(ctx, partition, update, options.UpdateOne().SetUpsert(true))
				return err
			})
		},
		Postgres: projection.PostgresView{
			Prepare: func(ctx context.Context, pool *pgxpool.Pool, c projection.PostgresCopy) error {
				_, err := pool.Exec(ctx, `CREATE TABLE IF NOT EXISTS `+c.Table("tally")+` (partition int PRIMARY KEY, positions bigint[])`)
				return err
			},
			Apply: func(ctx context.Context, tx pgx.Tx, c projection.PostgresCopy, batch []*events.Event) error {
				return apply(ctx, strings.Trim(c.Index("tally"), `"`), batch, func(partition int, positions []int64) error {
					_, err := tx.Exec(ctx, `INSERT INTO `+c.Table("tally")+` AS t VALUES ($1, $2)
						ON CONFLICT (partition) DO UPDATE SET positions = t.positions || excluded.positions`, partition, positions)
					return err
				})
			},
		},
	}
}

// tallied returns what a tally's serving copy has of a partition, or nil before it has any.
func (f fixture) tallied(view string, partition int) []int64 {
	ctx := f.t.Context()
	var stored struct{ Positions []int64 }
	if f.Postgres != nil {
		if serving, err := projection.ServingPostgres(ctx, f.Postgres, f.ViewsName(), view); err == nil {
			_ = f.Postgres.QueryRow(ctx, `SELECT positions FROM `+serving.Table("tally")+` WHERE partition = $1`, partition).Scan(&stored.Positions)
		}
	} else if serving, err := projection.Serving(ctx, f.ViewsDB(), view); err == nil {
		_ = serving.Collection("tally").FindOne(ctx, bson.M{"_id": partition}).Decode(&stored)
	}
	return stored.Positions
}

// alter changes the record of a copy.
func (f fixture) alter(view string, generation int, change func(*copies.Copy)) {
	require.NoError(f.t, f.Views().Revise(f.t.Context(), view, func(all []copies.Copy) ([]copies.Copy, error) {
		change(&all[generation-1])
		return all[generation-1 : generation], nil
	}))
}

// expect waits until a tally has last events of a partition, and checks that it has each once.
func (f fixture) expect(view string, partition int, last int64) {
	f.t.Helper()
	testenv.Eventually(f.t, fmt.Sprintf("%s to reach position %d of partition %d", view, last, partition), func() bool {
		return len(f.tallied(view, partition)) >= int(last)
	})
	require.Equal(f.t, upTo(last), f.tallied(view, partition))
}

type running struct {
	*projection.Runner
	t       *testing.T
	metrics *prometheus.Registry
	stop    func()
}

func (f fixture) config() projection.Config {
	config := projection.Config{Brokers: f.KafkaConfig.Brokers, Namespace: string(f.Namespace), Postgres: f.Postgres}
	if f.Postgres == nil {
		config.Database = f.ViewsDB()
	}
	return config
}

func (f fixture) start(views ...projection.View) running { return f.startWith(f.config(), views...) }

func (f fixture) startWith(config projection.Config, views ...projection.View) running {
	metrics := prometheus.NewRegistry()
	config.Metrics = metrics
	runner, err := projection.New(config, views...)
	require.NoError(f.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var run sync.WaitGroup
	run.Go(func() { runner.Run(ctx) })
	stop := func() { cancel(); run.Wait() }
	f.t.Cleanup(stop)
	return running{runner, f.t, metrics, stop}
}

func (r running) awaitReady() {
	r.t.Helper()
	testenv.Eventually(r.t, "readiness", func() bool { return r.Ready() == nil })
}

func (r running) awaitProblem(text string) {
	r.t.Helper()
	testenv.Eventually(r.t, "readiness to say: "+text, func() bool { return strings.Contains(fmt.Sprint(r.Ready()), text) })
}

// metric returns a gauge or counter of a view, or -1 if there is none.
func (r running) metric(name, view string) float64 {
	families, err := r.metrics.Gather()
	require.NoError(r.t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == name && metric.GetLabel()[0].GetValue() == view {
				return metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
			}
		}
	}
	return -1
}

// gate holds up the calls that pass through it while it is shut.
type gate struct {
	reached, opened chan struct{}
	once            sync.Once
}

func newGate() *gate { return &gate{reached: make(chan struct{}), opened: make(chan struct{})} }

func (g *gate) pass(ctx context.Context) error {
	g.once.Do(func() { close(g.reached) })
	select {
	case <-g.opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *gate) awaitArrival(t *testing.T) {
	t.Helper()
	testenv.Eventually(t, "a call to reach the gate", func() bool {
		select {
		case <-g.reached:
			return true
		default:
			return false
		}
	})
}
