package trim

import (
	"context"
	"fmt"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/internal/store"
)

// rescueBytes bounds one write to the topic.
const rescueBytes = 1 << 20

// Rescue appends to the topic the archived events that follow the ends of both ledger and topic, and
// counts them. It must come before a republish: processors accept a topic that was made from a
// restored backup alone, and would decide those commands' positions again. It uses neither Before,
// DryRun nor Views.
func Rescue(ctx context.Context, config Config) (count int64, _ error) {
	// Read first, so that a database which serves never seems behind.
	archived, err := config.Archive.Positions(ctx)
	if err != nil {
		return 0, err
	}
	stored, err := config.Store.Partitions(ctx)
	if err != nil || len(stored) == 0 {
		return 0, err
	}
	if len(archived) != len(stored) {
		return 0, fmt.Errorf("the database has %d partitions and the archive has %d", len(stored), len(archived))
	}
	bounds, err := stream.MatchingBounds(ctx, config.Log, config.Namespace.Events(), len(stored))
	if err != nil {
		return 0, err
	}
	ends := make([]int64, len(stored))
	for _, p := range stored {
		if ends[p.Number], err = config.commonEnd(ctx, p, bounds[p.Number], archived[p.Number]); err != nil {
			return 0, err
		}
	}
	for partition, end := range ends {
		if err := config.appendArchived(ctx, partition, end+1, archived[partition]); err != nil {
			return count, err
		}
		count += archived[partition] - end
	}
	return count, nil
}

// commonEnd is the last archived position that the ledger or the topic reaches. If the archive goes
// on from there, it must be of the same history.
func (c Config) commonEnd(ctx context.Context, p store.Partition, b stream.Bounds, archived int64) (int64, error) {
	if archived <= p.Position {
		return archived, nil
	}
	end := p.Position
	digest, err := store.ReadHead(ctx, c.Store, p.Number, end)
	if err != nil {
		return 0, err
	}
	for record, err := range stream.Scan(ctx, c.Log, c.Namespace.Events(), p.Number, max(b.Start, b.End-1), b.End) {
		if err != nil {
			return 0, err
		}
		if position := state.HeadOf(record.Value).Origin.Position; position > end {
			end, digest = position, state.DigestOf(record.Value)
		}
	}
	if end == 0 || end >= archived {
		return min(end, archived), nil
	}
	for record, err := range c.Archive.Events(ctx, p.Number, end, end) {
		if err != nil {
			return 0, err
		}
		if state.DigestOf(record.Value) != digest {
			return 0, fmt.Errorf("the archive has another event at partition %d, position %d: it is of another history", p.Number, end)
		}
	}
	return end, nil
}

func (c Config) appendArchived(ctx context.Context, partition int, first, last int64) error {
	var parcel outbox.Parcel
	size, position := 0, first
	for record, err := range c.Archive.Events(ctx, partition, first, last) {
		if err != nil {
			return err
		}
		parcel.Add(c.Namespace.Events(), partition, stream.Record{Key: record.Key, Value: record.Value, Headers: record.Headers})
		if size, position = size+len(record.Value), position+1; size >= rescueBytes || position > last {
			if _, err := parcel.Send(ctx, c.Log, clock.System{}); err != nil {
				return err
			}
			parcel, size = outbox.Parcel{}, 0
		}
	}
	return nil
}
