package processor

import (
	"math"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/satchel/satchel/internal/core/state"
)

// entryOverhead is the rough cost of an entry besides its player.
const entryOverhead = 250

// playerCache holds committed players, least recently used first out. An entry is good only under
// the token that it was read with: another owner may have changed the player since.
type playerCache struct {
	entries      *simplelru.LRU[string, cachedPlayer]
	weight, most int
}

type cachedPlayer struct {
	id, token string
	player    *state.Player
	weight    int
}

func newPlayerCache(bytes int) *playerCache {
	c := &playerCache{most: bytes}
	// The only error is for a size below 1. Weight bounds this cache, not count.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ string, gone cachedPlayer) { c.weight -= gone.weight })
	return c
}

// take removes a player and returns it, or nil. The caller puts it back if its changes commit.
func (c *playerCache) take(id, token string) *state.Player {
	entry, _ := c.entries.Peek(id)
	c.entries.Remove(id)
	if entry.token != token {
		return nil
	}
	return entry.player
}

func (c *playerCache) put(entry cachedPlayer) {
	entry.weight = entry.player.Weight() + entryOverhead
	c.entries.Add(entry.id, entry)
	for c.weight += entry.weight; c.weight > c.most; {
		c.entries.RemoveOldest()
	}
}
