package views_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection/views"
)

func paid(player, asset string, amount int64) events.Posting {
	return events.Posting{Asset: asset, Amount: amount, From: "player:" + player, To: "sink:shop"}
}

func (s *script) buy(player, offer string, count int64, postings ...events.Posting) {
	e := s.add(player, postings...)
	e.Data.Command, e.Data.Steps = "shop.buy", []events.Step{{Command: "shop.buy", OfferID: offer, Count: count}}
}

func TestSalesAreTheSameInBatchesOfAnySize(t *testing.T) {
	s := newScript(4 * time.Hour)
	day, next := s.now.Truncate(24*time.Hour), s.now.Truncate(24*time.Hour).AddDate(0, 0, 1)
	s.buy("ann", "pull", 1, paid("ann", "currency:paid", 60), paid("ann", "currency:free", 100))
	s.buy("bob", "$a.b", 2, paid("bob", "item:ore", commands.MaxAmount), events.Posting{Asset: "currency:energy", Amount: 9, From: "source:shop", To: "sink:overflow"})
	batch := s.add("ann", paid("ann", "item:ore", 5), paid("ann", "currency:paid", 1600), paid("ann", "currency:paid", 160))
	batch.Data.Command, batch.Data.Steps = "batch", []events.Step{
		{Command: "shop.sell", Postings: [][2]int{{0, 1}}},
		{Command: "shop.buy", OfferID: "pull", Count: 10, Postings: [][2]int{{1, 2}}},
		{Command: "shop.buy", OfferID: "pull", Count: 1, Postings: [][2]int{{2, 3}}},
	}
	s.buy("bob", "pull", 1, paid("bob", "currency:free", 160))
	s.buy("ann", "pull", 1)
	// Format 1 does not say what was bought.
	s.add("cy", paid("cy", "currency:free", 160)).Data.Command = "shop.buy"
	s.add("ann").Data.Steps = []events.Step{{Command: "admin.reverse", Refunds: []events.Refund{
		{OfferID: "pull", Count: 10, Price: map[string]int64{"currency:paid": 1600}}, {OfferID: "pull", Count: 1, Price: map[string]int64{"currency:paid": 160}},
	}}}
	want := []query.Sale{
		{Start: day, OfferID: "$a.b", Purchases: "2", Buyers: 1, Spent: []query.Spending{{Asset: "item:ore", Amount: "9007199254740991"}}},
		{Start: day, OfferID: "pull", Purchases: "13", Buyers: 2, Spent: []query.Spending{{Asset: "currency:free", Amount: "260"}, {Asset: "currency:paid", Amount: "1820"}}},
		{Start: next, OfferID: "pull", Purchases: "1", Buyers: 1, Refunds: "11", Spent: []query.Spending{{Asset: "currency:paid", Amount: "0", Refunded: "1760"}}},
	}
	for _, size := range []int{1, len(s.events)} {
		d := newDirect(t, views.Sales(0))
		for batch := range slices.Chunk(s.events, size) {
			d.apply(batch)
		}
		read := func(offer string, resolution query.Resolution) []query.Sale {
			sales, _, err := d.Sales(t.Context(), query.SaleQuery{OfferID: offer, Range: query.Range{Resolution: resolution, From: day, To: next.AddDate(0, 0, 1)}})
			require.NoError(t, err)
			return sales
		}
		same(t, want, read("", query.Day))
		same(t, want[1:], read("pull", query.Day))
		require.Len(t, read("pull", query.Hour), 5)
	}
}

func TestDrawsAreCountedByTheTableOpenedAndItsCatalog(t *testing.T) {
	s := newScript(9 * time.Hour)
	from := s.now
	open := func(catalog, lootID string, draws ...events.Draw) *events.Event {
		e := s.add(fmt.Sprint("p", len(s.events)))
		e.Data.Catalog, e.Data.Steps = catalog, []events.Step{{Command: "loot.roll", LootID: lootID, Draws: draws}}
		return e
	}
	open("old", "banner", events.Draw{Table: "banner", Entry: 1}, events.Draw{Table: "banner", Pity: true}, events.Draw{Table: "five"})
	open("old", "five", events.Draw{Table: "five"})
	old := open("old", "banner", events.Draw{Table: "banner", Entry: 1, Times: 500}, events.Draw{Table: "banner", Entry: 2, Also: true, Times: 7})
	last := open("new", "banner", events.Draw{Table: "banner", Entry: events.NoEntry})

	d, shuffled := newDirect(t, views.Sales(0)), slices.Clone(s.events)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for batch := range slices.Chunk(shuffled, 2) {
		d.apply(batch)
	}
	for _, resolution := range []query.Resolution{query.Hour, query.Day} {
		got, err := d.Draws(t.Context(), "banner", query.Range{Resolution: resolution, From: from, To: s.now.Add(time.Second)})
		require.NoError(t, err)
		same(t, []query.Tally{
			{Catalog: "new", Last: last.Time, Draws: 1},
			{Catalog: "old", Last: old.Time, Draws: 502, Prizes: []query.PrizeTally{
				{Table: "banner", Wins: 1, ByPity: 1}, {Table: "banner", Entry: 1, Wins: 501}, {Table: "banner", Entry: 2, Wins: 7}, {Table: "five", Wins: 1},
			}},
		}, got)
	}
}
