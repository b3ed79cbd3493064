package store

import (
	"context"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/events"
)

// The readers serve the gateway and `satchel show`. Each call sees one committed moment, and on a
// database that was never prepared finds nothing. storetest.RunReads holds their duties.

// PlayerReader reads what one player holds.
type PlayerReader interface {
	// Existing returns, in any order, those of the players who have had a command applied.
	Existing(ctx context.Context, playerIDs []string) ([]string, error)
	// Lobby reads a profile and one chunk of the bag. It leaves Instances empty.
	Lobby(ctx context.Context, playerID string, chunk int) (Holdings, error)
	// BagPage is Lobby with the instances that are in the chunk, by id.
	BagPage(ctx context.Context, playerID string, chunk int) (Holdings, error)
	// Counters reads a profile and every counter.
	Counters(ctx context.Context, playerID string) (Holdings, error)
	// Inventory is Counters with the whole bag, and what the player carries or wears, by location and id.
	Inventory(ctx context.Context, playerID string) (Holdings, error)
	// PlayerInstances lists what a player carries or wears, by location and then id.
	// An empty location or template means any.
	PlayerInstances(ctx context.Context, playerID, location, templateID string, paging Paging) (Page[*state.Instance], error)
	// Answer returns a request's ledger entry, or nil if it has none.
	Answer(ctx context.Context, request Request) (*Entry, error)
}

// DocumentReader looks a shared document up.
type DocumentReader interface {
	// Document returns nil if there is none.
	Document(ctx context.Context, key state.Key) (state.Document, error)
}

// BulkReader also looks many up at once.
type BulkReader interface {
	DocumentReader
	// Documents returns those that exist, in any order.
	Documents(ctx context.Context, keys []state.Key) ([]state.Document, error)
}

// LedgerReader reads one player's part of the ledger.
type LedgerReader interface {
	// Requests lists every request of a player, oldest first.
	Requests(ctx context.Context, playerID string) ([]Request, error)
	// Answers returns the entries that exist for the requests, in any order.
	Answers(ctx context.Context, requests []Request) ([]Entry, error)
}

// EscrowReader lists open escrows. It leaves out what is past its deadline, however late the sweeper is.
type EscrowReader interface {
	// OpenMail lists a recipient's mail oldest first, as it is claimed, and a sender's by id.
	OpenMail(ctx context.Context, party Party, playerID string, now time.Time, paging Paging) (Page[*state.Mail], error)
	// OpenTrades lists a player's trades by id.
	OpenTrades(ctx context.Context, party Party, playerID string, now time.Time, paging Paging) (Page[*state.Trade], error)
	// OpenOrders lists by id the orders that a player sells or leads the bidding on.
	OpenOrders(ctx context.Context, party Party, playerID string, now time.Time, paging Paging) (Page[*state.Order], error)
	// SearchMarket lists orders by currency, then the price that q sorts by, cheapest first, then id.
	SearchMarket(ctx context.Context, q MarketQuery, now time.Time, paging Paging) (Page[*state.Order], error)
}

// GuildReader reads guilds.
type GuildReader interface {
	// Vault returns a vault and the instances in it, by id, or nil if there is no such guild.
	Vault(ctx context.Context, id string) (*state.Vault, []events.Instance, error)
	// PlayerGuilds lists a player's guilds by id. Each has only its id and that player's line.
	PlayerGuilds(ctx context.Context, playerID string, paging Paging) (Page[*state.Guild], error)
}

// CatalogReader reads the saved catalogs. Each result is empty if there is none.
type CatalogReader interface {
	Catalog(ctx context.Context, hash string) ([]byte, error)
	// LatestCatalog is the one last put to use.
	LatestCatalog(ctx context.Context) ([]byte, error)
	// LatestCatalogHash tells cheaply whether LatestCatalog has changed.
	LatestCatalogHash(ctx context.Context) (string, error)
}

// Find returns the document of type D that has an id, or nil if there is none.
func Find[D interface {
	*T
	state.Document
}, T any](ctx context.Context, reader DocumentReader, id string) (D, error) {
	document, err := reader.Document(ctx, state.Key{Kind: D(new(T)).Key().Kind, ID: id})
	found, _ := document.(D)
	return found, err
}

// Holdings is a player's profile with some or all of the bag.
// A player with no applied command has level 1, version 0 and nothing else.
type Holdings struct {
	Profile state.Profile
	// Slots holds the filled ones, in order.
	Slots     []events.Slot
	Instances []events.Instance
	// NextChunk is the next chunk after those read that has ever held anything, or 0.
	NextChunk int
	// Counters is sorted by name.
	Counters []state.Counter
}

// Owned returns what was read as a player's documents, whose chunks have only their slots.
func (h Holdings) Owned() state.Owned {
	owned := state.Owned{Profile: h.Profile, Counters: h.Counters}
	for _, slot := range h.Slots {
		if index, n := slot.Slot/state.ChunkSlots, len(owned.Chunks); n == 0 || owned.Chunks[n-1].Index != index {
			owned.Chunks = append(owned.Chunks, state.Chunk{Index: index})
		}
		last := &owned.Chunks[len(owned.Chunks)-1]
		last.Slots = append(last.Slots, slot)
	}
	return owned
}

// Party is the part that a player has in an escrow. Each value is a document's field.
type Party string

// Only auctions have a Bidder, and an open order has no Recipient.
const (
	Sender    Party = "from"
	Recipient Party = "to"
	Bidder    Party = "bidder"
)
