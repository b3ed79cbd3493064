package trim

import (
	"bytes"
	"context"
	"fmt"
	"iter"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
)

const ledgerPage = 1000

// plan is what is to go of one partition.
type plan struct {
	// Partition and bounds are as the trim found them.
	store.Partition
	bounds stream.Bounds
	// through is the last position to free, and cut the first offset to keep.
	through, cut int64
	// heldBy names what keeps through from being higher, unless that is the events' age.
	heldBy string
}

func (p *plan) holdAt(position int64, cause string) {
	if position = max(position, p.Trimmed); position < p.through {
		p.through, p.heldBy = position, cause
	}
}

// compareLedger also lowers the plan to the events that are old enough.
func (r *run) compareLedger(ctx context.Context, p *plan) error {
	archive := r.follow(ctx, p)
	defer archive.close()
	// One more than can go tells whether anything is really held back.
	for after := p.Trimmed; after < p.through || after == p.through && p.heldBy != ""; {
		page, err := r.Store.Ledger(ctx, p.Number, after, int(min(ledgerPage, p.through+1-after)))
		if err != nil {
			return fmt.Errorf("reading the ledger: %w", err)
		}
		if len(page) == 0 || page[len(page)-1].Position != after+int64(len(page)) {
			if after, err = r.passRival(ctx, p, after); err != nil {
				return err
			}
			continue
		}
		for _, entry := range page {
			if !state.HeadOf(entry.Event).Time.Before(r.Before) {
				p.through, p.heldBy = after, ""
				return nil
			}
			if after++; after > p.through {
				return nil
			}
			if err := archive.compare(after, entry.Event, "the ledger"); err != nil {
				return err
			}
		}
	}
	return nil
}

// passRival explains a hole in the ledger by another trim, and returns how far that has gone.
func (r *run) passRival(ctx context.Context, p *plan, after int64) (int64, error) {
	stored, err := r.Store.Partitions(ctx)
	if err != nil {
		return 0, err
	}
	if p.Number >= len(stored) || stored[p.Number].Trimmed <= after {
		return 0, fmt.Errorf("partition %d's ledger lacks an entry after position %d; run `satchel verify`", p.Number, after)
	}
	return stored[p.Number].Trimmed, nil
}

// compareTopic sets the cut after the plan's last event, or before any later one that comes first.
// No reader who has had that event is then behind the cut.
func (r *run) compareTopic(ctx context.Context, p *plan) error {
	archive := r.follow(ctx, p)
	defer archive.close()
	p.cut = p.bounds.Start
	if p.through == 0 {
		return nil
	}
	for record, err := range stream.Scan(ctx, r.Log, r.Namespace.Events(), p.Number, p.bounds.Start, p.bounds.End) {
		if err != nil {
			return r.followRival(ctx, p, err)
		}
		position := state.HeadOf(record.Value).Origin.Position
		if position > p.through {
			return nil
		}
		// What is not an event goes only with an event that follows it.
		if position < 1 {
			continue
		}
		if err := archive.compare(position, record.Value, fmt.Sprintf("offset %d of %s", record.Offset, r.Namespace.Events())); err != nil {
			return err
		}
		if p.cut = record.Offset + 1; position == p.through {
			return nil
		}
	}
	// The topic must keep its last published event, so it is damaged, and is best left as it is.
	p.cut = p.bounds.Start
	return nil
}

// followRival starts again if another trim has deleted the records that were being read.
func (r *run) followRival(ctx context.Context, p *plan, failure error) error {
	bounds, err := stream.MatchingBounds(ctx, r.Log, r.Namespace.Events(), len(r.plans))
	if err != nil || bounds[p.Number].Start <= p.cut {
		return failure
	}
	p.bounds.Start = bounds[p.Number].Start
	return r.compareTopic(ctx, p)
}

// follower reads a partition of the archive forwards, and starts again wherever it is asked to jump.
type follower struct {
	partition int
	from      func(position int64) iter.Seq2[stream.Record, error]
	position  int64
	next      func() (stream.Record, error, bool)
	stop      func()
}

func (r *run) follow(ctx context.Context, p *plan) *follower {
	return &follower{partition: p.Number, from: func(position int64) iter.Seq2[stream.Record, error] {
		return r.Archive.Events(ctx, p.Number, position, p.through)
	}}
}

func (f *follower) compare(position int64, event []byte, where string) error {
	if f.next == nil || position != f.position+1 {
		f.close()
		f.next, f.stop = iter.Pull2(f.from(position))
	}
	f.position = position
	record, err, _ := f.next()
	if err == nil && !bytes.Equal(record.Value, event) {
		err = fmt.Errorf("partition %d's event %d differs between the archive and %s; run `satchel verify`", f.partition, position, where)
	}
	return err
}

func (f *follower) close() {
	if f.stop != nil {
		f.stop()
	}
}
