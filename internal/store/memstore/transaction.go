package memstore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

var errEnded = errors.New("the transaction has ended")

type transaction struct {
	store *Store
	// seen is the snapshot, taken at the store's clock at.
	seen  *tables
	at    int64
	ended bool
}

// call runs one step under the store's lock. A step that fails ends the transaction, as in MongoDB.
func (t *transaction) call(step func() error) error {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	if t.ended {
		return errEnded
	}
	if t.seen == nil {
		t.seen, t.at = new(t.store.data.snapshot()), t.store.clock
	}
	err := step()
	if err != nil {
		t.end()
	}
	return err
}

func (t *transaction) end() {
	t.ended = true
	maps.DeleteFunc(t.store.locks, func(_ state.Key, holder *transaction) bool { return holder == t })
}

func (t *transaction) mayWrite(key state.Key) error {
	if holder := t.store.locks[key]; holder != nil && holder != t {
		return conflict("%s %q is locked", key.Kind, key.ID)
	}
	if t.store.written[key] > t.at {
		return conflict("%s %q changed after the snapshot", key.Kind, key.ID)
	}
	return nil
}

func (t *transaction) Lock(_ context.Context, keys []state.Key) error {
	return t.call(func() error {
		for _, key := range keys {
			if t.seen.shared[key] == nil {
				continue
			}
			if err := t.mayWrite(key); err != nil {
				return err
			}
			t.store.locks[key] = t
		}
		return nil
	})
}

func (t *transaction) Answers(ctx context.Context, requests []store.Request) (entries []store.Entry, err error) {
	err = t.call(func() error {
		for _, request := range distinct(requests) {
			if origin, ok := t.seen.requests[request]; ok {
				entries = append(entries, cloneEntry(t.seen.ledger[origin]))
			}
		}
		return spend(ctx, len(entries))
	})
	return entries, err
}

// spend charges a flat size, since these documents are never encoded.
func spend(ctx context.Context, documents int) error { return store.Spend(ctx, 1024*documents) }

func (t *transaction) Players(ctx context.Context, ids []string) (players []state.Owned, err error) {
	err = t.call(func() error {
		for _, id := range distinct(ids) {
			if owned, ok := t.seen.players[id]; ok {
				players = append(players, clone(owned))
			}
		}
		return spend(ctx, len(players))
	})
	return players, err
}

func (t *transaction) Shared(ctx context.Context, needs state.Needs) (found state.Found, err error) {
	err = t.call(func() error {
		for _, key := range distinct(needs.Documents) {
			if document := t.seen.shared[key]; document != nil {
				found.Documents = append(found.Documents, clone(document))
			}
		}
		for _, inbox := range needs.Inboxes {
			found.Inboxes = append(found.Inboxes, t.seen.inbox(inbox))
		}
		for _, listing := range needs.Listings {
			var ids []string
			for key, document := range t.seen.shared {
				if listing.Has(document) {
					ids = append(ids, key.ID)
				}
			}
			slices.Sort(ids)
			found.Listings = append(found.Listings, ids)
		}
		return spend(ctx, len(found.Documents)+len(slices.Concat(found.Inboxes...)))
	})
	return found, err
}

func (t tables) inbox(inbox state.Inbox) []*state.Mail {
	var mail []*state.Mail
	for _, document := range t.shared {
		if m, ok := document.(*state.Mail); ok && m.Status == state.Open && m.To == inbox.PlayerID && inbox.Room.Fits(m) {
			mail = append(mail, clone(m))
		}
	}
	slices.SortFunc(mail, state.CompareMail)
	return first(mail, inbox.Limit)
}

func (t *transaction) Commit(_ context.Context, batch store.Batch) error {
	return t.call(func() error {
		s := t.store
		if err := s.checkOwners(batch.Advances); err != nil {
			return err
		}
		if err := validate(batch.Changes); err != nil {
			return err
		}
		players, err := s.changedPlayers(batch.Changes)
		if err != nil {
			return err
		}
		if err := cmp.Or(t.checkShared(batch.Changes.Shared), s.checkEntries(batch.Entries)); err != nil {
			return err
		}

		for _, advance := range batch.Advances {
			s.data.partitions[advance.Partition].Progress = advance.To
		}
		for id, owned := range players {
			s.data.players[id] = clone(*owned)
		}
		for _, change := range batch.Changes.Shared {
			s.putShared(change.Image)
		}
		for _, entry := range batch.Entries {
			s.data.putEntry(entry)
		}
		t.end()
		return nil
	})
}

func (t *transaction) Abort(context.Context) {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	t.end()
}

func (t *transaction) checkShared(changes []state.Change[state.Document]) error {
	for _, change := range changes {
		key := change.Image.Key()
		if err := t.mayWrite(key); err != nil {
			return err
		}
		if version := t.store.version(key); version != change.Was {
			return conflict("%s %q is at version %d, not %d", key.Kind, key.ID, version, change.Was)
		}
	}
	return nil
}

func distinct[T comparable](list []T) []T {
	var out []T
	for _, item := range list {
		if !slices.Contains(out, item) {
			out = append(out, item)
		}
	}
	return out
}
