package storetest

import (
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// everyKind has one document of each kind, with every field set.
func (f *fixture) everyKind() []state.Document {
	affixes := []commands.Affix{{Stat: "attack", Value: 12}, {Stat: "criticalRate", Value: 0.013}}
	goods := commands.Goods{
		Currencies: map[string]int64{"a.b": 3},
		Items: []commands.Item{
			{TemplateID: "ore", Quantity: 2},
			{TemplateID: "sword", Quantity: 1, Attributes: &commands.Attributes{UpgradeLevel: 1, Durability: new(int64(0)), Affixes: affixes, Bound: true}},
		},
		Instances: []string{"i1"},
	}
	id := f.id("same")
	escrow := state.Escrow{ID: id, Status: state.Cancelled, From: "ann", To: "bob", Goods: goods, CreatedAt: noon, ExpiresAt: new(noon.Add(time.Hour))}
	return []state.Document{
		&state.Broadcasts{ID: id, Stamp: f.stamp(1), List: []state.Broadcast{
			{ID: "b", Number: 4, Goods: goods, MessageKey: "sorry", MinLevel: 2, MaxLevel: 3, CreatedAt: noon, ExpiresAt: &noon, Withdrawn: true},
		}},
		&state.Guild{ID: id, Members: []state.Member{{PlayerID: "ann", Role: commands.RoleOwner}}, Stamp: f.stamp(1)},
		&state.Instance{Stamp: f.stamp(1), Instance: events.Instance{
			InstanceID: id, TemplateID: "sword", Owner: "player:ann", Location: state.InBag, UpgradeLevel: 2, Durability: 9, Affixes: affixes, Locked: true, Bound: true,
			Properties: []byte(`{"$a.b":[-1.50,12345678901234567890],"durability":-1,"é":"<\"\\"}`),
		}},
		&state.Mail{Escrow: escrow, Cause: "send", About: "order:1", MessageKey: "hello", Sequence: 3, Stamp: f.stamp(1)},
		&state.OnceKey{ID: id, PlayerID: "ann", RequestID: "r1", Stamp: f.stamp(1)},
		&state.Order{
			Escrow: escrow, Currency: "gold", Price: 5, Auction: true, FeeBasisPoints: 500, Bid: 6, Bidder: "bob", Stamp: f.stamp(1),
			Lots: []state.Lot{{TemplateID: "sword", Quantity: 1, InstanceID: "i1", UpgradeLevel: 2, Durability: 9, Affixes: affixes}},
		},
		&state.Standing{ID: id, Restriction: &state.Restriction{Scope: commands.ScopeAll, Since: noon, Until: &noon, Closed: true, Closing: true}, Stamp: f.stamp(1)},
		&state.Trade{Escrow: escrow, Want: goods, FeeBasisPoints: 500, WantedVersions: map[string]int64{"i1": 4}, Stamp: f.stamp(1)},
		&state.Vault{ID: id, Goods: goods, Stamp: f.stamp(1)},
	}
}

func byKind(documents []state.Document) []state.Document {
	slices.SortFunc(documents, func(a, b state.Document) int { return strings.Compare(string(a.Key().Kind), string(b.Key().Kind)) })
	return documents
}

func (f *fixture) escrow(name string, status state.Status, from, to string) state.Escrow {
	escrow := state.Escrow{ID: f.id(name), Status: status, To: f.id(to), CreatedAt: noon}
	if from != "" {
		escrow.From = f.id(from)
	}
	return escrow
}

var readDuties = []duty{
	{"every kind of shared document comes back as it went in", func(f *fixture) {
		f.NoError(f.commit(f.batch(f.home, sharedChanges(f.everyKind()...))))
		needs := state.Needs{Documents: []state.Key{{Kind: state.KindMail, ID: f.id("absent")}}}
		for _, document := range f.everyKind() {
			needs.Documents = append(needs.Documents, document.Key())
		}
		found, err := f.begin().Shared(f.Context(), needs)
		f.NoError(err)
		same(f, f.everyKind(), byKind(found.Documents))
	}},
	{"inboxes and listings hold what is open", func(f *fixture) {
		mail := func(name string, status state.Status, age time.Duration, sequence int64) *state.Mail {
			m := &state.Mail{Escrow: f.escrow(name, status, "ann", "bob"), Sequence: sequence, Stamp: f.stamp(1)}
			m.CreatedAt = noon.Add(-age)
			return m
		}
		inbox := []*state.Mail{mail("z", state.Open, time.Hour, 9), mail("y", state.Open, 0, 1), mail("a", state.Open, 0, 2), mail("b", state.Open, 0, 2)}
		f.NoError(f.commit(f.batch(f.home, sharedChanges(inbox[3], inbox[2], inbox[1], inbox[0], mail("old", state.Claimed, 2*time.Hour, 0),
			&state.Order{Escrow: f.escrow("order", state.Open, "ann", ""), Stamp: f.stamp(1)},
			&state.Trade{Escrow: f.escrow("trade", state.Accepted, "ann", "bob"), Stamp: f.stamp(1)}))))

		found, err := f.begin().Shared(f.Context(), state.Needs{
			Inboxes: []state.Inbox{{PlayerID: f.id("ann"), Limit: 9}, {PlayerID: f.id("bob"), Limit: 3}},
			Listings: []state.Listing{
				{Kind: state.KindOrder, PlayerID: f.id("ann")}, {Kind: state.KindTrade, PlayerID: f.id("ann")},
				{Kind: state.KindMail, PlayerID: f.id("bob")}, {Kind: state.KindMail, PlayerID: f.id("ann")},
			},
		})
		f.NoError(err)
		same(f, [][]*state.Mail{nil, inbox[:3]}, found.Inboxes)
		f.Len(found.Listings, 4)
		slices.Sort(found.Listings[3])
		same(f, [][]string{{f.id("order")}, nil, nil, {f.id("a"), f.id("b"), f.id("y"), f.id("z")}}, found.Listings)
	}},
	{"a listing finds a player's part as recipient, bidder or member", func(f *fixture) {
		bid := func(name string, status state.Status, bidder string) *state.Order {
			return &state.Order{Escrow: f.escrow(name, status, "ann", ""), Bid: 1, Bidder: f.id(bidder), Stamp: f.stamp(1)}
		}
		guild := func(name, member string) *state.Guild {
			return &state.Guild{ID: f.id(name), Members: []state.Member{{PlayerID: f.id("ann")}, {PlayerID: f.id(member)}}, Stamp: f.stamp(1)}
		}
		f.NoError(f.commit(f.batch(f.home, sharedChanges(
			bid("led", state.Open, "bob"), bid("won", state.Sold, "bob"), bid("lost", state.Open, "cy"), guild("in", "bob"), guild("out", "cy"),
			&state.Trade{Escrow: f.escrow("offered", state.Open, "ann", "bob"), Stamp: f.stamp(1)},
			&state.Mail{Escrow: f.escrow("mail", state.Open, "ann", "bob"), Stamp: f.stamp(1)}))))

		found, err := f.begin().Shared(f.Context(), state.Needs{Listings: []state.Listing{
			{Kind: state.KindGuild, PlayerID: f.id("bob"), Part: state.GuildMember},
			{Kind: state.KindOrder, PlayerID: f.id("bob"), Part: state.Bidder},
			{Kind: state.KindTrade, PlayerID: f.id("bob"), Part: state.Recipient},
			{Kind: state.KindTrade, PlayerID: f.id("bob")},
			{Kind: state.KindOrder, PlayerID: f.id("cy"), Part: state.Bidder},
		}})
		f.NoError(err)
		same(f, [][]string{{f.id("in")}, {f.id("led")}, {f.id("offered")}, nil, {f.id("lost")}}, found.Listings)
	}},
	{"an inbox searched with a room holds the oldest mail that fits", func(f *fixture) {
		var all []state.Document
		mail := func(name string, goods commands.Goods, due *time.Time) *state.Mail {
			m := &state.Mail{Escrow: f.escrow(name, state.Open, "ann", "bob"), Sequence: int64(len(all)), Stamp: f.stamp(1)}
			m.Goods, m.ExpiresAt = goods, due
			all = append(all, m)
			return m
		}
		mail("due", commands.Goods{Currencies: map[string]int64{"$gold": 1}, Instances: []string{"i"}}, &noon)
		ore := mail("ore", commands.Goods{Items: []commands.Item{{TemplateID: "clay", Quantity: 1}, {TemplateID: "ore", Quantity: 1}}}, nil)
		sword := mail("sword", commands.Goods{Instances: []string{"j"}}, nil)
		gold := mail("gold", commands.Goods{Currencies: map[string]int64{"$gold": 1}}, new(noon.Add(time.Millisecond)))
		both := mail("both", commands.Goods{Currencies: map[string]int64{"$gold": 1, "gem.1": 1}}, nil)
		f.NoError(f.commit(f.batch(f.home, sharedChanges(all...))))

		var needs state.Needs
		var want [][]*state.Mail
		search := func(room state.Room, fits ...*state.Mail) {
			room.At = noon
			needs.Inboxes, want = append(needs.Inboxes, state.Inbox{PlayerID: f.id("bob"), Limit: 3, Room: &room}), append(want, fits)
		}
		search(state.Room{})
		search(state.Room{FreeSlot: true}, ore, sword)
		search(state.Room{Stacks: []string{"ore", "wood"}}, ore)
		search(state.Room{Stacks: []string{"wood"}, Currencies: []string{"gem.1"}}, both)
		search(state.Room{AllBut: true}, gold, both)
		search(state.Room{AllBut: true, Currencies: []string{"$gold"}}, both)
		search(state.Room{AllBut: true, FreeSlot: true}, ore, sword, gold)
		found, err := f.begin().Shared(f.Context(), needs)
		f.NoError(err)
		same(f, want, found.Inboxes)
	}},
	{"catalogs come back in the order of their last use", func(f *fixture) {
		save := func(name string) { f.NoError(f.store.SaveCatalog(f.Context(), name, []byte(name))) }
		for _, names := range [][]string{{"spring", "summer"}, {"summer", "spring"}} {
			save(names[0])
			// Two uses within one tick of the database's clock have no order.
			for tries, ordered := 0, false; !ordered; tries++ {
				f.Less(tries, 100)
				save(names[1])
				var texts []string
				f.NoError(f.store.EachCatalog(f.Context(), func(text []byte) { texts = append(texts, string(text)) }))
				ordered = slices.Equal(names, texts[max(0, len(texts)-2):])
			}
		}
	}},
	{"overdue escrows come in pages, by deadline and id", func(f *fixture) {
		noon := noon.AddDate(-1, 0, 0) // before any other duty's deadlines
		mail := func(name string, status state.Status, from string, due *time.Time) state.Document {
			m := &state.Mail{Escrow: f.escrow(name, status, from, "bob"), Stamp: f.stamp(1)}
			m.ExpiresAt = due
			return m
		}
		early := noon.Add(-time.Minute)
		f.NoError(f.commit(f.batch(f.home, sharedChanges(
			mail("b", state.Open, "ann", &noon), mail("a", state.Open, "ann", &noon), mail("c", state.Open, "", &early),
			mail("closed", state.Claimed, "ann", &early), mail("never", state.Open, "ann", nil),
			mail("later", state.Open, "ann", new(noon.Add(time.Millisecond)))))))

		page, err := f.store.Overdue(f.Context(), state.KindMail, noon, store.Deadline{}, 2)
		f.NoError(err)
		same(f, []store.Deadline{{ID: f.id("c"), PlayerID: f.id("bob"), ExpiresAt: early}, {ID: f.id("a"), PlayerID: f.id("ann"), ExpiresAt: noon}}, page)
		page, err = f.store.Overdue(f.Context(), state.KindMail, noon, page[1], 2)
		f.NoError(err)
		same(f, []store.Deadline{{ID: f.id("b"), PlayerID: f.id("ann"), ExpiresAt: noon}}, page)
		page, err = f.store.Overdue(f.Context(), state.KindOrder, noon, store.Deadline{}, 2)
		f.NoError(err)
		f.Empty(page)

		// A late bid moves an auction's deadline.
		later := noon.Add(time.Minute)
		for i, due := range []time.Time{noon, later} {
			auction := &state.Order{Escrow: f.escrow("auction", state.Open, "ann", ""), Auction: true, Stamp: f.stamp(int64(i + 1))}
			auction.ExpiresAt = &due
			f.NoError(f.commit(f.batch(f.home, sharedChanges(auction))))
		}
		page, err = f.store.Overdue(f.Context(), state.KindOrder, later, store.Deadline{}, 2)
		f.NoError(err)
		same(f, []store.Deadline{{ID: f.id("auction"), PlayerID: f.id("ann"), ExpiresAt: later}}, page)
	}},
	{"a rental is overdue wherever it is, until it is destroyed", func(f *fixture) {
		noon := noon.AddDate(-1, 0, 0)
		rental := func(name, owner, keeper string, due *time.Time) *state.Instance {
			return &state.Instance{
				Instance: events.Instance{InstanceID: f.id(name), TemplateID: "sword", Owner: owner, Location: state.InBag, ExpiresAt: due},
				Keeper:   keeper, Stamp: f.stamp(1),
			}
		}
		early := noon.Add(-time.Minute)
		f.NoError(f.commit(f.batch(f.home, sharedChanges(
			rental("held", "player:ann", "", &noon), rental("stored", "guild:g", "bob", &early),
			rental("owned", "player:ann", "", nil), rental("later", "player:ann", "", new(noon.Add(time.Millisecond)))))))
		held := store.Deadline{ID: f.id("held"), PlayerID: "ann", ExpiresAt: noon}
		page, err := f.store.Overdue(f.Context(), state.KindInstance, noon, store.Deadline{}, 9)
		f.NoError(err)
		same(f, []store.Deadline{{ID: f.id("stored"), PlayerID: "bob", ExpiresAt: early}, held}, page)

		destroyed := rental("stored", "sink:expiry", "", nil)
		destroyed.Stamp = f.stamp(2)
		f.NoError(f.commit(f.batch(f.home, state.Changes{Shared: []state.Change[state.Document]{{Image: destroyed, Was: 1}}})))
		page, err = f.store.Overdue(f.Context(), state.KindInstance, noon, store.Deadline{}, 1)
		f.NoError(err)
		same(f, []store.Deadline{held}, page)
	}},
	{"the ledger comes in pages, a partition at a time", func(f *fixture) {
		neighbour := f.entry(1, "elsewhere")
		neighbour.Partition = f.other
		f.NoError(f.commit(f.batch(f.other, state.Changes{}, neighbour)))
		entries := []store.Entry{f.entry(1, "r1"), f.entry(2, "r2"), f.entry(3, "r3"), f.entry(4, "r4")}
		f.NoError(f.commit(f.batch(f.home, state.Changes{}, entries...)))
		for after, want := range [][]store.Entry{entries[:2], entries[1:3], entries[2:], entries[3:], nil} {
			page, err := f.store.Ledger(f.Context(), f.home, int64(after), 2)
			f.NoError(err)
			same(f, want, page)
		}
	}},
	{"a snapshot holds every document and position of one moment", func(f *fixture) {
		changes := ownedChanges(f.player("ann", 1, 5), 0)
		changes.Shared = sharedChanges(f.everyKind()...).Shared
		f.NoError(f.commit(f.batch(f.home, changes, f.entry(1, "r1"))))

		var ann state.Owned
		var shared []state.Document
		interfered := false
		progress, err := f.store.Snapshot(f.Context(), func(document store.Stored) error {
			if !interfered {
				interfered = true
				later := ownedChanges(f.player("ann", 2, 6), 1)
				later.Shared = sharedChanges(f.vault(1, 1)).Shared
				f.NoError(f.commit(f.batch(f.home, later, f.entry(2, "r2"))))
			}
			switch id := f.id("ann"); {
			case document.Profile != nil && document.Profile.PlayerID == id:
				ann.Profile = *document.Profile
			case document.Chunk != nil && document.Chunk.PlayerID == id:
				ann.Chunks = append(ann.Chunks, *document.Chunk)
			case document.Counter != nil && document.Counter.PlayerID == id:
				ann.Counters = append(ann.Counters, *document.Counter)
			case document.Shared != nil && strings.HasPrefix(document.Shared.Key().ID, f.id("")):
				shared = append(shared, document.Shared)
			}
			return document.Unreadable
		})
		f.NoError(err)
		slices.SortFunc(ann.Chunks, func(a, b state.Chunk) int { return a.Index - b.Index })
		same(f, f.player("ann", 1, 5), ann)
		same(f, f.everyKind(), byKind(shared))
		f.Equal(store.Progress{Log: "log", Offset: 1, Position: 1}, progress[f.home])
	}},
}
