package storetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// RunReads checks the readers of an empty database. The simulation's store has none.
func RunReads(t *testing.T, db store.Database) {
	f := &fixture{T: t, Assertions: require.New(t), store: db}
	checkUnprepared(f, db)
	_, err := db.Prepare(t.Context(), store.Settings{Format: format.Latest, Partitions: len(readerDuties)})
	f.NoError(err)
	foreign, err := db.Foreign(t.Context())
	f.NoError(err)
	f.False(foreign)
	for i, duty := range readerDuties {
		t.Run(duty.name, func(t *testing.T) {
			f := &fixture{T: t, Assertions: require.New(t), store: db, home: i}
			f.NoError(db.TakeOver(t.Context(), []int{i}, owner, format.Latest))
			duty.check(f, db)
		})
	}
}

func checkUnprepared(f *fixture, db store.Database) {
	_, err := db.CheckServer(f.Context())
	f.NoError(err)
	held, err := db.Inventory(f.Context(), "ann")
	f.NoError(err)
	same(f, store.Holdings{Profile: state.Profile{PlayerID: "ann", Level: 1}}, held)
	text, err := db.LatestCatalog(f.Context())
	f.NoError(err)
	f.Nil(text)
	f.Empty(idsOf(f, func(p store.Paging) (store.Page[*state.Order], error) {
		return db.SearchMarket(f.Context(), store.MarketQuery{}, noon, p)
	}))
}

// idsOf lists the names in a listing, and checks that pages of two give what one long page does.
func idsOf[D state.Document](f *fixture, list func(store.Paging) (store.Page[D], error)) (names []string) {
	f.Helper()
	whole, err := list(store.Paging{Limit: 100})
	f.NoError(err)
	f.Empty(whole.Next)
	var paged []D
	for paging := (store.Paging{Limit: 2}); ; {
		page, err := list(paging)
		f.NoError(err)
		if paged, paging.Cursor = append(paged, page.Items...), page.Next; page.Next == "" {
			break
		}
		f.Len(page.Items, 2)
		f.Less(len(paged), len(whole.Items))
	}
	same(f, whole.Items, paged)
	// The second has a NUL in its id.
	for _, cursor := range []string{"nonsense", "eyJpIjoiXHUwMDAwIn0"} {
		_, err = list(store.Paging{Limit: 2, Cursor: cursor})
		f.ErrorIs(err, store.ErrBadCursor)
	}
	for _, document := range paged {
		names = append(names, strings.TrimPrefix(document.Key().ID, f.id("")))
	}
	return names
}

func (f *fixture) instance(name, templateID, owner, location string) *state.Instance {
	return &state.Instance{Stamp: f.stamp(1), Instance: events.Instance{InstanceID: f.id(name), TemplateID: templateID, Owner: owner, Location: location}}
}

func (f *fixture) put(documents ...state.Document) {
	f.NoError(f.commit(f.batch(f.home, sharedChanges(documents...))))
}

// awkwardNames are in byte order, which is no locale's. Some differ only in case, in a trailing
// space or in how an accent is composed, and the rest mean something to SQL, JSON or an array.
var awkwardNames = []string{
	" ", "\"", "$1", "%", "'; --", ":-1", "A", "NS.", "NULL", "Z", "\\", "\\u0000", "_", "a", "a ", "e\u0301", "{a,b}", "\u00e9",
	strings.Repeat("한", 41), "\uffff", "😀",
}

