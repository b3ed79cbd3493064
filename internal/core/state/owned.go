// Package state holds players and shared documents, and applies events to them.
// It knows no catalog, clock or secret, which is why events alone can rebuild it.
package state

import (
	"time"

	"github.com/satchel/satchel/pkg/events"
)

// ChunkSlots is how many bag slots one chunk covers.
const ChunkSlots = 100

// Profile is the small, bounded part of a player. It is stored once a command has applied.
type Profile struct {
	PlayerID  string `json:"playerId"`
	Partition int    `json:"partition"`
	Version   int64  `json:"inventoryVersion"`
	// Level starts at 1.
	Level     int    `json:"level"`
	AccountID string `json:"accountId,omitempty"`
	// BagSlots is 0 while the player has the catalog's default.
	BagSlots int `json:"bagSlots,omitempty"`
	// Currencies has no zero balance.
	Currencies map[string]int64 `json:"currencies,omitempty"`
	// Regen has, for each currency that refills, when its next refill began, in Unix milliseconds.
	Regen map[string]int64 `json:"regen,omitempty"`
	// Debts maps an asset to what the player owes of it, which their income pays first.
	Debts map[string]int64 `json:"debts,omitempty"`
	// Equipment maps an equipment slot to an instance.
	Equipment   map[string]string `json:"equipment,omitempty"`
	Restriction *Restriction      `json:"restriction,omitempty"`
	Broadcasts  *BroadcastMark    `json:"broadcasts,omitempty"`
	UpdatedAt   time.Time         `json:"updatedAt"`
}

// Chunk is the filled slots, in order, from Index×ChunkSlots. An emptied chunk stays.
type Chunk struct {
	PlayerID  string `json:"playerId"`
	Partition int    `json:"partition"`
	Index     int    `json:"chunk"`
	// Version is the player's version when the chunk last changed.
	Version   int64         `json:"version"`
	Slots     []events.Slot `json:"slots,omitempty"`
	UpdatedAt time.Time     `json:"updatedAt"`
}

// Counter is a number that the rules keep for a player: purchases of an offer, rolls since a
// pity drop or the end of a cooldown. Each is a document, since catalogs add them without bound.
type Counter struct {
	PlayerID  string `json:"playerId"`
	Partition int    `json:"partition"`
	Name      string `json:"name"`
	// Version is the player's version when the counter last changed.
	Version   int64     `json:"version"`
	Value     int64     `json:"value"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// Owned is every document that only its player's commands write.
type Owned struct {
	Profile Profile
	// Chunks is sorted by index, and Counters by name.
	Chunks   []Chunk
	Counters []Counter
}
