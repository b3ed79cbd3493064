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

// serve commits and publishes as much of a batch as one transaction's budget covers. It returns
// only the failures that call for a new takeover: an outage or an unknown outcome.
func (l *Lane) serve(ctx context.Context, batch []*arrival) error {
	var retry conflicts
	for {
		edition, err := l.currentCatalog(ctx)
		if err != nil {
			return err
		}
		batch = slices.DeleteFunc(batch, func(a *arrival) bool { return !a.partition.owned() })
		if len(batch) == 0 && !slices.ContainsFunc(l.partitions, (*partition).passedMarkers) {
			return nil
		}
		t := &transaction{lane: l, edition: edition, started: l.Clock.Now()}
		err = t.run(ctx, batch, retry.locks)
		took := l.Clock.Now().Sub(t.started)
		fenced, wasFenced := errors.AsType[*store.FencedError](err)
		switch {
		case err == nil:
			return l.publish(ctx, t)
		case wasFenced:
			for _, number := range fenced.Partitions {
				l.lose(l.partition(number), store.Partition{})
			}
		case len(batch) == 0 || ctx.Err() != nil:
			return err
		case errors.Is(err, errUndeliverable):
			return l.strike(ctx, undelivered(batch), took, err)
		case errors.Is(err, store.ErrOverAllowance), errors.Is(err, store.ErrMaybeTooLarge):
			l.split(batch, took)
			return nil
		case errors.Is(err, store.ErrUnstorable), errors.Is(err, errUndecidable), retry.hopeless(err):
			if errors.Is(err, store.ErrUnstorable) {
				l.Metrics.unstorable.Inc()
			}
			if l.split(batch, took) {
				return l.stopAt(ctx, batch[0], err)
			}
			return nil
		case errors.Is(err, store.ErrExpired):
			return l.strike(ctx, batch, took, err)
		case retry.unexplained(err, t):
			return l.strike(ctx, batch, t.started.Sub(retry.since), err)
		case errors.Is(err, store.ErrConflict):
			if err := l.yield(ctx, &retry, t, err); err != nil {
				return err
			}
		default:
			// If stopping fails too, the first failure is the one to report.
			_ = l.strike(ctx, batch, took, err)
			return err
		}
	}
}

// passedMarkers reports whether a partition has read past records that hold no command.
func (p *partition) passedMarkers() bool {
	return p.owned() && len(p.queue) == 0 && p.readFrom > p.progress.Offset
}

func commitProgress(ctx context.Context, s RepairStore, advances ...store.Advance) error {
	return store.Transact(ctx, s, func(tx store.Tx) error { return tx.Commit(ctx, store.Batch{Advances: advances}) })
}

// publish follows a commit.
func (l *Lane) publish(ctx context.Context, t *transaction) error {
	for _, share := range t.shares {
		p := share.partition
		l.Metrics.unpublished(p.number, share.to.Position-p.progress.Position)
		if share.to.Position > p.progress.Position {
			p.controls, p.head = l.controls.Version, share.head
		}
		p.queue, p.progress, p.trial = p.queue[share.taken:], share.to, trial{}
		if len(p.queue) == 0 {
			p.queue = nil // or it would hold on to its records
		}
	}
	l.Metrics.count(t)
	t.handOver()
	if err := l.outbox.Publish(ctx, t.facts, t.replies); err != nil {
		return err
	}
	for _, share := range t.shares {
		l.Metrics.unpublished(share.partition.number, 0)
	}
	l.repace(t)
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
