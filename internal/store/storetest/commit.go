package storetest

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
)

var commitDuties = []duty{
	{"a commit stores players, entries and progress", func(f *fixture) {
		entry := f.entry(1, "r1")
		entry.ReplyTo, entry.Trace, entry.TraceState = "replies", "trace", "vendor=1"
		f.NoError(f.commit(f.batch(f.home, ownedChanges(f.player("ann", 1, 5), 0), entry)))
		f.NoError(f.commit(f.batch(f.home, ownedChanges(f.player("ann", 4, 9), 1))))

		same(f, []state.Owned{f.player("ann", 4, 9)}, f.players("ann", "nobody"))
		same(f, []store.Entry{entry}, f.ledger())
		f.Equal(store.Progress{Log: "log", Offset: 2, Position: 1}, f.partition(f.home).Progress)
		answers, err := f.begin().Answers(f.Context(), []store.Request{entry.Request, {PlayerID: f.id("bob"), ID: "r1"}})
		f.NoError(err)
		same(f, []store.Entry{entry}, answers)
	}},
	{"every read is charged to an allowance", func(f *fixture) {
		entry, vault, changes := f.entry(1, "r1"), f.vault(1, 5), ownedChanges(f.player("ann", 1, 5), 0)
		changes.Shared = sharedChanges(vault).Shared
		f.NoError(f.commit(f.batch(f.home, changes, entry)))
		for most, want := range map[int]error{1: store.ErrOverAllowance, 1 << 20: nil} {
			within := func() context.Context { return store.WithAllowance(f.Context(), &store.Allowance{Most: most}) }
			_, err := f.begin().Answers(within(), []store.Request{entry.Request})
			f.ErrorIs(err, want)
			_, err = f.begin().Players(within(), []string{f.id("ann")})
			f.ErrorIs(err, want)
			_, err = f.begin().Shared(within(), state.Needs{Documents: []state.Key{vault.Key()}})
			f.ErrorIs(err, want)
		}
	}},
	{"no memory is shared with the caller", func(f *fixture) {
		ann, vault, entry := f.player("ann", 1, 5), f.vault(1, 5), f.entry(1, "r1")
		changes := ownedChanges(ann, 0)
		changes.Shared = sharedChanges(vault).Shared
		f.NoError(f.commit(f.batch(f.home, changes, entry)))
		read := f.players("ann")[0]
		for _, owned := range []state.Owned{ann, read} {
			owned.Profile.Currencies["gold"], owned.Chunks[0].Slots[0].Quantity = 99, 99
		}
		vault.Goods.Currencies["gold"], f.shared(vault.Key()).Meta().Version = 99, 99
		entry.Event[0], f.ledger()[0].Event[1] = 'x', 'x'

		same(f, []state.Owned{f.player("ann", 1, 5)}, f.players("ann"))
		same[state.Document](f, f.vault(1, 5), f.shared(vault.Key()))
		same(f, []store.Entry{f.entry(1, "r1")}, f.ledger())
	}},
	{"a former owner is fenced and writes nothing", func(f *fixture) {
		batch := f.batch(f.home, ownedChanges(f.player("ann", 1, 5), 0), f.entry(1, "r1"))
		batch.Advances = append(batch.Advances, f.batch(f.other, state.Changes{}).Advances...)
		tx := f.begin()
		f.Nil(f.sharedIn(tx, f.vault(1, 1).Key()))
		f.NoError(f.store.TakeOver(f.Context(), []int{f.other}, "heir", format.Latest))

		f.fenced(tx.Commit(f.Context(), batch), f.other)
		f.fenced(f.commit(batch), f.other)
		f.Empty(f.players("ann"))
		f.Empty(f.ledger())
		f.Zero(f.partition(f.home).Offset)
	}},
	{"a commit from another offset is fenced", func(f *fixture) {
		batch := f.batch(f.home, state.Changes{})
		f.NoError(f.commit(batch))
		f.fenced(f.commit(batch), f.home)
	}},
	{"a takeover clears the stuck mark and keeps the progress", func(f *fixture) {
		batch := f.batch(f.home, state.Changes{})
		batch.Advances[0].To.Stuck = "too large"
		f.NoError(f.commit(batch))
		f.Equal("too large", f.partition(f.home).Stuck)
		f.NoError(f.store.TakeOver(f.Context(), []int{f.home}, "heir", format.Latest))
		f.Equal(store.Partition{Number: f.home, Token: "heir", Progress: store.Progress{Log: "log", Offset: 1}}, f.partition(f.home))
	}},
	{"a commit or a replay clears the stuck mark", func(f *fixture) {
		for _, act := range []func() error{
			func() error { return f.commit(f.batch(f.home, state.Changes{})) },
			func() error { return f.store.BeginReplay(f.Context(), []int{f.home}, replayer) },
		} {
			batch := f.batch(f.home, state.Changes{})
			batch.Advances[0].To.Stuck = "$too large"
			f.NoError(f.commit(batch))
			f.Equal("$too large", f.partition(f.home).Stuck)
			f.NoError(act())
			f.Empty(f.partition(f.home).Stuck)
		}
	}},
	{"every document's write is conditional on its version", func(f *fixture) {
		f.NoError(f.commit(f.batch(f.home, ownedChanges(f.player("ann", 2, 5), 0))))
		f.NoError(f.commit(f.batch(f.home, sharedChanges(f.vault(1, 5)))))
		for _, was := range []int64{0, 3} {
			stale := ownedChanges(f.player("ann", 4, 9), was)
			for _, changes := range []state.Changes{
				{Profiles: stale.Profiles}, {Chunks: stale.Chunks}, {Counters: stale.Counters}, sharedChanges(f.vault(was+1, 9)),
			} {
				f.ErrorIs(f.commit(f.batch(f.home, changes, f.entry(1, "r1"))), store.ErrConflict)
			}
		}
		f.ErrorIs(f.commit(f.batch(f.home, ownedChanges(f.player("bob", 2, 9), 1))), store.ErrConflict)

		same(f, []state.Owned{f.player("ann", 2, 5)}, f.players("ann", "bob"))
		same[state.Document](f, f.vault(1, 5), f.shared(f.vault(1, 5).Key()))
		f.Empty(f.ledger())
		f.EqualValues(2, f.partition(f.home).Offset)
	}},
	{"so is each write of a large batch, even against a change made after its snapshot", func(f *fixture) {
		crowd := func(version, was int64) (changes state.Changes) {
			for i := range 50 {
				changes.Profiles = append(changes.Profiles, ownedChanges(f.player(fmt.Sprint("p", i), version, version), was).Profiles...)
			}
			return changes
		}
		f.NoError(f.commit(f.batch(f.home, crowd(1, 0))))
		f.NoError(f.commit(f.batch(f.home, crowd(2, 1))))
		oneStale, oneAbsent := crowd(3, 2), crowd(3, 2)
		oneStale.Profiles[20].Was, oneAbsent.Profiles[20].Image.PlayerID = 1, f.id("nobody")
		f.ErrorIs(f.commit(f.batch(f.home, oneStale)), store.ErrConflict)
		f.ErrorIs(f.commit(f.batch(f.home, oneAbsent)), store.ErrConflict)

		slow := f.begin()
		f.Nil(f.sharedIn(slow, f.vault(1, 0).Key()))
		f.NoError(f.commit(f.batch(f.other, state.Changes{Profiles: crowd(7, 2).Profiles[20:21]})))
		f.ErrorIs(slow.Commit(f.Context(), f.batch(f.home, crowd(3, 2))), store.ErrConflict)
		f.EqualValues(7, f.players("p20")[0].Profile.Version)
		f.EqualValues(2, f.players("p19")[0].Profile.Version)
	}},
	{"many shared documents are each replaced whole, or none is", func(f *fixture) {
		vaults := func(version int64, currency string) (all []state.Document) {
			for i := range 130 {
				goods := commands.Goods{Currencies: map[string]int64{currency: int64(i + 1)}}
				all = append(all, &state.Vault{ID: f.id(fmt.Sprint("vault", i)), Goods: goods, Stamp: f.stamp(version)})
			}
			return all
		}
		f.NoError(f.commit(f.batch(f.home, sharedChanges(vaults(1, "gold")...))))
		for _, stale := range []int{0, 100, 129} {
			changes := sharedChanges(vaults(2, "lost")...)
			changes.Shared[stale].Was = 5
			f.ErrorIs(f.commit(f.batch(f.home, changes)), store.ErrConflict)
		}
		want := vaults(2, "$gems")
		f.NoError(f.commit(f.batch(f.home, sharedChanges(want...))))
		for _, vault := range want {
			same(f, vault, f.shared(vault.Key()))
		}
	}},
	{"a write to a player that the transaction has read is conditional too", func(f *fixture) {
		afterReading := func() store.Tx {
			tx := f.begin()
			_, err := tx.Players(f.Context(), []string{f.id("ann")})
			f.NoError(err)
			return tx
		}
		f.NoError(f.commit(f.batch(f.home, ownedChanges(f.player("ann", 2, 5), 0))))
		stale := ownedChanges(f.player("ann", 4, 9), 3)
		for _, changes := range []state.Changes{{Profiles: stale.Profiles}, {Chunks: stale.Chunks}} {
			f.ErrorIs(afterReading().Commit(f.Context(), f.batch(f.home, changes)), store.ErrConflict)
		}

		slow := afterReading()
		f.NoError(afterReading().Commit(f.Context(), f.batch(f.other, ownedChanges(f.player("ann", 3, 7), 2))))
		f.ErrorIs(slow.Commit(f.Context(), f.batch(f.home, ownedChanges(f.player("ann", 3, 9), 2))), store.ErrConflict)
		same(f, []state.Owned{f.player("ann", 3, 7)}, f.players("ann"))
	}},
	{"a batch may be larger than any one message", func(f *fixture) {
		var entries []store.Entry
		for i := range 40 {
			entries = append(entries, f.entry(int64(i+1), fmt.Sprint("r", i)))
			entries[i].Event = make([]byte, 512<<10)
			_, _ = rand.Read(entries[i].Event) // it never fails
		}
		f.NoError(f.commit(f.batch(f.home, state.Changes{}, entries...)))
		last, err := f.store.Ledger(f.Context(), f.home, 39, 10)
		f.NoError(err)
		f.Equal(entries[39:], last)
		f.EqualValues(40, f.partition(f.home).Position)
	}},
	{"the ledger takes a request once and a position once", func(f *fixture) {
		f.NoError(f.commit(f.batch(f.home, state.Changes{}, f.entry(1, "r1"))))
		f.ErrorIs(f.commit(f.batch(f.home, state.Changes{}, f.entry(2, "r1"))), store.ErrConflict)
		f.ErrorIs(f.commit(f.batch(f.home, state.Changes{}, f.entry(1, "r2"))), store.ErrConflict)
		f.ErrorIs(f.commit(f.batch(f.home, state.Changes{}, f.entry(2, "r2"), f.entry(3, "r2"))), store.ErrConflict)
		f.Len(f.ledger(), 1)
	}},
	{"compound request keys do not run together", func(f *fixture) {
		first, second := f.entry(1, "c"), f.entry(2, "b:c")
		first.Request.PlayerID, second.Request.PlayerID = f.id("a:b"), f.id("a")
		f.NoError(f.commit(f.batch(f.home, state.Changes{}, first, second)))
		same(f, []store.Entry{first, second}, f.ledger())
	}},
	{"a negative count is unstorable", func(f *fixture) {
		changes := ownedChanges(f.player("ann", 1, -1), 0)
		f.ErrorIs(f.commit(f.batch(f.home, state.Changes{Profiles: changes.Profiles})), store.ErrUnstorable)
		f.ErrorIs(f.commit(f.batch(f.home, state.Changes{Chunks: changes.Chunks})), store.ErrUnstorable)
		f.Zero(f.partition(f.home).Offset)
	}},
	{"a transaction reads one snapshot, and the first to commit wins", func(f *fixture) {
		key := f.vault(1, 0).Key()
		slow := f.begin()
		f.NoError(f.commit(f.batch(f.home, sharedChanges(f.vault(1, 5)))))
		same[state.Document](f, f.vault(1, 5), f.sharedIn(slow, key))

		changes := ownedChanges(f.player("ann", 1, 5), 0)
		changes.Shared = sharedChanges(f.vault(2, 6)).Shared
		f.NoError(f.commit(f.batch(f.home, changes, f.entry(1, "r1"))))
		same[state.Document](f, f.vault(1, 5), f.sharedIn(slow, key))
		players, err := slow.Players(f.Context(), []string{f.id("ann")})
		f.NoError(err)
		f.Empty(players)
		answers, err := slow.Answers(f.Context(), []store.Request{f.entry(1, "r1").Request})
		f.NoError(err)
		f.Empty(answers)

		f.ErrorIs(slow.Commit(f.Context(), f.batch(f.other, sharedChanges(f.vault(2, 7)))), store.ErrConflict)
		same[state.Document](f, f.vault(2, 6), f.shared(key))
	}},
	{"a lock shuts others out until its transaction ends", func(f *fixture) {
		keys := []state.Key{f.vault(1, 0).Key(), {Kind: state.KindMail, ID: f.id("absent")}}
		f.NoError(f.commit(f.batch(f.home, sharedChanges(f.vault(1, 5)))))
		holder := f.begin()
		f.NoError(holder.Lock(f.Context(), keys))
		f.shutOut(f.begin().Lock(f.Context(), keys))
		f.shutOut(f.commit(f.batch(f.other, sharedChanges(f.vault(2, 6)))))
		holder.Abort(f.Context())

		holder = f.begin()
		f.NoError(holder.Lock(f.Context(), keys))
		f.NoError(holder.Commit(f.Context(), f.batch(f.home, state.Changes{})))
		same[state.Document](f, f.vault(1, 5), f.shared(keys[0]))

		holder = f.begin()
		f.NoError(holder.Lock(f.Context(), keys))
		f.NoError(holder.Commit(f.Context(), f.batch(f.home, sharedChanges(f.vault(2, 7)))))
		holder.Abort(f.Context())
		same[state.Document](f, f.vault(2, 7), f.shared(keys[0]))
		f.Nil(f.shared(keys[1]))
	}},
	{"a document that changed after the snapshot cannot be locked", func(f *fixture) {
		key := f.vault(1, 0).Key()
		f.NoError(f.commit(f.batch(f.home, sharedChanges(f.vault(1, 5)))))
		slow := f.begin()
		f.NotNil(f.sharedIn(slow, key))
		f.NoError(f.commit(f.batch(f.home, sharedChanges(f.vault(2, 6)))))
		f.ErrorIs(slow.Lock(f.Context(), []state.Key{key}), store.ErrConflict)
	}},
	{"published marks move one way and disturb no transaction", func(f *fixture) {
		tx := f.begin()
		f.Nil(f.sharedIn(tx, f.vault(1, 0).Key()))
		mark := func(position, offset int64) map[int]store.Published {
			return map[int]store.Published{f.home: {Position: position, Offset: offset}}
		}
		f.NoError(f.store.RecordPublished(f.Context(), mark(5, 50)))
		f.NoError(f.store.RecordPublished(f.Context(), mark(4, 60)))
		f.NoError(f.store.LowerPublished(f.Context(), mark(6, 70)))
		f.Equal(store.Published{Position: 5, Offset: 50}, f.partition(f.home).Published)
		f.NoError(tx.Commit(f.Context(), f.batch(f.home, state.Changes{})))

		f.NoError(f.store.LowerPublished(f.Context(), mark(5, 4)))
		f.Equal(store.Published{Position: 5, Offset: 4}, f.partition(f.home).Published)
		f.NoError(f.store.LowerPublished(f.Context(), mark(2, 1)))
		f.Equal(store.Published{Position: 2, Offset: 1}, f.partition(f.home).Published)
	}},
}
