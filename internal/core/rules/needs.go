package rules

import (
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
)

// Needs lists the shared state that a request will probably read, loaded or not. It can say more
// once the player and that state are in the world, so call it in rounds until nothing is unmet.
// It is a forecast for loading in bulk: Decide reports whatever it missed.
func Needs(w *state.World, r *intake.Request, c *catalog.Catalog) state.Needs {
	if r.Invalid != nil {
		return state.Needs{}
	}
	f := forecast{world: w, catalog: c, playerID: r.PlayerID, player: w.Player(r.PlayerID), claimable: maxChangedSlots}
	if r.OnceKey != "" {
		f.want(state.KindOnceKey, r.OnceKey)
	}
	if f.player != nil && createsPlayer(f.player, r) {
		f.broadcasts()
	}
	f.add(r.Payload)
	f.gearLimits()
	return f.needs
}

// Unmet gathers what some requests need and the world lacks.
func Unmet(w *state.World, requests []*intake.Request, c *catalog.Catalog) state.Needs {
	var all state.Needs
	for _, r := range requests {
		all.Add(Needs(w, r, c))
	}
	return w.Unmet(all)
}

type forecast struct {
	world    *state.World
	catalog  *catalog.Catalog
	playerID string
	// player is nil until it is loaded.
	player *state.Player
	// claimable is how many more mailed instances are worth loading.
	claimable int
	// required has the equipment templates whose instances a requirement has asked for.
	required map[string]bool
	inBatch  bool
	needs    state.Needs
}

func (f *forecast) add(payload commands.Payload) { definitionOf(payload).loads(f, payload) }

// want returns the document if it is loaded.
func (f *forecast) want(kind state.Kind, id string) state.Document {
	key := state.Key{Kind: kind, ID: id}
	f.needs.Documents = append(f.needs.Documents, key)
	document, _ := f.world.Document(key)
	return document
}

func (f *forecast) instances(ids ...string) {
	for _, id := range ids {
		f.want(state.KindInstance, id)
	}
}
