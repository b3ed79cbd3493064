package replay

import (
	"context"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// Store is the database as a replay sees it. storetest holds its duties.
//
// A call that takes a token fails with a *store.FencedError, and neither replaces nor deletes
// anything, once another token holds the partition. Every write is durable when its call returns,
// and may be repeated.
type Store interface {
	store.Store
	// BeginReplay gives partitions to token, whoever holds them, marks them as replaying and clears
	// their Stuck. Once it returns, no commit under an earlier token can land on them.
	BeginReplay(ctx context.Context, partitions []int, token string) error
	// RestoreLedger makes the ledger hold the entries, which are consecutive.
	RestoreLedger(ctx context.Context, partition int, token string, entries []store.Entry) error
	// RestorePlayers leaves each player with exactly these documents, and with none at version 0.
	RestorePlayers(ctx context.Context, partition int, token string, players []state.Owned) error
	// Owners visits, at least once, each player who has a document.
	Owners(ctx context.Context, visit func(playerID string) error) error
	// SharedVersions returns the versions of those of the documents that exist.
	SharedVersions(ctx context.Context, keys []state.Key) (map[state.Key]int64, error)
	// RestoreShared stores each document unless a higher version is stored, even by a transaction
	// that commits during the call.
	RestoreShared(ctx context.Context, documents []state.Document) error
	// EndReplay, for all the partitions or none, sets Progress and Published, drops the ledger
	// entries past the position and lets processors take over.
	EndReplay(ctx context.Context, token string, rebuilt []store.Partition) error
}
