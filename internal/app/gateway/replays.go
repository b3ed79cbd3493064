package gateway

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
)

// replayCheckEvery keeps the check from adding reads to every request.
const replayCheckEvery = 250 * time.Millisecond

// replayWatch keeps a game server from taking a half-built player for the real one.
type replayWatch struct {
	store partitionReader
	last  atomic.Pointer[sighting]
}

type sighting struct {
	partitions []store.Partition
	at         time.Time
}

func (w *replayWatch) partitions(ctx context.Context) ([]store.Partition, error) {
	if seen := w.last.Load(); seen != nil && time.Since(seen.at) <= replayCheckEvery {
		return seen.partitions, nil
	}
	partitions, err := w.store.Partitions(ctx)
	if err == nil {
		w.last.Store(&sighting{partitions, time.Now()})
	}
	return partitions, err
}

// check fails while a player's partition is being replayed.
func (w *replayWatch) check(ctx context.Context, playerID string) error {
	partitions, err := w.partitions(ctx)
	if count := len(partitions); count > 0 && partitions[stream.PartitionOf(playerID, count)].Replaying {
		return huma.Error503ServiceUnavailable("This player's partition is being replayed.")
	}
	return err
}

// checkAll fails while any partition is being replayed.
func (w *replayWatch) checkAll(ctx context.Context) error {
	partitions, err := w.partitions(ctx)
	if slices.ContainsFunc(partitions, func(p store.Partition) bool { return p.Replaying }) {
		return huma.Error503ServiceUnavailable("A partition is being replayed, and may hold what was asked for.")
	}
	return err
}
