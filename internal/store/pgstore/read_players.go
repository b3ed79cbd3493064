package pgstore

import (
	"context"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/events"
)

// holdings reads a profile and up to limit chunks of the bag from one on. Only those up to last
// give their slots.
func (t *trip) holdings(ctx context.Context, h *store.Holdings, playerID string, first, last, limit int) {
	h.Profile = state.Profile{PlayerID: playerID, Level: 1}
	visit := readable(func(document store.Stored) {
		switch {
		case document.Profile != nil:
			h.Profile = *document.Profile
		case document.Chunk == nil || h.NextChunk != 0:
		case document.Chunk.Index <= last:
			h.Slots = append(h.Slots, document.Chunk.Slots...)
		default:
			h.NextChunk = document.Chunk.Index
		}
	})
	t.ownedDocuments(ctx, visit, "WHERE player_id = $1 AND part = $2", playerID, profilePart)
	t.ownedDocuments(ctx, visit, "WHERE player_id = $1 AND part BETWEEN $2 AND $3 ORDER BY part LIMIT $4",
		playerID, chunkPart(first), chunkPart(lastChunk), limit)
}

// instances reads those that the end of a query selects.
func (t *trip) instances(ctx context.Context, found *[]events.Instance, rest string, arguments ...any) {
	query := t.add("SELECT "+documentColumns+" FROM NS.shared_documents "+rest, arguments...)
	sharedDocuments(ctx, t, query, func(i *state.Instance) { *found = append(*found, i.Instance) })
}

// Lobby implements store.PlayerReader.
func (s *Store) Lobby(ctx context.Context, playerID string, chunk int) (h store.Holdings, err error) {
	err = s.read(ctx, func(t *trip) { t.holdings(ctx, &h, playerID, chunk, chunk, 2) })
	return h, err
}

// BagPage implements store.PlayerReader.
func (s *Store) BagPage(ctx context.Context, playerID string, chunk int) (h store.Holdings, err error) {
	err = s.read(ctx, func(t *trip) {
		t.holdings(ctx, &h, playerID, chunk, chunk, 2)
		t.instances(ctx, &h.Instances, `WHERE kind = 'instance' AND id = ANY(ARRAY(
			SELECT jsonb_path_query(NS.as_jsonb(body), '$.slots[*].instanceId') #>> '{}'
			FROM NS.player_documents WHERE player_id = $1 AND part = $2)) ORDER BY id`, playerID, chunkPart(chunk))
	})
	return h, err
}

// Counters implements store.PlayerReader.
func (s *Store) Counters(ctx context.Context, playerID string) (h store.Holdings, err error) {
	err = s.read(ctx, func(t *trip) {
		t.holdings(ctx, &h, playerID, 0, 0, 0)
		t.counters(ctx, &h, playerID)
	})
	return h, err
}

func (t *trip) counters(ctx context.Context, h *store.Holdings, playerID string) {
	visit := readable(func(document store.Stored) {
		if document.Counter != nil {
			h.Counters = append(h.Counters, *document.Counter)
		}
	})
	t.ownedDocuments(ctx, visit, "WHERE player_id = $1 AND part >= $2 AND part < $3 ORDER BY part", playerID, counterPrefix, profilePart)
}

// Inventory implements store.PlayerReader.
func (s *Store) Inventory(ctx context.Context, playerID string) (h store.Holdings, err error) {
	err = s.read(ctx, func(t *trip) {
		t.holdings(ctx, &h, playerID, 0, lastChunk, lastChunk)
		t.counters(ctx, &h, playerID)
		t.instances(ctx, &h.Instances, "WHERE kind = 'instance' AND holder = $1 ORDER BY location, id", playerID)
	})
	return h, err
}

// PlayerInstances implements store.PlayerReader.
func (s *Store) PlayerInstances(ctx context.Context, playerID, location, templateID string, paging store.Paging) (store.Page[*state.Instance], error) {
	l := &listing{order: "location, id", key: func(p store.Place) []any { return []any{p.Group, p.ID} }}
	l.where("holder = ?", playerID)
	if location != "" {
		l.where("location = ?", location)
	}
	if templateID != "" {
		l.where("template_id = ?", templateID)
	} else {
		l.where("kind = 'instance'")
	}
	return page[*state.Instance](ctx, s, l, paging)
}

// Existing implements store.PlayerReader.
func (s *Store) Existing(ctx context.Context, playerIDs []string) (existing []string, err error) {
	err = s.read(ctx, func(t *trip) {
		var id string
		t.each(t.add("SELECT player_id FROM NS.player_documents WHERE player_id = ANY($1) AND part = $2", playerIDs, profilePart), []any{&id}, func() error {
			existing = append(existing, id)
			return nil
		})
	})
	return existing, err
}
