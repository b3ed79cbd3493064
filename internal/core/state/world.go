package state

import (
	"cmp"
	"slices"
)

// World is one batch's working set. Its players are the caller's and outlive it, while its shared
// documents are good for this batch only. It serves one goroutine.
type World struct {
	players map[string]*Player
	edits   map[string]*edits
	// documents holds nil for one that is known not to exist.
	documents map[Key]Document
	// written holds the version that each changed document had before.
	written map[Key]int64
	// answers holds only those that were asked for, and nil for a request that has none yet.
	answers map[Request]*Event

	// inboxes and listings are as they were loaded. The ids written since are added on reading.
	inboxes     map[string][]loadedInbox
	listings    map[Listing][]string
	writtenTo   map[string][]string
	writtenFrom map[Listing][]string
}

type loadedInbox struct {
	mail  []*Mail
	limit int
	room  *Room
}

func (i loadedInbox) whole() bool { return len(i.mail) < i.limit }

// searched returns the deepest load of an inbox that serves a search with room.
func (w *World) searched(playerID string, room *Room) (best loadedInbox) {
	for _, loaded := range w.inboxes[playerID] {
		switch covers := loaded.room.covers(room); {
		case loaded.whole() && (covers || loaded.room == nil):
			return loaded
		case covers && loaded.limit > best.limit:
			best = loaded
		}
	}
	return best
}

// NewWorld returns an empty world.
func NewWorld() *World { return &World{} }

// AddPlayer lets the world read and change a player.
func (w *World) AddPlayer(p *Player) { put(&w.players, p.profile.PlayerID, p) }

// Player returns nil for a player who was not added.
func (w *World) Player(id string) *Player { return w.players[id] }

// Unmet returns the needs without duplicates and without what the world already knows.
func (w *World) Unmet(needs Needs) Needs {
	var unmet Needs
	var keys map[Key]bool
	for _, key := range needs.Documents {
		if _, known := w.documents[key]; !known && !keys[key] {
			put(&keys, key, true)
			unmet.Documents = append(unmet.Documents, key)
		}
	}
	var inboxes map[string]int
	for _, inbox := range needs.Inboxes {
		if loaded := w.searched(inbox.PlayerID, inbox.Room); loaded.whole() || loaded.limit >= inbox.Limit {
			continue
		}
		if i, seen := inboxes[inbox.PlayerID]; seen && unmet.Inboxes[i].Room.covers(inbox.Room) {
			unmet.Inboxes[i].Limit = max(unmet.Inboxes[i].Limit, inbox.Limit)
		} else {
			put(&inboxes, inbox.PlayerID, len(unmet.Inboxes))
			unmet.Inboxes = append(unmet.Inboxes, inbox)
		}
	}
	var listings map[Listing]bool
	for _, listing := range needs.Listings {
		if _, known := w.listings[listing]; !known && !listings[listing] {
			put(&listings, listing, true)
			unmet.Listings = append(unmet.Listings, listing)
		}
	}
	var requests map[Request]bool
	for _, request := range needs.Answers {
		if _, known := w.answers[request]; !known && !requests[request] {
			put(&requests, request, true)
			unmet.Answers = append(unmet.Answers, request)
		}
	}
	return unmet
}

// Load adds what a store found, all of it from the snapshot that the batch started with.
// It never replaces a document that the world has.
func (w *World) Load(needs Needs, found Found) {
	for _, document := range found.Documents {
		w.learn(document.Key(), document)
	}
	for i, inbox := range needs.Inboxes {
		for _, mail := range found.Inboxes[i] {
			w.learn(mail.Key(), mail)
		}
		put(&w.inboxes, inbox.PlayerID, append(w.inboxes[inbox.PlayerID], loadedInbox{found.Inboxes[i], inbox.Limit, inbox.Room}))
	}
	for i, listing := range needs.Listings {
		put(&w.listings, listing, found.Listings[i])
	}
	for i, request := range needs.Answers {
		put(&w.answers, request, found.Answers[i])
	}
	for _, key := range needs.Documents {
		w.learn(key, nil)
	}
}

func (w *World) learn(key Key, document Document) {
	if w.documents[key] == nil {
		put(&w.documents, key, document)
	}
}

// Document returns a document's latest image, or nil if there is none.
// If known is false it was never loaded, and may well exist.
func (w *World) Document(key Key) (document Document, known bool) {
	document, known = w.documents[key]
	return document, known
}

// Answer returns a request's event, or nil if it has none. If known is false it was never loaded.
func (w *World) Answer(request Request) (event *Event, known bool) {
	event, known = w.answers[request]
	return event, known
}

// InboxView is the start of a player's open mail, with this batch's changes.
type InboxView struct {
	// Mail is oldest first, and no open mail is older than its last without being in it.
	Mail []*Mail
	// Whole is set if there is no more. Otherwise load an Inbox of a limit above Loaded.
	Whole  bool
	Loaded int
}

// Inbox returns as much of a player's inbox as is known.
func (w *World) Inbox(playerID string) InboxView { return w.Fitting(playerID, nil) }

// Fitting is Inbox without the mail that does not fit a room.
func (w *World) Fitting(playerID string, room *Room) InboxView {
	loaded := w.searched(playerID, room)
	view := InboxView{Whole: loaded.whole(), Loaded: loaded.limit}
	if loaded.limit == 0 {
		return view
	}
	for _, mail := range loaded.mail {
		if _, changed := w.written[mail.Key()]; !changed && room.Fits(mail) {
			view.Mail = append(view.Mail, mail)
		}
	}
	for _, id := range w.writtenTo[playerID] {
		mail, ok := w.documents[Key{KindMail, id}].(*Mail)
		// Past the last one loaded, there may be older mail that is still only in the store.
		if ok && mail.Status == Open && room.Fits(mail) && (view.Whole || CompareMail(mail, loaded.mail[len(loaded.mail)-1]) <= 0) {
			view.Mail = append(view.Mail, mail)
		}
	}
	slices.SortFunc(view.Mail, CompareMail)
	return view
}

// CompareMail gives the order of an inbox.
func CompareMail(a, b *Mail) int {
	return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.ID, b.ID))
}

// Listed returns the ids in a listing, with this batch's changes and in no set order.
func (w *World) Listed(listing Listing) (ids []string, known bool) {
	loaded, known := w.listings[listing]
	for _, id := range loaded {
		if _, changed := w.written[Key{listing.Kind, id}]; !changed {
			ids = append(ids, id)
		}
	}
	for _, id := range w.writtenFrom[listing] {
		if EscrowOf(w.documents[Key{listing.Kind, id}]).Status == Open {
			ids = append(ids, id)
		}
	}
	// Few commands ask for another part, so nothing indexes those.
	if listing.Part != Sender {
		for key := range w.written {
			if listing.Has(w.documents[key]) {
				ids = append(ids, key.ID)
			}
		}
	}
	return ids, known
}
