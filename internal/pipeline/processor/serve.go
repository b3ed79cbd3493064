package processor

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/satchel/satchel/internal/store"
)

// errUndecidable marks a fault in deciding a batch that deciding it again would repeat.
var errUndecidable = errors.New("the batch cannot be decided")

// serve commits and publishes a batch, in as many transactions as that takes. It returns only the
// failures that call for a new takeover: an outage or an unknown outcome.
func (l *Lane) serve(ctx context.Context, edition *Edition, batch []*arrival) error {
	var retry conflicts
	for {
		batch = slices.DeleteFunc(batch, func(a *arrival) bool { return !a.partition.owned() })
		if len(batch) == 0 && !slices.ContainsFunc(l.partitions, (*partition).passedMarkers) {
			return nil
		}
		t := &transaction{lane: l, edition: edition}
		err := t.run(ctx, batch, retry.locks)
		fenced, wasFenced := errors.AsType[*store.FencedError](err)
		switch {
		case err == nil:
			batch, retry = batch[t.taken:], conflicts{}
			err = l.publish(ctx, t)
		case wasFenced:
			for _, number := range fenced.Partitions {
				l.lose(l.partition(number), store.Partition{})
			}
			err = nil
		case errors.Is(err, store.ErrUnstorable), errors.Is(err, errUndecidable), retry.hopeless(err):
			return l.bisect(ctx, edition, batch, err)
		case errors.Is(err, store.ErrConflict):
			err = l.yield(ctx, &retry, t, err)
		}
		if err != nil {
			return err
		}
	}
}

// passedMarkers reports whether a partition has read past records that hold no command.
func (p *partition) passedMarkers() bool {
	return p.owned() && len(p.queue) == 0 && p.readFrom > p.progress.Offset
}

// bisect narrows a failure that would repeat down to one command, and stops its partition there.
func (l *Lane) bisect(ctx context.Context, edition *Edition, batch []*arrival, cause error) error {
	if errors.Is(cause, store.ErrUnstorable) {
		l.Metrics.unstorable.Inc()
	}
	switch half := len(batch) / 2; len(batch) {
	case 0:
		return cause
	case 1:
		return l.stopAt(ctx, batch[0], cause)
	default:
		l.Metrics.retries.WithLabelValues("split").Inc()
		if err := l.serve(ctx, edition, batch[:half:half]); err != nil {
			return err
		}
		return l.serve(ctx, edition, batch[half:])
	}
}

func (l *Lane) stopAt(ctx context.Context, a *arrival, cause error) error {
	p, stopped := a.partition, a.partition.progress
	stopped.Log, stopped.Offset = l.world.topics.commands.ID, a.Offset
	stopped.Stuck = fmt.Sprintf("the record at offset %d fails every time: %.1000s", a.Offset, cause)
	if a.request != nil {
		stopped.Stuck = fmt.Sprintf("request %q of player %q: %s", a.request.RequestID, a.request.PlayerID, stopped.Stuck)
	}
	if err := commitProgress(ctx, l.Store, store.Advance{Partition: p.number, Token: p.token, From: p.progress.Offset, To: stopped}); err != nil {
		return err
	}
	p.stuck = true
	p.release(stuckError(p.number, stopped.Stuck), l.Clock.Now().Add(blockedPoll))
	return nil
}

func commitProgress(ctx context.Context, s store.Store, advances ...store.Advance) error {
	tx, err := s.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Abort(ctx)
	return tx.Commit(ctx, store.Batch{Advances: advances})
}

// publish follows a commit.
func (l *Lane) publish(ctx context.Context, t *transaction) error {
	for _, share := range t.shares {
		p := share.partition
		l.Metrics.of(p.number).unpublished.Set(float64(share.to.Position - p.progress.Position))
		p.queue, p.progress = p.queue[share.taken:], share.to
	}
	l.Metrics.count(t)
	if err := l.outbox.Publish(ctx, t.facts, t.replies); err != nil {
		return err
	}
	for _, share := range t.shares {
		l.Metrics.of(share.partition.number).unpublished.Set(0)
	}
	return nil
}

// guard turns a panic into an error, so that one command cannot take every partition down.
func (l *Lane) guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			l.Logger.Error().Bytes("stack", debug.Stack()).Msgf("panic: %v", cause)
			err = fmt.Errorf("%w: panic: %v", errUndecidable, cause)
		}
	}()
	return work()
}
