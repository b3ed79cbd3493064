package outbox

import (
	"context"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// Drain publishes and answers a partition's ledger entries up to a position. It is for whoever has
// just fenced the partition.
func (o *Outbox) Drain(ctx context.Context, partition int, upTo int64) error {
	if err := o.refresh(ctx); err != nil {
		return err
	}
	for o.answered[partition] < upTo {
		facts, replies, err := o.reopen(ctx, partition, o.answered[partition], upTo)
		if err != nil {
			return err
		}
		// These are late already, so nothing that they depend on is waited for.
		if err := o.putOnTopic(ctx, facts, time.Time{}); err != nil {
			return err
		}
		if err := o.Publish(ctx, facts, replies); err != nil {
			return err
		}
	}
	return nil
}

// rescue publishes another's events from the ledger. It leaves their results and their mark to the
// owner, who may only be slow, or to its successor.
func (o *Outbox) rescue(ctx context.Context, partition int, upTo int64) error {
	for o.onTopic[partition].Position < upTo {
		facts, _, err := o.reopen(ctx, partition, o.onTopic[partition].Position, upTo)
		if err != nil {
			return err
		}
		if err := o.putOnTopic(ctx, facts, time.Time{}); err != nil {
			return err
		}
	}
	return nil
}

// ledgerPage returns some of the entries that follow a position, with none missing.
func (o *Outbox) ledgerPage(ctx context.Context, partition int, after, upTo int64) ([]store.Entry, error) {
	entries, err := o.store.Ledger(ctx, partition, after, int(min(upTo-after, ledgerPage)))
	if err == nil && (len(entries) == 0 || entries[len(entries)-1].Position != after+int64(len(entries))) {
		err = fmt.Errorf("partition %d's ledger lacks an entry after position %d; run `satchel verify`", partition, after)
	}
	return entries, err
}

// reopen reads a page of the ledger.
func (o *Outbox) reopen(ctx context.Context, partition int, after, upTo int64) ([]Fact, []Reply, error) {
	entries, err := o.ledgerPage(ctx, partition, after, upTo)
	if err != nil {
		return nil, nil, err
	}
	facts, replies := make([]Fact, len(entries)), make([]Reply, len(entries))
	for i, entry := range entries {
		event, err := state.Decode(entry.Event)
		if err != nil {
			return nil, nil, fmt.Errorf("ledger entry %d of partition %d: %w", entry.Position, entry.Partition, err)
		}
		facts[i] = Fact{Entry: entry, After: event.Data.Replay.After, Awaited: true}
		replies[i] = Reply{Result: event.Result(), To: entry.ReplyTo, Headers: traceHeaders(entry)}
		// A result follows its event, so only an event already on the topic can have had one.
		replies[i].Result.Duplicate = o.has(entry.Origin)
	}
	return facts, replies, nil
}
