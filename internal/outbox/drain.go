package outbox

import (
	"context"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/state"
	"github.com/satchel/satchel/internal/store"
)

// Drain publishes and answers a partition's ledger entries up to a position, and first those of
// other partitions that they depend on.
func (o *Outbox) Drain(ctx context.Context, partition int, upTo int64) error {
	if err := o.refresh(ctx); err != nil {
		return err
	}
	return o.drain(ctx, partition, upTo, true)
}

func (o *Outbox) drain(ctx context.Context, partition int, upTo int64, answer bool) error {
	rescue := func(ctx context.Context, other int, upTo int64) error { return o.drain(ctx, other, upTo, answer) }
	for o.answered[partition] < upTo {
		after := o.answered[partition]
		entries, err := o.store.Ledger(ctx, partition, after, int(min(upTo-after, ledgerPage)))
		if err != nil {
			return err
		}
		if len(entries) == 0 || entries[len(entries)-1].Position != after+int64(len(entries)) {
			return fmt.Errorf("partition %d's ledger lacks an entry after position %d; run `satchel verify`", partition, after)
		}
		facts, replies, err := o.reopen(entries)
		if err != nil {
			return err
		}
		if !answer {
			replies = nil
		}
		if err := o.publish(ctx, facts, replies, time.Time{}, rescue); err != nil {
			return err
		}
	}
	return nil
}

func (o *Outbox) reopen(entries []store.Entry) ([]Fact, []Reply, error) {
	facts, replies := make([]Fact, len(entries)), make([]Reply, len(entries))
	for i, entry := range entries {
		event, err := state.Decode(entry.Event)
		if err != nil {
			return nil, nil, fmt.Errorf("ledger entry %d of partition %d: %w", entry.Position, entry.Partition, err)
		}
		facts[i] = Fact{Entry: entry, After: event.Data.Replay.After, Awaited: true}
		replies[i] = Reply{Result: event.Result(), To: entry.ReplyTo, Headers: header(TraceHeader, entry.Trace)}
		// A result follows its event, so only an event already on the topic can have had one.
		replies[i].Result.Duplicate = o.has(entry.Origin)
	}
	return facts, replies, nil
}
