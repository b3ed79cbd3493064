package pgstore

import (
	"context"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// needs makes one query for each sort of need, however many players ask.
func (t *trip) needs(ctx context.Context, found *state.Found, needs state.Needs) {
	if len(needs.Documents) > 0 {
		byKey(ctx, t, needs.Documents, func(d state.Document) { found.Documents = append(found.Documents, d) })
	}
	if len(needs.Inboxes) > 0 {
		found.Inboxes = make([][]*state.Mail, len(needs.Inboxes))
		t.inboxes(ctx, found.Inboxes, needs.Inboxes)
	}
	if len(needs.Listings) > 0 {
		found.Listings = make([][]string, len(needs.Listings))
		t.listings(ctx, found.Listings, needs.Listings)
	}
}

// inboxSearch is a state.Inbox as the server takes it. At is null if there is no Room.
type inboxSearch struct {
	Index      int        `json:"index"`
	Player     string     `json:"player"`
	Most       int        `json:"most"`
	At         *time.Time `json:"at"`
	FreeSlot   bool       `json:"free_slot"`
	Stacks     []string   `json:"stacks"`
	Currencies []string   `json:"currencies"`
	AllBut     bool       `json:"all_but"`
}

// inboxes says what state.Room.Fits does.
func (t *trip) inboxes(ctx context.Context, found [][]*state.Mail, inboxes []state.Inbox) {
	searches := make([]inboxSearch, len(inboxes))
	for i, inbox := range inboxes {
		s := inboxSearch{Index: i, Player: inbox.PlayerID, Most: inbox.Limit}
		if room := inbox.Room; room != nil {
			s.At, s.FreeSlot, s.Stacks, s.Currencies, s.AllBut = &room.At, room.FreeSlot, room.Stacks, room.Currencies, room.AllBut
		}
		searches[i] = s
	}
	query := t.addTop(`
		SELECT `+documentColumns+`, s.index
		FROM json_to_recordset($1) s(index integer, player text, most bigint, at timestamptz,
				free_slot boolean, stacks text[], currencies text[], all_but boolean),
			LATERAL (
				SELECT * FROM NS.shared_documents m
				WHERE kind = 'mail' AND recipient = s.player AND (s.at IS NULL OR (expires_at IS NULL OR expires_at > s.at) AND (
					CASE WHEN s.all_but THEN NOT m.currencies <@ coalesce(s.currencies, '{}') ELSE m.currencies && s.currencies END OR
					CASE WHEN s.free_slot THEN m.items IS NOT NULL ELSE m.items && s.stacks END))
				ORDER BY sent_at, sequence, id LIMIT s.most
			) m
		ORDER BY s.index, sent_at, sequence, id`, searches)
	var index int
	sharedDocuments(ctx, t, query, func(mail *state.Mail) { found[index] = append(found[index], mail) }, &index)
}

// partConditions finds the documents in which l.player has each part.
var partConditions = map[state.Part]string{
	state.Sender: "sender = l.player", state.Recipient: "recipient = l.player", state.Bidder: "bidder = l.player",
	state.GuildMember: "members @> ARRAY[l.player]",
}

// listings makes one query for each kind and part. It spells the kind out for the partial indexes.
func (t *trip) listings(ctx context.Context, found [][]string, listings []state.Listing) {
	places := map[state.Listing][]int{}
	for i, listing := range listings {
		listing.PlayerID = ""
		places[listing] = append(places[listing], i)
	}
	var index int
	var ids []string
	for sort, places := range places {
		condition, byGIN := partConditions[sort.Part], sort.Part == state.GuildMember
		if byGIN {
			t.add("SET LOCAL enable_bitmapscan = on")
		} else {
			condition += " AND kind = '" + string(sort.Kind) + "'"
		}
		query := t.add(`
			SELECT l.place, ARRAY(SELECT id FROM NS.shared_documents WHERE `+condition+`)
			FROM unnest($1::integer[], $2::text[]) l(place, player)`,
			places, column(places, func(i *int) string { return listings[*i].PlayerID }))
		t.each(query, []any{&index, &ids}, func() error {
			const idBytes = 64
			found[index], ids = ids, nil
			return store.Spend(ctx, idBytes*len(found[index]))
		})
		if byGIN {
			t.add("SET LOCAL enable_bitmapscan = off")
		}
	}
}
