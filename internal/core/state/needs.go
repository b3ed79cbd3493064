package state

import "slices"

// Needs is what must be loaded, besides its player, before a command can be decided.
type Needs struct {
	Documents []Key
	Inboxes   []Inbox
	Listings  []Listing
	// Answers asks the ledger for the events of earlier requests.
	Answers []Request
}

// Request is the key under which a command takes effect at most once.
type Request struct {
	PlayerID string
	// ID is the canonical request id.
	ID string
}

// Add appends other needs.
func (n *Needs) Add(more Needs) {
	n.Documents = append(n.Documents, more.Documents...)
	n.Inboxes = append(n.Inboxes, more.Inboxes...)
	n.Listings = append(n.Listings, more.Listings...)
	n.Answers = append(n.Answers, more.Answers...)
}

// Empty reports whether there is nothing to load.
func (n Needs) Empty() bool {
	return len(n.Documents)+len(n.Inboxes)+len(n.Listings)+len(n.Answers) == 0
}

// Inbox asks for a player's oldest open mail.
type Inbox struct {
	PlayerID string
	Limit    int
	// Room, if set, leaves out the mail that it does not fit. Limit counts what remains.
	Room *Room
}

// Listing asks for the ids of the open escrows, or the guilds, in which a player has a part.
type Listing struct {
	Kind     Kind
	PlayerID string
	Part     Part
}

// Part is what a player is to a document.
type Part int

// Only orders have a Bidder, and only guilds have a GuildMember.
const (
	Sender Part = iota
	Recipient
	Bidder
	GuildMember
)

// Has reports whether a document belongs in the listing.
func (l Listing) Has(document Document) bool {
	if document.Key().Kind != l.Kind {
		return false
	}
	if guild, ok := document.(*Guild); ok {
		return l.Part == GuildMember && slices.ContainsFunc(guild.Members, func(m Member) bool { return m.PlayerID == l.PlayerID })
	}
	escrow := EscrowOf(document)
	if escrow == nil || escrow.Status != Open {
		return false
	}
	if order, ok := document.(*Order); ok && l.Part == Bidder {
		return order.Bidder == l.PlayerID
	}
	return l.Part == Sender && escrow.From == l.PlayerID || l.Part == Recipient && escrow.To == l.PlayerID
}

// Found answers Needs.
type Found struct {
	// Documents holds those of Needs.Documents that exist, in any order.
	Documents []Document
	// Inboxes and Listings line up with those of Needs. An inbox is oldest first.
	Inboxes  [][]*Mail
	Listings [][]string
	// Answers lines up too, with nil for a request that has none.
	Answers []*Event
}

// Changes is the documents that events have changed since they were loaded.
type Changes struct {
	Profiles []Change[Profile]
	Chunks   []Change[Chunk]
	Counters []Change[Counter]
	Shared   []Change[Document]
}

// Change is a document's new image.
type Change[T any] struct {
	Image T
	// Was is the version that was loaded, or 0 if the document is new.
	Was int64
}
