// Package processord wires the processor and its sweeper to Kafka and the database.
package processord

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/topics"
	"github.com/satchel/satchel/internal/pipeline/processor"
	"github.com/satchel/satchel/internal/pipeline/recall"
	"github.com/satchel/satchel/internal/pipeline/sweeper"
)

// Flags are the processor's own settings.
type Flags struct {
	Catalog        string        `placeholder:"FILE" help:"Catalog file, read again on SIGHUP. If not given, the published catalog, or the built-in example until there is one."`
	SessionTimeout time.Duration `default:"6s" help:"How long a silent processor keeps its partitions. Shorter resumes sooner after a crash, and tolerates shorter pauses."`
	Tuning         `embed:""`
}

// Tuning trades memory and latency for throughput.
type Tuning struct {
	Lanes       int    `default:"2" help:"Transactions under way at once. More use more of MongoDB's cores, and make batches smaller."`
	MaxBatch    int    `default:"2000" help:"Most commands in one transaction. More raises throughput under a backlog, and holds locks longer."`
	CacheMiB    int    `name:"cache-mib" default:"128" help:"Memory for cached players. The process needs up to twice this and 96 MiB a lane."`
	Compression string `default:"gzip" enum:"gzip,zstd,lz4,snappy,none" help:"Codec of all that the processor writes: ${enum}. Every consumer must read it, and KafkaJS reads only gzip."`
}

// MemoryBytes is what a processor should stay within: its cache, each lane's queues and batch, and
// as much again for the collector to work in.
func (t Tuning) MemoryBytes() int64 {
	const laneMiB = 48
	return 2 * int64(t.CacheMiB+laneMiB*t.Lanes) << 20
}

// Defaults returns the flags that a processor has when it is given none.
func Defaults() Flags {
	return Flags{SessionTimeout: 6 * time.Second, Tuning: Tuning{Lanes: 2, MaxBatch: 2000, CacheMiB: 128, Compression: "gzip"}}
}

// Validate is called by the flag parser.
func (f Flags) Validate() error {
	switch {
	case f.Lanes < 1 || f.CacheMiB < 1:
		return errors.New("--lanes and --cache-mib must be at least 1")
	case f.MaxBatch < 1 || f.MaxBatch > 20_000:
		return errors.New("--max-batch must be from 1 to 20000")
	case f.SessionTimeout < time.Second:
		return errors.New("--session-timeout must be at least 1s")
	}
	return nil
}

// Serve runs a processor until ctx ends.
func Serve(ctx context.Context, env *service.Env, flags Flags) error {
	if err := flags.Validate(); err != nil {
		return err
	}
	log, err := env.Kafka.Compressing(flags.Compression)
	if err != nil {
		return err
	}
	db := env.State()
	catalog, err := openCatalog(flags.Catalog, db, env.Logger)
	if err != nil {
		return err
	}
	recaller := recall.New(recall.Config{
		Namespace: env.Namespace, Log: env.Kafka, Clock: clock.System{}, Read: env.Archive("").Read, Metrics: env.Metrics, Logger: env.Logger,
	})
	p := processor.New(processor.Config{
		Namespace: env.Namespace, Log: log, Store: db, Clock: clock.System{}, Archive: recaller,
		Catalog: catalog.current.Load, KeepsToFile: flags.Catalog != "", Secret: []byte(rand.Text()),
		MaxBatch: flags.MaxBatch, CacheBytes: flags.CacheMiB << 20,
		Metrics: processor.NewMetrics(env.Metrics), Logger: env.Logger,
	}, flags.Lanes)
	env.Ready("processor", p.Ready)

	tasks, ctx := errgroup.WithContext(ctx)
	recaller.Start(ctx)
	tasks.Go(func() error {
		topics.NewWatcher(env.Kafka, env.Namespace, env.Metrics, env.Logger).Run(ctx)
		return nil
	})
	tasks.Go(func() error {
		// Joining first would take partitions from processors that can serve them.
		if err := env.AwaitDatabase(ctx); err != nil {
			return err
		}
		if err := catalog.awaitAdmission(ctx); err != nil {
			return err
		}
		tasks.Go(func() error {
			catalog.reloadOnHangup(ctx)
			return nil
		})
		p.LoadPublished(ctx)
		active := func() format.Format { return formatForAssignment(ctx, db) }
		group := env.Kafka.Group(env.Namespace.Processors(), env.Namespace.Commands(), flags.SessionTimeout, active, env.Logger)
		return group.Run(ctx, func(ctx context.Context, assignment stream.Assignment) {
			var sweeping sync.WaitGroup
			s := &sweeper.Sweeper{Namespace: env.Namespace, Log: env.Kafka, Store: db, Clock: clock.System{}, Partitions: assignment.Partitions}
			sweeping.Go(func() { s.Run(ctx, env.Logger) })
			p.Serve(ctx, assignment)
			sweeping.Wait()
		})
	})
	return tasks.Wait()
}
