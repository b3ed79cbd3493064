package views_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

func same[T any](t testing.TB, want, got T, what ...any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%v differs (-want +got):\n%s", what, diff)
	}
}

// requireRecount checks all that the views can be asked against a recount of the events.
func requireRecount(t *testing.T, reader *query.Reader, all []*events.Event) {
	r := newRecount(all)
	t.Run("audit", func(t *testing.T) { compareAudit(t, reader, r) })
	t.Run("provenance", func(t *testing.T) { compareProvenance(t, reader, r) })
	t.Run("transfers", func(t *testing.T) { compareTransfers(t, reader, r) })
	t.Run("economy", func(t *testing.T) { compareEconomy(t, reader, r) })
}

func readHistory(t testing.TB, reader *query.Reader, q query.AuditQuery) (entries []query.Entry) {
	for {
		page, err := reader.Audit(t.Context(), q)
		require.NoError(t, err)
		entries = append(entries, page.Entries...)
		if q.Cursor = page.Next; q.Cursor == "" {
			return entries
		}
		require.Len(t, page.Entries, q.Limit)
	}
}

type line struct {
	PlayerID, RequestID string
	Postings            []events.Posting
	Error               *events.Error
}

func compareAudit(t *testing.T, reader *query.Reader, r recount) {
	histories := r.histories()
	for i, player := range slices.Sorted(maps.Keys(histories)) {
		history := histories[player]
		queries := []query.AuditQuery{{Limit: 200}}
		if i < 2 {
			queries = append(queries, []query.AuditQuery{
				{Limit: 7},
				{Limit: 7, Asset: "currency:gold"},
				{Limit: 7, Asset: "item:3001"},
				{Limit: 7, Type: "grant", Asset: "currency:gold"},
				{Limit: 7, Type: events.TypeCommandRejected},
				{Limit: 7, Actor: "gm:17"},
				{Limit: 7, Reason: history[len(history)-1].Data.Reason},
				{Limit: 7, From: history[len(history)*2/3].Time, To: history[len(history)/3].Time},
			}...)
		}
		for _, q := range queries {
			q.Player = player
			var want, got []line
			for _, e := range history {
				if matches(q, e) {
					want = append(want, line{e.Subject, e.Data.RequestID, append([]events.Posting(nil), e.Data.Postings...), e.Data.Error})
				}
			}
			for _, e := range readHistory(t, reader, q) {
				got = append(got, line{e.PlayerID, e.RequestID, e.Postings, e.Error})
			}
			require.Equal(t, want, got, "%+v", q)
		}
		recent, err := reader.Recent(t.Context(), player)
		require.NoError(t, err)
		require.Len(t, recent, min(len(history), query.RecentEntries))
		require.Equal(t, history[0].Data.RequestID, recent[0].RequestID)
	}
}

func compareProvenance(t *testing.T, reader *query.Reader, r recount) {
	lives := r.lives()
	require.NotEmpty(t, lives)
	for id, want := range lives {
		var got []change
		for q := (query.ProvenanceQuery{InstanceID: id, Limit: 5}); ; {
			page, err := reader.Provenance(t.Context(), q)
			require.NoError(t, err)
			same(t, want[len(want)-1].Instance, page.Current, id)
			for _, step := range page.Steps {
				got = append(got, change{step.RequestID, step.InstanceVersion, step.Instance, step.From})
			}
			if q.Cursor = page.Next; q.Cursor == "" {
				break
			}
		}
		same(t, want, got, id)
		require.Equal(t, "source", kindOf(got[0].From))
	}
}

func compareTransfers(t *testing.T, reader *query.Reader, r recount) {
	all := r.transfers()
	accounts, means := map[string]bool{}, map[string]bool{}
	for _, transfer := range all {
		accounts[transfer.From], accounts[transfer.To], means[transfer.Via] = true, true, true
	}
	require.Equal(t, []string{"guild", "mail", "market", "trade"}, slices.Sorted(maps.Keys(means)))
	for i, account := range slices.Sorted(maps.Keys(accounts)) {
		queries := []query.TransferQuery{{Direction: query.Out, Hops: 1}}
		if i < 3 {
			queries = append(queries, []query.TransferQuery{
				{Direction: query.Out, Hops: 3},
				{Direction: query.In, Hops: 2, Asset: "currency:gold"},
				{Direction: query.In, Hops: 2, Since: r.events[len(r.events)/2].Time},
			}...)
		}
		for _, q := range queries {
			q.Account, q.Limit = account, query.MaxTransfers
			graph, err := reader.Transfers(t.Context(), q)
			require.NoError(t, err)
			got := map[string]query.Transfer{}
			for _, transfer := range graph.Transfers {
				got[transfer.Key()] = transfer
			}
			require.Equal(t, reachable(all, q), got, "%+v", q)
		}
	}
}

