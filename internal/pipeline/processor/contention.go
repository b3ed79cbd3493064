package processor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

const (
	// hotFor is how long a document that was fought over is locked before every batch that needs it.
	hotFor = 2 * time.Second
	// giveUpAfter turns conflicts that never end into a reported failure. It outlasts the
	// transaction of a frozen processor.
	giveUpAfter = 20 * time.Second
)

// contention maps the documents lately fought over to when they stop counting as such.
type contention map[state.Key]time.Time

// conflicts is the history of one batch's failed tries.
type conflicts struct {
	since time.Time
	// locks are the existing shared documents that it tried to write.
	locks     []state.Key
	unmatched int
	// atCommit counts the conflicts that locking did not prevent.
	atCommit int
}

// hopeless reports a mismatch that reloading has not cured. After the first, the batch reads all
// that it writes from its own snapshot, so the documents themselves must be damaged.
func (c *conflicts) hopeless(err error) bool {
	return c.unmatched >= 2 && errors.Is(err, store.ErrUnmatched)
}

// unexplained reports a commit that goes on conflicting though its shared documents are locked.
// That is one way in which MongoDB says that a transaction does not fit in its cache.
func (c *conflicts) unexplained(err error, t *transaction) bool {
	return errors.Is(err, store.ErrConflict) && t.committing && c.atCommit >= 2 && t.started.Sub(c.since) > batchBudget
}

// lock takes the documents that are likely to be fought over before anything is decided. A lost
// race then costs one round trip rather than a whole batch's work.
func (t *transaction) lock(ctx context.Context, commands []*arrival, locks []state.Key) error {
	hot, now := t.lane.contention, t.lane.Clock.Now()
	maps.DeleteFunc(hot, func(_ state.Key, until time.Time) bool { return now.After(until) })
	t.locked = slices.Clone(locks)
	if len(hot) > 0 {
		needs, err := t.unmet(ctx, commands)
		if err != nil {
			return err
		}
		for _, key := range needs.Documents {
			if _, isHot := hot[key]; isHot && !slices.Contains(t.locked, key) {
				t.locked = append(t.locked, key)
			}
		}
	}
	if len(t.locked) == 0 {
		return nil
	}
	return t.tx.Lock(ctx, t.locked)
}

// yield prepares the next try after a conflict, and waits a moment.
func (l *Lane) yield(ctx context.Context, history *conflicts, t *transaction, conflict error) error {
	l.Metrics.retries.WithLabelValues("conflict").Inc()
	if errors.Is(conflict, store.ErrUnmatched) {
		history.unmatched++
		l.Metrics.unmatched.Inc()
	}
	if t.committing {
		history.atCommit++
	}
	now := l.Clock.Now()
	if history.since.IsZero() {
		history.since = now
	}
	history.locks = t.locked
	for _, change := range t.changes.Shared {
		// An instance is only ever reached through its holder, so locking that is enough.
		if key := change.Image.Key(); change.Was != 0 && key.Kind != state.KindInstance && !slices.Contains(history.locks, key) {
			history.locks = append(history.locks, key)
		}
	}
	for _, key := range history.locks {
		l.contention[key] = now.Add(hotFor)
	}
	waited := now.Sub(history.since)
	if waited > giveUpAfter {
		return conflict
	}
	pause := pauseAfter(waited, now.Sub(t.started), t.changes.Shared == nil)
	return l.Clock.Sleep(ctx, pause+clock.Jitter(l.Clock, pause))
}

// pauseAfter shortens as a lane waits, so the longest waiter tends to go next: MongoDB keeps no
// queue, and a growing pause would starve it. It is counted in what a failed lock took, so that
// waiters on a busy server do not use up the time that the holder needs to finish.
func pauseAfter(waited, took time.Duration, atLock bool) time.Duration {
	if !atLock {
		return time.Millisecond
	}
	unit := min(max(took, time.Millisecond), 20*time.Millisecond)
	switch {
	case waited < 200*time.Millisecond:
		return 12 * unit
	case waited < 600*time.Millisecond:
		return 6 * unit
	}
	return 3 * unit
}
