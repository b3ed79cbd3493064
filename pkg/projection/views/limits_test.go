package views_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection/views"
)

func TestTotalsPastInt64StayExact(t *testing.T) {
	t.Parallel()
	const asset, want = "item:a.b", query.Total("27021597764222973000")
	s := newScript(time.Millisecond)
	for range 3000 {
		s.grant("$rich", asset, commands.MaxAmount)
	}
	d := newDirect(t, views.Economy(0))
	d.apply(s.events[:1500])
	d.apply(s.events[1500:])

	within := query.Range{To: s.now}
	supply, err := d.Supply(t.Context(), asset, within)
	require.NoError(t, err)
	require.Equal(t, want, supply.Current)
	require.Equal(t, want, supply.Points[0].Minted)
	flows, err := d.Flows(t.Context(), query.FlowQuery{Asset: asset, Range: within})
	require.NoError(t, err)
	require.Equal(t, want, flows.Flows[0].Amount)
	holders, err := d.TopHolders(t.Context(), asset, 1)
	require.NoError(t, err)
	require.Equal(t, []query.Holder{{PlayerID: "$rich", Amount: want}}, holders)
}

func TestHoldersAndActivePlayersStayExactAsTablesGrow(t *testing.T) {
	t.Parallel()
	const gold = "currency:gold"
	d, s, rng := newDirect(t, views.Economy(0)), newScript(20*time.Millisecond), rand.New(rand.NewPCG(3, 4))
	// Both small steps and leaps that split a page and then its new half.
	for _, count := range []int{90, 30, 700, 5, 2000, 900} {
		applied := len(s.events)
		richest := holdersAmong(newRecount(s.events).balances()[gold])
		for _, holder := range richest[:min(len(richest), 15)] {
			s.consume(holder.PlayerID, gold, holder.Amount.Int().Int64())
		}
		for range count {
			// Few amounts, so that many tie.
			s.grant(fmt.Sprint("p", rng.IntN(2500)), gold, 4*rng.Int64N(4)+1)
		}
		d.apply(s.events[applied:])

		r := newRecount(s.events)
		holders, err := d.TopHolders(t.Context(), gold, 5)
		require.NoError(t, err)
		require.Equal(t, holdersAmong(r.balances()[gold])[:5], holders)
		activity, err := d.Activity(t.Context(), query.Range{Resolution: query.Minute, To: s.now.Add(1)})
		require.NoError(t, err)
		want, _ := r.activity(time.Minute)
		same(t, want, activity, "activity")
	}
	require.Less(t, d.largestDocument(), 4<<10)
	d.checkPlans(t, func() {
		_, err := d.TopHolders(t.Context(), gold, 1)
		require.NoError(t, err)
	})
}

// checkPlans has MongoDB explain run's queries. Package pgviews tests PostgreSQL's plans.
func (d direct) checkPlans(t *testing.T, run func()) {
	if d.env.Postgres != nil {
		run()
		return
	}
	testenv.CheckQueryPlans(t, d.env.ViewsDB(), run)
}

func (d direct) largestDocument() (size int) {
	if d.env.Postgres != nil {
		return d.largestRow()
	}
	names, err := d.env.ViewsDB().ListCollectionNames(d.t.Context(), bson.M{})
	require.NoError(d.t, err)
	for _, name := range names {
		cursor, err := d.env.ViewsDB().Collection(name).Find(d.t.Context(), bson.M{})
		require.NoError(d.t, err)
		for cursor.Next(d.t.Context()) {
			size = max(size, len(cursor.Current))
		}
		require.NoError(d.t, cursor.Err())
	}
	return size
}

func TestTheLargestEventsMakeBoundedDocuments(t *testing.T) {
	t.Parallel()
	d, s := newDirect(t, views.Audit(0)), newScript(time.Millisecond)
	for range 3 {
		e := s.addLargest("whale")
		e.Data.Affects = []string{"friend"}
		e.Data.Notices = []events.Notice{{PlayerID: "friend", Kind: events.NoticeMail, About: e.Data.Postings[3999].To}}
	}
	d.apply(s.events)
	require.Less(t, d.largestDocument(), 256<<10)

	postings := s.events[2].Data.Postings
	own, err := d.Recent(t.Context(), "whale")
	require.NoError(t, err)
	require.True(t, slices.Equal(postings, own[0].Postings))
	others, err := d.Recent(t.Context(), "friend")
	require.NoError(t, err)
	require.Equal(t, postings[3999:], others[0].Postings)
	require.Equal(t, 3999, others[0].OmittedPostings)
}

