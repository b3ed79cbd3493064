package processor

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/internal/store"
)

// finishGrace is how long a batch under way may take to finish once its lane is told to stop.
const finishGrace = 2 * time.Second

// Lane serves some partitions, one batch across all of them at a time. It starts no goroutine, so
// that the simulation can interleave lanes as it likes.
type Lane struct {
	Config
	partitions []*partition
	reader     stream.Reader
	outbox     *outbox.Outbox
	cache      *playerCache
	contention contention
	world      surroundings

	// savedCatalog is the hash of the catalog last stored.
	savedCatalog string
	// batchLimit shrinks while batches fail, in case their size is the cause.
	batchLimit int
	failures   int

	mu     sync.Mutex
	status Status
}

// Status is what other goroutines may know of a lane.
type Status struct {
	// Problem says why some partition is not being served, or is nil.
	Problem error
	// Offsets holds the next offset of each partition that is served.
	Offsets map[int]int64
}

// partition is one partition as its lane sees it.
type partition struct {
	number int
	// token is empty while the lane does not own the partition.
	token string
	// progress is as last committed.
	progress store.Progress
	// queue holds what was read and not yet committed, and readFrom is the offset after it.
	queue    []*arrival
	readFrom int64
	end      int64
	trouble  readTrouble

	// blocked says why the partition is not owned, and retryAt when to look again.
	blocked error
	retryAt time.Time
	// stuck is set once this lane has stopped at a command, which only a skip or a restart undoes.
	stuck bool
}

var errStarting = errors.New("taking over its partitions")

// NewLane returns a lane that owns nothing until its first Step.
func NewLane(config Config, numbers []int) *Lane {
	l := &Lane{
		Config:     config,
		reader:     config.Log.NewReader(config.Namespace.Commands()),
		outbox:     outbox.New(config.Store, config.Log, config.Namespace, config.Clock),
		cache:      newPlayerCache(config.CacheBytes),
		contention: contention{},
		batchLimit: config.MaxBatch,
		status:     Status{Problem: errStarting},
	}
	for _, number := range numbers {
		l.partitions = append(l.partitions, &partition{number: number, blocked: errStarting})
	}
	return l
}

// Run serves until ctx ends, and lets the batch under way finish.
func (l *Lane) Run(ctx context.Context) {
	finishing, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(finishGrace, abandon) })()
	for ctx.Err() == nil {
		l.step(ctx, finishing)
	}
	if err := l.outbox.Record(finishing); err != nil {
		l.Logger.Warn().Err(err).Msg("published positions were not recorded, so the next owner will repeat some results")
	}
	l.reader.Close()
	for _, p := range l.partitions {
		l.Metrics.forget(p.number)
	}
}

// Step takes over what it must, then serves one batch or waits briefly for one. It deals with
// every failure itself, and Status tells of those that last.
func (l *Lane) Step(ctx context.Context) { l.step(ctx, ctx) }

func (l *Lane) step(ctx, finishing context.Context) {
	err := l.advance(ctx, finishing)
	if ctx.Err() != nil {
		return
	}
	if err == nil {
		l.failures = 0
		l.report()
		return
	}
	// A commit may have landed, or may yet. Only a new token settles that, so all start again.
	for _, p := range l.partitions {
		p.release(err, time.Time{})
	}
	l.Metrics.failures.Inc()
	l.report()
	_ = l.Clock.Sleep(ctx, clock.Backoff(l.Clock, l.failures)) // an ended context ends Run
	l.failures++
}

func (l *Lane) advance(ctx, finishing context.Context) error {
	if err := l.takeOver(ctx); err != nil {
		return err
	}
	if err := l.fetch(ctx); err != nil {
		return err
	}
	if err := l.watch(ctx); err != nil {
		return err
	}
	edition, err := l.currentCatalog(ctx)
	if err != nil {
		return err
	}
	if err := l.serve(finishing, edition, l.takeBatch()); err != nil {
		l.batchLimit = max(1, l.batchLimit/2)
		return err
	}
	l.batchLimit = min(l.MaxBatch, 2*l.batchLimit)
	return l.outbox.RecordIfDue(finishing)
}

// currentCatalog stores a catalog before any event can name it.
func (l *Lane) currentCatalog(ctx context.Context) (*Edition, error) {
	edition := l.Catalog()
	if edition.Hash != l.savedCatalog {
		if err := l.Store.SaveCatalog(ctx, edition.Hash, edition.Text); err != nil {
			return nil, err
		}
		l.savedCatalog = edition.Hash
	}
	return edition, nil
}

func (p *partition) owned() bool { return p.token != "" }

func (p *partition) release(why error, retryAt time.Time) {
	p.token, p.queue, p.blocked, p.retryAt = "", nil, why, retryAt
}

// Status is safe to call from any goroutine.
func (l *Lane) Status() Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status
}

// report logs a problem once, however many steps it lasts.
func (l *Lane) report() {
	status := Status{Offsets: make(map[int]int64, len(l.partitions))}
	for _, p := range l.partitions {
		problem := p.blocked
		if p.owned() {
			problem = p.trouble.lasting(l.Clock.Now())
			status.Offsets[p.number] = p.progress.Offset
			l.Metrics.of(p.number).lag.Set(float64(max(0, p.end-p.progress.Offset)))
		}
		status.Problem = cmp.Or(status.Problem, problem)
	}
	l.mu.Lock()
	last := l.status.Problem
	l.status = status
	l.mu.Unlock()
	switch {
	case status.Problem != nil && (last == nil || last.Error() != status.Problem.Error()):
		l.Logger.Error().Err(status.Problem).Msg("not serving")
	case status.Problem == nil && last != nil:
		l.Logger.Info().Int("partitions", len(l.partitions)).Msg("serving")
	}
}
