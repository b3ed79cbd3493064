package projection

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/views/copies"
)

const (
	// maxBatchBytes is about 15,000 purchases. A view folds a batch, so a large one is cheap.
	maxBatchBytes = 16 << 20
	// slowCommit is well inside the 8 s that MongoDB should allow a transaction. Batches shrink to
	// stay under it, down to smallBatchBytes.
	slowCommit      = 4 * time.Second
	smallBatchBytes = 256 << 10
	// rivalPatience is how long another runner's position must stand still before this one writes.
	rivalPatience = 2 * time.Second

	// tidyInterval is that of MongoDB's TTL monitor.
	tidyInterval = time.Minute

	minBackoff = 50 * time.Millisecond
	maxBackoff = 3 * time.Second
)

// worker keeps one copy of a view up to date.
type worker struct {
	runner *Runner
	view   View
	id     string
	logger zerolog.Logger
	stop   func()
	// problem is why the copy is not moving, or nil.
	problem atomic.Pointer[error]

	// stored is the copy as last read or committed.
	stored     copies.Copy
	batchBytes int
	backoff    time.Duration
	prepared   bool
	gaps       gaps
	// running counts the worker's goroutines.
	running sync.WaitGroup
}

func (r *Runner) startWorker(ctx context.Context, view View, id string) *worker {
	ctx, cancel := context.WithCancel(ctx)
	w := &worker{
		runner: r, view: view, id: id, logger: r.logger.With().Str("copy", id).Logger(),
		batchBytes: maxBatchBytes, backoff: minBackoff, gaps: gaps{},
	}
	w.stop = func() { cancel(); w.running.Wait() }
	w.problem.Store(new(errStarting))
	w.running.Go(func() { w.run(ctx) })
	return w
}

// run starts again from what is stored after any failure, which also settles a commit of unknown
// outcome: if that lands late, the next commit's condition fails.
func (w *worker) run(ctx context.Context) {
	for {
		err := w.follow(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, copies.ErrMoved):
			w.recovered()
			w.standBy(ctx)
		default:
			w.runner.metrics.failures.WithLabelValues(w.view.Name).Inc()
			w.problem.Store(&err)
			_ = clock.System{}.Sleep(ctx, w.backoff)
			w.backoff = min(2*w.backoff, maxBackoff)
		}
	}
}

func (w *worker) recovered() {
	w.problem.Store(new(error))
	w.backoff = minBackoff
}

// standBy returns once no other runner is moving the copy. It needs no lease, because a wrong
// guess only costs one failed commit.
func (w *worker) standBy(ctx context.Context) {
	w.logger.Debug().Msg("standing by while another runner writes")
	var last copies.Commit
	for {
		stored, err := w.runner.registry.Get(ctx, w.id)
		if err == nil && stored.Commit == last {
			return
		}
		_ = clock.System{}.Sleep(ctx, rivalPatience)
		if err != nil {
			return
		}
		last = stored.Commit
	}
}

// follow applies events until something fails.
func (w *worker) follow(ctx context.Context) error {
	if err := w.resume(ctx); err != nil {
		return err
	}
	follower := w.runner.feeds.follow(w.stored.Progress)
	defer follower.leave()
	for {
		if err := w.promote(ctx); err != nil {
			return err
		}
		if err := w.searchGaps(ctx, follower); err != nil {
			return err
		}
		stretches, full, err := w.take(ctx, follower)
		if err != nil {
			return fmt.Errorf("read events: %w", err)
		}
		if len(stretches) == 0 {
			continue
		}
		// A rebuild neither waits nor rests, since it must draw level with the serving copy.
		if full || w.stored.State != copies.Serving {
			err = w.apply(ctx, follower, stretches)
		} else {
			err = w.runner.turns.take(ctx, func() error {
				if more, _ := follower.poll(w.batchBytes); len(more) > 0 {
					stretches = more
				}
				return w.apply(ctx, follower, stretches)
			})
		}
		if err != nil {
			return err
		}
	}
}

