package gateway

import (
	"context"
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

// check fails while a player's partition is being replayed.
func (w *replayWatch) check(ctx context.Context, playerID string) error {
	seen := w.last.Load()
	if seen == nil || time.Since(seen.at) > replayCheckEvery {
		partitions, err := w.store.Partitions(ctx)
		if err != nil {
			return err
		}
		seen = &sighting{partitions, time.Now()}
		w.last.Store(seen)
	}
	if count := len(seen.partitions); count > 0 && seen.partitions[stream.PartitionOf(playerID, count)].Replaying {
		return huma.Error503ServiceUnavailable("This player's partition is being replayed.")
	}
	return nil
}
