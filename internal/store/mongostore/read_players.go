package mongostore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/events"
)

// Holdings is a player's profile with some or all of the bag, as of one moment.
// A player with no applied command has level 1, version 0 and nothing else.
type Holdings struct {
	Profile state.Profile
	// Slots holds the filled ones, in order.
	Slots     []events.Slot
	Instances []events.Instance
	// NextChunk is the next chunk after those read that has ever held anything, or 0.
	NextChunk int
}

// Lobby reads a profile and one chunk of the bag, in two queries. It leaves Instances empty.
func (s *Store) Lobby(ctx context.Context, playerID string, chunk int) (Holdings, error) {
	var h Holdings
	err := s.inSnapshot(ctx, func(ctx context.Context) error { return s.readChunk(ctx, playerID, chunk, &h) })
	return h, err
}

// BagPage is Lobby with the instances that are in the chunk.
func (s *Store) BagPage(ctx context.Context, playerID string, chunk int) (Holdings, error) {
	var h Holdings
	err := s.inSnapshot(ctx, func(ctx context.Context) (err error) {
		if err = s.readChunk(ctx, playerID, chunk, &h); err != nil {
			return err
		}
		var ids []string
		for _, slot := range h.Slots {
			if slot.InstanceID != "" {
				ids = append(ids, slot.InstanceID)
			}
		}
		h.Instances, err = s.findInstances(ctx, ids)
		return err
	})
	return h, err
}

// Inventory reads a profile, the whole bag and every instance that the player carries or wears.
func (s *Store) Inventory(ctx context.Context, playerID string) (Holdings, error) {
	var h Holdings
	err := s.inSnapshot(ctx, func(ctx context.Context) (err error) {
		if h.Profile, err = s.findProfile(ctx, playerID); err != nil {
			return err
		}
		bag, err := findAll[state.Chunk](ctx, s.db.Collection(chunks), equals("playerId", playerID), chunkSlots())
		if err != nil {
			return err
		}
		for _, chunk := range bag {
			h.Slots = append(h.Slots, chunk.Slots...)
		}
		h.Instances, err = findAll[events.Instance](ctx, s.db.Collection(instances), equals("owner", "player:"+playerID),
			options.Find().SetSort(ascending("location", "_id")))
		return err
	})
	return h, err
}

func chunkSlots() *options.FindOptionsBuilder {
	return options.Find().SetSort(ascending("chunk")).SetProjection(ascending("chunk", "slots"))
}

func (s *Store) readChunk(ctx context.Context, playerID string, index int, h *Holdings) (err error) {
	if h.Profile, err = s.findProfile(ctx, playerID); err != nil {
		return err
	}
	found, err := findAll[state.Chunk](ctx, s.db.Collection(chunks),
		append(equals("playerId", playerID), equals("chunk", equals("$gte", index))...), chunkSlots().SetLimit(2))
	for _, chunk := range found {
		if chunk.Index > index {
			h.NextChunk = chunk.Index
			break
		}
		h.Slots = chunk.Slots
	}
	return err
}

func (s *Store) findProfile(ctx context.Context, playerID string) (state.Profile, error) {
	profile, err := findByID[state.Profile](ctx, s.db.Collection(players), playerID)
	if profile == nil {
		return state.Profile{PlayerID: playerID, Level: 1}, err
	}
	return *profile, err
}

func (s *Store) findInstances(ctx context.Context, ids []string) ([]events.Instance, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return findAll[events.Instance](ctx, s.db.Collection(instances), oneOf("_id", ids), options.Find().SetSort(ascending("_id")))
}

// Instance returns an instance, destroyed or not, or nil if it was never made.
func (s *Store) Instance(ctx context.Context, id string) (*events.Instance, error) {
	return findByID[events.Instance](ctx, s.db.Collection(instances), id)
}

// PlayerInstances lists what a player carries or wears, by location and then id.
// An empty location or template means any.
func (s *Store) PlayerInstances(ctx context.Context, playerID, location, templateID string, paging Paging) (Page[events.Instance], error) {
	l := listing[events.Instance]{
		collection: instances,
		filter:     equals("owner", "player:"+playerID),
		key:        func(p place) bson.D { return append(equals("location", p.Group), keyByID(p)...) },
		placeOf:    func(i events.Instance) place { return place{Group: i.Location, ID: i.InstanceID} },
		index:      instancesByLocation,
	}
	if location != "" {
		l.filter = append(l.filter, equals("location", location)...)
	}
	if templateID != "" {
		l.filter, l.index = append(l.filter, equals("templateId", templateID)...), instancesByTemplate
	}
	return l.page(ctx, s, paging)
}

// Answer returns a request's ledger entry, or nil if it has none.
func (s *Store) Answer(ctx context.Context, request store.Request) (*store.Entry, error) {
	found, err := s.findAnswers(ctx, []store.Request{request})
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}

// LatestCatalogHash tells cheaply whether LatestCatalog has changed. It is empty if there is none.
func (s *Store) LatestCatalogHash(ctx context.Context) (string, error) {
	type document struct {
		Hash string `bson:"_id"`
	}
	found, err := findAll[document](ctx, s.db.Collection(catalogs), bson.D{},
		options.Find().SetSort(equals("usedAt", -1)).SetLimit(1).SetProjection(ascending("_id")))
	if len(found) == 0 {
		return "", err
	}
	return found[0].Hash, err
}