func (w *worker) apply(ctx context.Context, follower *follower, stretches []stretch) error {
	batch := sift(w.stored.Progress, stretches)
	if err := w.commit(ctx, batch); err != nil {
		return err
	}
	if batch.halt != nil {
		return batch.halt
	}
	w.recovered()
	follower.advance(w.stored.Progress)
	return nil
}

// resume reads the copy's position, and points it into the event topic as that now is.
func (w *worker) resume(ctx context.Context) error {
	stored, err := w.runner.registry.Get(ctx, w.id)
	if err != nil {
		return err
	}
	// Once is enough, and changing indexes would get in the way of a rival that is writing.
	// A copy that was dropped and registered again is another, under the same id.
	if !w.prepared || stored.Topic == "" && stored.Commit != w.stored.Commit {
		if err := w.runner.database.prepare(ctx, w.view, stored); err != nil {
			return fmt.Errorf("prepare: %w", err)
		}
		if !w.prepared {
			registered := stored // stored changes below, while tidy runs
			w.running.Go(func() { w.tidy(ctx, registered) })
		}
		w.prepared = true
	}
	head, err := w.runner.headFor(ctx, stored.Progress)
	if err != nil {
		return fmt.Errorf("read events: %w", err)
	}
	stored.Progress = stored.Within(head)
	// If the same batch is about to be tried again, its failure stands until it commits.
	if stored.Commit != w.stored.Commit || stored.HasRead(head) {
		w.recovered()
	}
	w.stored = stored
	return nil
}

// tidy runs beside the commits, so that a long deletion holds up no event.
func (w *worker) tidy(ctx context.Context, c copies.Copy) {
	for ctx.Err() == nil {
		if err := w.runner.database.tidy(ctx, w.view, c); err != nil && ctx.Err() == nil {
			w.runner.metrics.failures.WithLabelValues(w.view.Name).Inc()
			w.logger.Warn().Err(err).Msg("could not tidy the view, and will try again")
		}
		_ = clock.System{}.Sleep(ctx, tidyInterval)
	}
}

func (w *worker) commit(ctx context.Context, batch batch) error {
	if !batch.moved {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	began := time.Now()
	batch.progress.Commit = copies.NewCommit()
	err := w.runner.database.commit(ctx, w.view, w.stored, batch)
	if errors.Is(err, copies.ErrMoved) {
		return err
	}
	if err != nil {
		// The batch may be too large for the database's cache or time limit, or hold one event that the
		// view cannot take. Halving gets past the first and narrows down the second.
		w.batchBytes = max(1, batch.bytes/2)
		return fmt.Errorf("commit %s: %w", batch, err)
	}
	w.stored.Progress = batch.progress
	took := time.Since(began)
	w.batchBytes = resized(max(w.batchBytes, batch.bytes), took)
	if batch.stray != nil {
		w.logger.Warn().Err(batch.stray).Msg("passed over a record that is not an event")
	}
	metrics := w.runner.metrics
	metrics.commitSeconds.WithLabelValues(w.view.Name).Observe(took.Seconds())
	metrics.applied.WithLabelValues(w.view.Name).Add(float64(len(batch.events)))
	metrics.skipped.WithLabelValues(w.view.Name).Add(float64(batch.skipped))
	return nil
}

// resized returns the next limit on a batch's bytes, given how long the last commit took.
func resized(limit int, took time.Duration) int {
	switch {
	case took > slowCommit && limit > smallBatchBytes:
		return limit / 2
	case took < slowCommit/2 || limit < smallBatchBytes:
		return min(2*limit, maxBatchBytes)
	}
	return min(limit, maxBatchBytes)
}

func (w *worker) promote(ctx context.Context) error {
	if w.stored.State != copies.Building {
		return nil
	}
	serves, err := w.runner.registry.Promote(ctx, w.id)
	if serves {
		w.stored.State = copies.Serving
		w.logger.Info().Msg("the rebuilt copy now serves")
	}
	return err
}
