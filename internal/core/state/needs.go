package state

// Needs is what must be loaded, besides its player, before a command can be decided.
type Needs struct {
	Documents []Key
	Inboxes   []Inbox
	Listings  []Listing
}

// Empty reports whether there is nothing to load.
func (n Needs) Empty() bool { return len(n.Documents)+len(n.Inboxes)+len(n.Listings) == 0 }

// Inbox asks for a player's oldest open mail.
type Inbox struct {
	PlayerID string
	Limit    int
	// Room, if set, leaves out the mail that it does not fit. Limit counts what remains.
	Room *Room
}

// Listing asks for the ids of the open mail, trades or orders that are from one player.
type Listing struct {
	Kind     Kind
	PlayerID string
}

// Found answers Needs.
type Found struct {
	// Documents holds those of Needs.Documents that exist, in any order.
	Documents []Document
	// Inboxes and Listings line up with those of Needs. An inbox is oldest first.
	Inboxes  [][]*Mail
	Listings [][]string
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
