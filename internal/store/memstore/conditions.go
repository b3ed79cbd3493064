package memstore

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

func (s *Store) checkOwners(advances []store.Advance) error {
	var fenced []int
	for _, advance := range advances {
		if advance.Partition >= len(s.data.partitions) {
			fenced = append(fenced, advance.Partition)
		} else if p := s.data.partitions[advance.Partition]; p.Token != advance.Token || p.Offset != advance.From {
			fenced = append(fenced, advance.Partition)
		}
	}
	if fenced != nil {
		return &store.FencedError{Partitions: fenced}
	}
	return nil
}

func (s *Store) checkEntries(entries []store.Entry) error {
	origins, requests := map[state.Origin]bool{}, map[store.Request]bool{}
	for _, entry := range entries {
		_, positionTaken := s.data.ledger[entry.Origin]
		_, answered := s.data.requests[entry.Request]
		if positionTaken || answered || origins[entry.Origin] || requests[entry.Request] {
			return conflict("the ledger already has %v or %v", entry.Origin, entry.Request)
		}
		origins[entry.Origin], requests[entry.Request] = true, true
	}
	return nil
}

// version is 0 for a document that does not exist.
func (s *Store) version(key state.Key) int64 {
	if document := s.data.shared[key]; document != nil {
		return document.Meta().Version
	}
	return 0
}

// changedPlayers returns copies of the players as the changes would leave them.
func (s *Store) changedPlayers(changes state.Changes) (map[string]*state.Owned, error) {
	players := map[string]*state.Owned{}
	player := func(id string) *state.Owned {
		if players[id] == nil {
			players[id] = new(clone(s.data.players[id]))
		}
		return players[id]
	}
	for _, change := range changes.Profiles {
		owned := player(change.Image.PlayerID)
		if owned.Profile.Version != change.Was {
			return nil, conflict("player %q is at version %d, not %d", change.Image.PlayerID, owned.Profile.Version, change.Was)
		}
		owned.Profile = change.Image
	}
	for _, change := range changes.Chunks {
		if !put(&player(change.Image.PlayerID).Chunks, change, func(c state.Chunk) (int, int64) { return c.Index, c.Version }) {
			return nil, conflict("chunk %d of %q is not at version %d", change.Image.Index, change.Image.PlayerID, change.Was)
		}
	}
	for _, change := range changes.Counters {
		if !put(&player(change.Image.PlayerID).Counters, change, func(c state.Counter) (string, int64) { return c.Name, c.Version }) {
			return nil, conflict("counter %q of %q is not at version %d", change.Image.Name, change.Image.PlayerID, change.Was)
		}
	}
	return players, nil
}

// put writes a change into a list sorted by key, and reports whether its version condition held.
func put[T any, K cmp.Ordered](list *[]T, change state.Change[T], identify func(T) (key K, version int64)) bool {
	key, _ := identify(change.Image)
	i, found := slices.BinarySearchFunc(*list, key, func(item T, key K) int {
		itemKey, _ := identify(item)
		return cmp.Compare(itemKey, key)
	})
	if !found {
		*list = slices.Insert(*list, i, change.Image)
		return change.Was == 0
	}
	_, version := identify((*list)[i])
	(*list)[i] = change.Image
	return version == change.Was
}

// validate stands in for the database's validators on players' documents.
func validate(changes state.Changes) error {
	for _, change := range changes.Profiles {
		for _, balance := range change.Image.Currencies {
			if balance < 0 {
				return fmt.Errorf("%w: player %q has a negative balance", store.ErrUnstorable, change.Image.PlayerID)
			}
		}
	}
	for _, change := range changes.Chunks {
		for _, slot := range change.Image.Slots {
			if slot.Quantity < 0 {
				return fmt.Errorf("%w: player %q has a negative quantity", store.ErrUnstorable, change.Image.PlayerID)
			}
		}
	}
	return nil
}
