package eventlog

import (
	"hash/fnv"
	"maps"
	"slices"

	"github.com/satchel/satchel/internal/core/state"
)

// Fold computes the final state of a partition's players within a memory budget. When they
// outgrow it, half of them are dropped and left for another reading of the events, so that each
// player is still handed over once and complete.
type Fold struct {
	Partition int
	// Budget is in bytes, as state.Player.Weight counts them.
	Budget int
	// Read passes each of the partition's events to apply, in order. First is set on the first call.
	Read func(first bool, apply func(*state.Event)) error
	// Done receives some of the players, sorted by id. One whose commands were all rejected is at
	// version 0.
	Done func([]state.Owned) error
}

// foldBatch is how many players Done receives at a time.
const foldBatch = 1000

// share is the players whose hash ends in the given bits.
type share struct{ mask, bits uint64 }

func (s share) has(playerID string) bool { return s.mask == 0 || PlayerHash(playerID)&s.mask == s.bits }

// PlayerHash is the same in every process, so a fold's order is too.
func PlayerHash(playerID string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(playerID))
	// FNV's low bits depend on the low bits of each byte alone.
	return hash.Sum64() ^ hash.Sum64()>>32
}

// Run reads the events as often as the budget demands.
func (f Fold) Run() error {
	for first, pending := true, []share{{}}; len(pending) > 0; first = false {
		current := pending[0]
		pending = pending[1:]
		players, weight := map[string]*state.Player{}, 0
		err := f.Read(first, func(event *state.Event) {
			if !current.has(event.Subject) {
				return
			}
			weight += f.apply(players, event)
			for weight > f.Budget && len(players) > 1 && current.mask < 1<<32 {
				bit := current.mask + 1
				current.mask |= bit
				pending = append(pending, share{current.mask, current.bits | bit})
				for id, player := range players {
					if !current.has(id) {
						weight -= player.Weight()
						delete(players, id)
					}
				}
			}
		})
		if err != nil {
			return err
		}
		for ids := range slices.Chunk(slices.Sorted(maps.Keys(players)), foldBatch) {
			batch := make([]state.Owned, len(ids))
			for i, id := range ids {
				batch[i] = players[id].Owned()
			}
			if err := f.Done(batch); err != nil {
				return err
			}
		}
	}
	return nil
}

// apply returns how much heavier the players have become.
func (f Fold) apply(players map[string]*state.Player, event *state.Event) int {
	player, before := players[event.Subject], 0
	if player == nil {
		player = state.NewPlayer(event.Subject, f.Partition)
		players[event.Subject] = player
	} else {
		before = player.Weight()
	}
	world := state.NewWorld()
	world.AddPlayer(player)
	world.Apply(event)
	return player.Weight() - before
}