var readerDuties = []struct {
	name  string
	check func(*fixture, store.Database)
}{
	{"a bag is read by the page or whole", func(f *fixture, db store.Database) {
		ann, account := f.player("ann", 1, 5), "player:"+f.id("ann")
		worn, carried, later := f.instance("a", "hat", account, state.Equipped), f.instance("c", "sword", account, state.InBag), f.instance("b", "hat", account, state.InBag)
		ann.Chunks[0].Slots = append(ann.Chunks[0].Slots, events.Slot{Slot: 201, TemplateID: "sword", Quantity: 1, InstanceID: carried.InstanceID})
		ann.Chunks[1].Slots = []events.Slot{{Slot: 1000, TemplateID: "hat", Quantity: 1, InstanceID: later.InstanceID}}
		f.NoError(f.commit(f.batch(f.home, ownedChanges(ann, 0))))
		f.put(worn, carried, later, f.instance("gone", "hat", "sink:discard", state.Destroyed))

		for chunk, want := range map[int]store.Holdings{
			0:       {NextChunk: 2},
			2:       {Slots: ann.Chunks[0].Slots, Instances: []events.Instance{carried.Instance}, NextChunk: 10},
			10:      {Slots: ann.Chunks[1].Slots, Instances: []events.Instance{later.Instance}},
			1 << 40: {},
		} {
			want.Profile = ann.Profile
			got, err := db.BagPage(f.Context(), f.id("ann"), chunk)
			f.NoError(err)
			same(f, want, got)
			want.Instances = nil
			got, err = db.Lobby(f.Context(), f.id("ann"), chunk)
			f.NoError(err)
			same(f, want, got)
		}
		all, err := db.Inventory(f.Context(), f.id("ann"))
		f.NoError(err)
		same(f, store.Holdings{
			Profile: ann.Profile, Slots: slices.Concat(ann.Chunks[0].Slots, ann.Chunks[1].Slots),
			Instances: []events.Instance{later.Instance, carried.Instance, worn.Instance}, Counters: ann.Counters,
		}, all)
		same(f, ann.Chunks[1].Slots, all.Owned().Chunks[1].Slots)
		counted, err := db.Counters(f.Context(), f.id("ann"))
		f.NoError(err)
		same(f, store.Holdings{Profile: ann.Profile, Counters: ann.Counters}, counted)
		for filter, want := range map[[2]string][]string{{}: {"b", "c", "a"}, {state.InBag}: {"b", "c"}, {"", "hat"}: {"b", "a"}, {state.Equipped, "sword"}: nil} {
			f.Equal(want, idsOf(f, func(p store.Paging) (store.Page[*state.Instance], error) {
				return db.PlayerInstances(f.Context(), f.id("ann"), filter[0], filter[1], p)
			}))
		}
	}},
	{"a document or an answer is found by its id", func(f *fixture, db store.Database) {
		entry := f.entry(1, "r1")
		entry.Trace = "\x00\xff"
		f.NoError(f.commit(f.batch(f.home, sharedChanges(f.everyKind()...), entry)))
		for _, want := range f.everyKind() {
			got, err := db.Document(f.Context(), want.Key())
			f.NoError(err)
			same(f, want, got)
		}
		absent, err := store.Find[*state.Mail](f.Context(), db, f.id("absent"))
		f.NoError(err)
		f.Nil(absent)
		for request, want := range map[store.Request]*store.Entry{entry.Request: &entry, {PlayerID: f.id("ann"), ID: "R1"}: nil} {
			got, err := db.Answer(f.Context(), request)
			f.NoError(err)
			same(f, want, got)
		}
	}},
	{"a player's requests are listed oldest first, and documents are read in bulk", func(f *fixture, db store.Database) {
		first, second, others := f.entry(1, "z"), f.entry(3, "a"), f.entry(2, "m")
		others.Request.PlayerID += " "
		vault := f.vault(1, 5)
		f.NoError(f.commit(f.batch(f.home, sharedChanges(vault), first, others, second)))
		requests, err := db.Requests(f.Context(), first.Request.PlayerID)
		f.NoError(err)
		same(f, []store.Request{first.Request, second.Request}, requests)
		entries, err := db.Answers(f.Context(), requests)
		f.NoError(err)
		f.ElementsMatch([]store.Entry{first, second}, entries)
		documents, err := db.Documents(f.Context(), []state.Key{vault.Key(), {Kind: state.KindMail, ID: vault.ID}})
		f.NoError(err)
		same(f, []state.Document{vault}, documents)
	}},
	{"any id is kept exactly, and sorts as bytes", func(f *fixture, db store.Database) {
		for i, name := range slices.Backward(awkwardNames) {
			player, entry := f.player(name, 1, 1), f.entry(int64(len(awkwardNames)-i), name)
			player.Profile.Currencies[name], player.Counters[0].Name = 2, name
			mail := &state.Mail{Escrow: f.escrow(name, state.Open, "ann", name), MessageKey: "\x00", Stamp: f.stamp(1)}
			mail.Goods.Currencies = map[string]int64{name: 1}
			changes := ownedChanges(player, 0)
			changes.Shared = sharedChanges(mail).Shared
			f.NoError(f.commit(f.batch(f.home, changes, entry)))

			same(f, []state.Owned{player}, f.players(name))
			existing, err := db.Existing(f.Context(), []string{f.id(name), f.id("absent")})
			f.NoError(err)
			f.Equal([]string{f.id(name)}, existing)
			tx := f.begin()
			found, err := tx.Shared(f.Context(), state.Needs{Inboxes: []state.Inbox{{PlayerID: mail.To, Limit: 9, Room: &state.Room{At: noon, Currencies: []string{name}}}}})
			f.NoError(err)
			tx.Abort(f.Context())
			same(f, [][]*state.Mail{{mail}}, found.Inboxes)
			answer, err := db.Answer(f.Context(), entry.Request)
			f.NoError(err)
			same(f, &entry, answer)
		}
		f.Equal(awkwardNames, idsOf(f, func(p store.Paging) (store.Page[*state.Mail], error) {
			return db.OpenMail(f.Context(), store.Sender, f.id("ann"), noon, p)
		}))
	}},
	{"a party's escrows are those still open", func(f *fixture, db store.Database) {
		for i, name := range []string{"c", "b", "a", "closed", "due"} {
			escrow := f.escrow(name, state.Open, "ann", "bob")
			escrow.CreatedAt, escrow.ExpiresAt = noon.Add(time.Duration(i/2)*time.Second), new(noon.Add(time.Millisecond))
			switch name {
			case "a":
				escrow.ExpiresAt = nil
			case "closed":
				escrow.Status = state.Cancelled
			case "due":
				escrow.ExpiresAt = &noon
			}
			order := &state.Order{Escrow: escrow, Currency: f.id("coin"), Bidder: f.id("bob"), Stamp: f.stamp(1)}
			order.To = ""
			f.put(&state.Mail{Escrow: escrow, Sequence: int64(i % 2), Stamp: f.stamp(1)}, &state.Trade{Escrow: escrow, Stamp: f.stamp(1)}, order)
		}
		check := func(party store.Party, name string, mail, trades, orders []string) {
			f.Equal(mail, idsOf(f, func(p store.Paging) (store.Page[*state.Mail], error) {
				return db.OpenMail(f.Context(), party, f.id(name), noon, p)
			}))
			f.Equal(trades, idsOf(f, func(p store.Paging) (store.Page[*state.Trade], error) {
				return db.OpenTrades(f.Context(), party, f.id(name), noon, p)
			}))
			if party == store.Recipient {
				party = store.Bidder
			}
			f.Equal(orders, idsOf(f, func(p store.Paging) (store.Page[*state.Order], error) {
				return db.OpenOrders(f.Context(), party, f.id(name), noon, p)
			}))
		}
		byID := []string{"a", "b", "c"}
		check(store.Sender, "ann", byID, byID, byID)
		check(store.Recipient, "bob", []string{"c", "b", "a"}, byID, byID)
		check(store.Sender, "bob", nil, nil, nil)
	}},
	{"a search's conditions hold for one lot", func(f *fixture, db store.Database) {
		sword, hat, attack := f.id("sword"), f.id("hat"), f.id("attack")
		order := func(name, currency string, price int64, lots ...state.Lot) *state.Order {
			escrow := f.escrow(name, state.Open, "ann", "")
			return &state.Order{Escrow: escrow, Currency: f.id(currency), Price: price, Auction: price == 7, Lots: lots, Stamp: f.stamp(1)}
		}
		lot := func(templateID string, level int, value float64) state.Lot {
			return state.Lot{TemplateID: templateID, Quantity: 1, UpgradeLevel: level, Affixes: []commands.Affix{{Stat: "other", Value: 50}, {Stat: attack, Value: value}}}
		}
		sold := order("sold", "gold", 1, lot(sword, 9, 9))
		sold.Status = state.Sold
		f.put(sold, order("weak", "gold", 10, lot(sword, 0, -0.1)), order("pair", "gold", 9, lot(sword, 0, 1), lot(hat, 5, 30)),
			order("strong", "gold", 7, lot(sword, 5, 30)), order("gems", "gem", 99, lot(sword, 1, 2)), order("coins", "gold", 10))
		for _, c := range []struct {
			query store.MarketQuery
			want  []string
		}{
			{store.MarketQuery{Currency: f.id("gold")}, []string{"strong", "pair", "coins", "weak"}},
			{store.MarketQuery{Currency: f.id("gold"), MinPrice: 8, MaxPrice: 9}, []string{"pair"}},
			{store.MarketQuery{TemplateID: sword}, []string{"gems", "strong", "pair", "weak"}},
			{store.MarketQuery{TemplateID: hat}, []string{"pair"}},
			{store.MarketQuery{TemplateID: sword, Auction: new(false)}, []string{"gems", "pair", "weak"}},
			{store.MarketQuery{TemplateID: sword, MinUpgradeLevel: 5}, []string{"strong"}},
			{store.MarketQuery{TemplateID: sword, Stat: attack, MinValue: new(2.0)}, []string{"gems", "strong"}},
			{store.MarketQuery{Stat: attack, MinValue: new(30.0)}, []string{"strong", "pair"}},
			{store.MarketQuery{Stat: attack, MinValue: new(-0.1), MaxValue: new(0.0)}, []string{"weak"}},
		} {
			f.Equal(c.want, idsOf(f, func(p store.Paging) (store.Page[*state.Order], error) {
				return db.SearchMarket(f.Context(), c.query, noon, p)
			}), "%+v", c.query)
		}
	}},
	{"a search sorts and bounds by the current price, or by that of a unit", func(f *fixture, db store.Database) {
		ore, gold := f.id("ore"), f.id("gold")
		order := func(name string, price, bid, units int64) *state.Order {
			o := &state.Order{Escrow: f.escrow(name, state.Open, "ann", ""), Currency: gold, Price: price, Lots: []state.Lot{{TemplateID: ore, Quantity: units}}, Stamp: f.stamp(1)}
			if o.Goods = (commands.Goods{}); bid > 0 {
				o.Auction, o.Bid, o.Bidder = true, bid, f.id("bob")
			}
			return o
		}
		withHat, withGems, twoLots := order("hat", 40, 0, 1), order("gems", 41, 0, 1), order("two", 100, 0, 1)
		withHat.Lots = append(withHat.Lots, state.Lot{TemplateID: f.id("hat"), Quantity: 1})
		withGems.Goods.Currencies = map[string]int64{f.id("gem"): 1}
		twoLots.Lots = append(twoLots.Lots, twoLots.Lots[0], twoLots.Lots[0])
		f.put(order("hot", 20, 5000, 1), order("bulk", 4, 0, 10_000), order("a", 100, 0, 3), order("b", 1, 100, 3), order("warm", 30, 35, 1), withHat, withGems, twoLots)
		for _, c := range []struct {
			query store.MarketQuery
			want  []string
		}{
			{store.MarketQuery{Currency: gold, MaxPrice: 20}, []string{"b", "bulk", "hot"}},
			{store.MarketQuery{Currency: gold, Sort: store.ByCurrentPrice}, []string{"bulk", "warm", "hat", "gems", "a", "b", "two", "hot"}},
			{store.MarketQuery{TemplateID: ore, Sort: store.ByCurrentPrice, Current: store.Bounds{Min: new(35.5), Max: new(100.5)}}, []string{"hat", "gems", "a", "b", "two"}},
			{store.MarketQuery{Currency: gold, Current: store.Bounds{Max: new(35.0)}}, []string{"bulk", "warm"}},
			{store.MarketQuery{Currency: gold, Sort: store.ByCurrentPrice, Current: store.Bounds{Max: new(0.0)}}, nil},
			{store.MarketQuery{TemplateID: ore, Sort: store.ByUnitPrice}, []string{"bulk", "a", "b", "two", "warm", "hot"}},
			{store.MarketQuery{TemplateID: ore, Sort: store.ByCurrentPrice, Unit: store.Bounds{Min: new(0.0004), Max: new(34.0)}}, []string{"bulk", "a", "b", "two"}},
		} {
			f.Equal(c.want, idsOf(f, func(p store.Paging) (store.Page[*state.Order], error) {
				return db.SearchMarket(f.Context(), c.query, noon, p)
			}), "%+v", c.query)
		}
	}},
	{"a page of large documents ends early, and the next goes on", func(f *fixture, db store.Database) {
		for i := range 7 {
			f.put(&state.Mail{Escrow: f.escrow(fmt.Sprint(i), state.Open, "ann", "bob"), MessageKey: strings.Repeat("x", store.PageBytes/3), Stamp: f.stamp(1)})
		}
		var sizes []int
		for paging := (store.Paging{Limit: 200}); sizes == nil || paging.Cursor != ""; {
			page, err := db.OpenMail(f.Context(), store.Recipient, f.id("bob"), noon, paging)
			f.NoError(err)
			f.Equal(f.id(fmt.Sprint(3*len(sizes))), page.Items[0].ID)
			sizes, paging.Cursor = append(sizes, len(page.Items)), page.Next
		}
		f.Equal([]int{3, 3, 1}, sizes)
	}},
	{"a guild is found by its members, and its vault with its instances", func(f *fixture, db store.Database) {
		ann, bob := state.Member{PlayerID: f.id("ann"), Role: commands.RoleOwner}, state.Member{PlayerID: f.id("bob"), Role: commands.RoleMember}
		sword, vault := f.instance("sword", "sword", "guild:"+f.id("vault"), state.InEscrow), f.vault(1, 5)
		vault.Goods.Instances = []string{sword.InstanceID}
		f.put(sword, vault)
		for name, members := range map[string][]state.Member{"a": {ann, bob}, "b": {bob}, "c": {ann}, "d": {ann, bob}, "disbanded": nil} {
			f.put(&state.Guild{ID: f.id(name), Members: members, Stamp: f.stamp(1)})
		}
		f.Equal([]string{"a", "b", "d"}, idsOf(f, func(p store.Paging) (store.Page[*state.Guild], error) {
			page, err := db.PlayerGuilds(f.Context(), bob.PlayerID, p)
			for _, guild := range page.Items {
				f.Equal(&state.Guild{ID: guild.ID, Members: []state.Member{bob}}, guild)
			}
			return page, err
		}))
		stored, held, err := db.Vault(f.Context(), vault.ID)
		f.NoError(err)
		same(f, vault, stored)
		same(f, []events.Instance{sword.Instance}, held)
		stored, _, err = db.Vault(f.Context(), f.id("absent"))
		f.NoError(err)
		f.Nil(stored)
	}},
	{"the latest catalog is the one last put to use", func(f *fixture, db store.Database) {
		for _, hash := range []string{"one", "two", "one"} {
			// MongoDB's clock counts milliseconds, so two saves may tie.
			f.Eventually(func() bool {
				saveErr := db.SaveCatalog(f.Context(), hash, []byte("text\x00"+hash))
				latest, err := db.LatestCatalogHash(f.Context())
				return saveErr == nil && err == nil && latest == hash
			}, time.Minute, time.Millisecond)
			text, err := db.LatestCatalog(f.Context())
			f.NoError(err)
			f.Equal("text\x00"+hash, string(text))
		}
		for hash, want := range map[string][]byte{"two": []byte("text\x00two"), "three": nil} {
			text, err := db.Catalog(f.Context(), hash)
			f.NoError(err)
			f.Equal(want, text)
		}
	}},
}