func TestABusyPlayersHistoryPagesThroughOneInstant(t *testing.T) {
	t.Parallel()
	d, s := newDirect(t, views.Audit(0)), newScript(0)
	var want []string
	for range 170 {
		want = append(want, s.grant("p1", "currency:gold", 1).Data.RequestID)
	}
	d.apply(s.events)
	var got []string
	for _, entry := range slices.Backward(readHistory(t, d.Reader, query.AuditQuery{Player: "p1", Limit: 17})) {
		got = append(got, entry.RequestID)
	}
	require.Equal(t, want, got)
}

func TestBadQueriesNameTheirFault(t *testing.T) {
	t.Parallel()
	const gold = "currency:gold"
	d, ctx, now := newDirect(t, views.Provenance()), t.Context(), time.Now()
	errOf := func(_ any, err error) error { return err }
	for fault, err := range map[string]error{
		"player is required":    errOf(d.Audit(ctx, query.AuditQuery{})),
		"no control character":  errOf(d.Audit(ctx, query.AuditQuery{Player: "p\x1f1"})),
		"as in currency:gold":   errOf(d.Audit(ctx, query.AuditQuery{Player: "p1", Asset: "gold"})),
		"cursor is not":         errOf(d.Audit(ctx, query.AuditQuery{Player: "p1", Cursor: "abcd"})),
		"cursor is not one":     errOf(d.Assets(ctx, query.AssetQuery{Cursor: "AA"})),
		"ends before it starts": errOf(d.Audit(ctx, query.AuditQuery{Player: "p1", From: now, To: now.Add(-1)})),
		"that this query":       errOf(d.Provenance(ctx, query.ProvenanceQuery{InstanceID: "i", Cursor: "b3RoZXI"})),
		"hops must be":          errOf(d.Transfers(ctx, query.TransferQuery{Account: "player:p1", Hops: 6})),
		"account must be":       errOf(d.Transfers(ctx, query.TransferQuery{Account: "p1"})),
		"direction must be":     errOf(d.Transfers(ctx, query.TransferQuery{Account: "player:p1", Direction: "up"})),
		"resolution must be":    errOf(d.Activity(ctx, query.Range{Resolution: "week"})),
		"over 1500 buckets":     errOf(d.Supply(ctx, gold, query.Range{Resolution: query.Minute, From: now.AddDate(0, 0, -2)})),
		"limit must be":         errOf(d.TopHolders(ctx, gold, -1)),
	} {
		require.ErrorIs(t, err, query.ErrBadQuery, fault)
		require.ErrorContains(t, err, fault)
	}
	require.ErrorIs(t, errOf(d.Provenance(ctx, query.ProvenanceQuery{InstanceID: "i"})), query.ErrNotFound)
	require.ErrorIs(t, errOf(d.Recent(ctx, "p1")), query.ErrNotBuilt)
}

func TestTransfersAreCutAtTheLimitNearestFirst(t *testing.T) {
	t.Parallel()
	d, s := newDirect(t, views.Transfers()), newScript(time.Second)
	s.add("a", events.Posting{Asset: "item:1", Amount: 1, From: "player:a", To: "guild:g"})
	s.add("a", events.Posting{Asset: "item:1", Amount: 1, From: "guild:g", To: "player:a"})
	s.add("b", events.Posting{Asset: "item:1", Amount: 1, From: "guild:g", To: "player:b"})
	d.apply(s.events)
	for limit, want := range map[int][]string{
		2: {"1 guild:g player:a", "1 player:a guild:g"},
		3: {"1 guild:g player:a", "1 player:a guild:g", "2 guild:g player:b"},
	} {
		graph, err := d.Transfers(withPatience(t), query.TransferQuery{Account: "player:a", Limit: limit})
		require.NoError(t, err)
		var got []string
		for _, transfer := range graph.Transfers {
			got = append(got, fmt.Sprint(transfer.Hop, " ", transfer.From, " ", transfer.To))
		}
		require.Equal(t, want, got)
		require.Equal(t, limit < 3, graph.Truncated)
	}
}
