// One seed runs on one thread, so the race detector would only slow this search. `make sim` runs it.
//go:build !race

package sim

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// TestEachSafeguardIsNeeded proves that the simulation can fail. Merely getting stuck does not
// count: each sabotage must break the promise that its safeguard is there for.
func TestEachSafeguardIsNeeded(t *testing.T) {
	for _, c := range []struct {
		safeguard, promise string
		sabotage           func(store.Store, store.Tx) store.Tx
	}{
		{"the fence", "whole", func(s store.Store, tx store.Tx) store.Tx { return unfenced{tx, s} }},
		{"the upgrade's fence", "in format", func(s store.Store, tx store.Tx) store.Tx { return unfenced{tx, s} }},
		{"the version condition", "conserved", func(s store.Store, tx store.Tx) store.Tx { return lastWriterWins{tx, s} }},
		{"deduplication", "once", func(_ store.Store, tx store.Tx) store.Tx { return forgetful{tx} }},
		{"causal publishing", "conserved", func(_ store.Store, tx store.Tx) store.Tx { return causeless{tx} }},
	} {
		t.Run(c.safeguard, func(t *testing.T) {
			t.Parallel()
			options := Options{Wrap: func(s store.Store) store.Store { return sabotaged{s, c.sabotage} }}
			for seed := uint64(1); seed <= 2000; seed++ {
				_, err := Run(seed, options)
				if err == nil {
					continue
				}
				var failure *Failure
				require.ErrorAs(t, err, &failure)
				if failure.Promise != c.promise {
					continue
				}
				t.Log(failure)
				require.ErrorContains(t, err, fmt.Sprint("-seed ", seed))
				_, err = Run(seed, Options{})
				require.NoError(t, err, "the same seed passes with the safeguard")
				return
			}
			t.Fatalf("no seed broke the promise %q without %s", c.promise, c.safeguard)
		})
	}
}

type sabotaged struct {
	store.Store
	sabotage func(store.Store, store.Tx) store.Tx
}

func (s sabotaged) Begin(ctx context.Context) (store.Tx, error) {
	tx, err := s.Store.Begin(ctx)
	return s.sabotage(s.Store, tx), err
}

// unfenced commits under whatever token and offset the partition now has.
type unfenced struct {
	store.Tx
	db store.Store
}

func (u unfenced) Commit(ctx context.Context, batch store.Batch) error {
	stored := must(u.db.Partitions(ctx))
	batch.Advances = slices.Clone(batch.Advances)
	for i, advance := range batch.Advances {
		batch.Advances[i].Token, batch.Advances[i].From = stored[advance.Partition].Token, stored[advance.Partition].Offset
	}
	return u.Tx.Commit(ctx, batch)
}

// lastWriterWins writes shared documents over whatever version they now have.
type lastWriterWins struct {
	store.Tx
	db store.Store
}

func (l lastWriterWins) Commit(ctx context.Context, batch store.Batch) error {
	l.Abort(ctx)
	fresh := must(l.db.Begin(ctx))
	batch.Changes.Shared = slices.Clone(batch.Changes.Shared)
	for i, change := range batch.Changes.Shared {
		for _, now := range must(fresh.Shared(ctx, state.Needs{Documents: []state.Key{change.Image.Key()}})).Documents {
			batch.Changes.Shared[i].Was = now.Meta().Version
		}
	}
	return fresh.Commit(ctx, batch)
}

// forgetful files each request under a key that no retry looks up.
type forgetful struct{ store.Tx }

func (f forgetful) Commit(ctx context.Context, batch store.Batch) error {
	batch.Entries = slices.Clone(batch.Entries)
	for i, entry := range batch.Entries {
		batch.Entries[i].Request.ID = fmt.Sprint(entry.Origin)
	}
	return f.Tx.Commit(ctx, batch)
}

// causeless hides which event wrote a document, so that nothing waits for that event.
type causeless struct{ store.Tx }

func (c causeless) Shared(ctx context.Context, needs state.Needs) (state.Found, error) {
	found, err := c.Tx.Shared(ctx, needs)
	for _, document := range found.Documents {
		document.Meta().WrittenBy.Position = 0
	}
	for _, mail := range slices.Concat(found.Inboxes...) {
		mail.WrittenBy.Position = 0
	}
	return found, err
}
