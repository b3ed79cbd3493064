package trim

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
)

// A new or restored database knows nothing of the trims since, and its processors would take the
// topic's missing start for a loss.

// Gone returns each partition's last position that the archive has and the topic's start lacks. It
// is nil if no records were deleted, and then opens no archive.
func Gone(ctx context.Context, log stream.Log, namespace stream.Namespace, open Opener) (gone []int64, _ error) {
	bounds, err := log.Bounds(ctx, namespace.Events())
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", namespace.Events(), err)
	}
	for partition, b := range bounds {
		if b.Start == 0 {
			continue
		}
		for record, err := range stream.Scan(ctx, log, namespace.Events(), partition, b.Start, b.End) {
			if err != nil {
				return nil, err
			}
			if position := state.HeadOf(record.Value).Origin.Position; position > 0 {
				gone = append(gone, make([]int64, len(bounds)-len(gone))...)
				gone[partition] = position - 1
				break
			}
		}
	}
	if gone == nil {
		return nil, nil
	}
	archive, err := open(ctx)
	if err != nil {
		return nil, err
	}
	archived, err := archive.Positions(ctx)
	if err != nil {
		return nil, err
	}
	if len(archived) != len(gone) {
		return nil, fmt.Errorf("%s has %d partitions and the archive has %d", namespace.Events(), len(gone), len(archived))
	}
	for partition := range gone {
		gone[partition] = min(gone[partition], archived[partition])
	}
	return gone, nil
}

// Adopt trims the ledger as far as Gone found, with a trim's checks, if processors would otherwise
// refuse the topic. It uses neither Before, DryRun nor Views.
func Adopt(ctx context.Context, config Config, gone []int64) error {
	if active, err := config.Store.Format(ctx); err != nil || active < format.Two {
		return err
	}
	switch err := outbox.New(config.Store, config.Log, config.Namespace, clock.System{}).Survey(ctx); {
	case errors.Is(err, outbox.ErrDatabaseBehind):
		return nil // another partition is yet to be replayed
	case !errors.Is(err, outbox.ErrEventsLost):
		return err
	}
	config.Before = time.Unix(1<<40, 0)
	r := newRun(config)
	if err := r.start(ctx); err != nil {
		return err
	}
	for _, p := range r.plans {
		p.through, p.heldBy = max(p.Trimmed, min(p.through, gone[p.Number])), ""
	}
	if err := r.check(ctx); err != nil {
		return err
	}
	return r.each(ctx, r.freeLedger)
}