// reachable searches the transfers breadth first.
func reachable(all map[string]query.Transfer, q query.TransferQuery) map[string]query.Transfer {
	found, hops := map[string]query.Transfer{}, map[string]int{q.Account: 1}
	for hop := 1; hop <= q.Hops; hop++ {
		for _, transfer := range all {
			near, far := transfer.From, transfer.To
			if q.Direction == query.In {
				near, far = far, near
			}
			if hops[near] != hop || q.Asset != "" && transfer.Asset != q.Asset || transfer.Last.Before(q.Since) {
				continue
			}
			transfer.Hop = hop
			found[transfer.Key()] = transfer
			if hops[far] == 0 {
				hops[far] = hop + 1
			}
		}
	}
	return found
}

func compareEconomy(t *testing.T, reader *query.Reader, r recount) {
	ctx, balances := t.Context(), r.balances()
	var assets []query.Asset
	for q := (query.AssetQuery{Limit: 3}); ; {
		page, err := reader.Assets(ctx, q)
		require.NoError(t, err)
		assets = append(assets, page.Assets...)
		if q.Cursor = page.Next; q.Cursor == "" {
			break
		}
	}
	require.Len(t, assets, len(balances))
	require.NotEmpty(t, r.sales())

	for _, resolution := range query.Resolutions {
		length := resolution.Length()
		whole := query.Range{Resolution: resolution, From: r.events[0].Time, To: r.events[len(r.events)-1].Time.Add(1)}
		wantActivity, wantRejections := r.activity(length)
		activity, err := reader.Activity(ctx, whole)
		require.NoError(t, err)
		same(t, wantActivity, activity, resolution)
		rejections, err := reader.Rejections(ctx, whole)
		require.NoError(t, err)
		same(t, wantRejections, rejections, resolution)

		for _, asset := range assets {
			wantFlows, wantPoints := r.flows(asset.Asset, length)
			var flows []query.Flow
			for q := (query.FlowQuery{Asset: asset.Asset, Range: whole, Limit: 40}); ; {
				page, err := reader.Flows(ctx, q)
				require.NoError(t, err)
				flows = append(flows, page.Flows...)
				if q.Cursor = page.Next; q.Cursor == "" {
					break
				}
			}
			same(t, wantFlows, flows, asset.Asset, resolution)

			// Leaving out the last bucket shows that the supply of the past does not include it.
			last := wantPoints[len(wantPoints)-1]
			supply, err := reader.Supply(ctx, asset.Asset, whole)
			require.NoError(t, err)
			same(t, query.Supply{Asset: asset.Asset, Current: last.Supply, AtEnd: last.Supply, Points: wantPoints}, supply, resolution)
			supply, err = reader.Supply(ctx, asset.Asset, query.Range{Resolution: resolution, From: whole.From.Truncate(length), To: last.Start})
			require.NoError(t, err)
			same(t, wantPoints[:len(wantPoints)-1], supply.Points, asset.Asset, resolution)
			require.Equal(t, last.Supply.Plus(last.Burned), supply.AtEnd.Plus(last.Minted))
			require.Equal(t, last.Supply, asset.Supply)

			candles, err := reader.Prices(ctx, asset.Asset, "gold", whole)
			require.NoError(t, err)
			same(t, r.candles(asset.Asset, length), candles, asset.Asset, resolution)
			require.Equal(t, len(candles) > 0, slices.Equal(asset.SoldFor, []string{"currency:gold"}))
		}
	}
	for asset, accounts := range balances {
		holders, err := reader.TopHolders(ctx, asset, query.MaxHolders)
		require.NoError(t, err)
		same(t, holdersAmong(accounts), holders, asset)
	}
}
