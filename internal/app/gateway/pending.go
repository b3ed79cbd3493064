package gateway

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/fold"
	"github.com/satchel/satchel/internal/views/query"
)

// What is pending is read from the state, player by player, so the search is bounded.
const (
	pendingEdges = 2000
	pendingPages = 10
)

// stop is a player whose open escrows are at a hop of a walk.
type stop struct {
	player string
	party  store.Party
	hop    int
}

// waiting is an open mail or trade.
type waiting struct {
	*state.Escrow
	via string
	hop int
}

// pendingTransfers sums the open mail and trades of the players that a walk goes on from.
func (g *gateway) pendingTransfers(ctx context.Context, q query.TransferQuery) (pending []query.Transfer, truncated bool, err error) {
	stops, truncated, err := g.stopsOf(ctx, q)
	if err != nil {
		return nil, false, err
	}
	found, err := inParallel(ctx, stops, g.waitingAt)
	if err != nil {
		return nil, false, err
	}
	nearest := map[string]waiting{}
	var keys []state.Key
	for _, at := range found {
		truncated = truncated || at.Next != ""
		for _, w := range at.Items {
			other, seen := nearest[w.ID]
			if !seen || w.hop < other.hop {
				nearest[w.ID] = w
			}
			if !seen {
				keys = append(keys, instanceKeys(w.Goods.Instances)...)
			}
		}
	}
	instances, err := g.instances(ctx, keys)
	sums := map[string]query.Transfer{}
	for _, w := range nearest {
		var held []*state.Instance
		for _, id := range w.Goods.Instances {
			if instance := instances[id]; instance != nil {
				held = append(held, instance)
			}
		}
		for asset, amount := range fold.AssetsOf(w.Goods, held) {
			sent := w.CreatedAt.UTC()
			transfer := query.Transfer{
				From: "player:" + w.From, To: "player:" + w.To, Asset: asset, Via: w.via,
				Amount: query.Total(wholeCell(amount)), Count: 1, First: sent, Last: sent, Hop: w.hop, Pending: true,
			}
			if sum, ok := sums[transfer.Key()]; ok {
				fold.AddTransfer(&transfer, sum)
			}
			sums[transfer.Key()] = transfer
		}
	}
	return slices.Collect(maps.Values(sums)), truncated, err
}

func (g *gateway) stopsOf(ctx context.Context, q query.TransferQuery) (stops []stop, truncated bool, err error) {
	for direction, party := range map[query.Direction]store.Party{query.Out: store.Sender, query.In: store.Recipient} {
		if q.Direction != query.Both && q.Direction != direction {
			continue
		}
		var reached query.TransferGraph
		if q.Hops > 1 {
			reached, err = g.views.Transfers(ctx, query.TransferQuery{
				Account: q.Account, Direction: direction, Hops: q.Hops - 1, Asset: q.Asset, Since: q.Since, Whole: true, Limit: pendingEdges,
			})
			if err != nil {
				return nil, false, err
			}
		}
		seen := map[string]bool{}
		for _, t := range append([]query.Transfer{{From: q.Account, To: q.Account}}, reached.Transfers...) {
			far := t.To
			if direction == query.In {
				far = t.From
			}
			if player, ok := strings.CutPrefix(far, "player:"); ok && intake.CheckID(player) == nil && !seen[player] {
				seen[player], stops = true, append(stops, stop{player, party, t.Hop + 1})
			}
		}
		truncated = truncated || reached.Truncated
	}
	return stops, truncated, nil
}

// waitingAt has a Next if it left any out.
func (g *gateway) waitingAt(ctx context.Context, at stop) (all store.Page[waiting], err error) {
	if err := addWaiting(ctx, &all, at, g.escrows.OpenMail); err != nil {
		return all, err
	}
	err = addWaiting(ctx, &all, at, g.escrows.OpenTrades)
	return all, err
}

func addWaiting[D state.Document](ctx context.Context, all *store.Page[waiting], at stop,
	list func(context.Context, store.Party, string, time.Time, store.Paging) (store.Page[D], error),
) error {
	paging := store.Paging{Limit: 200}
	for range pendingPages {
		open, err := list(ctx, at.party, at.player, time.Now(), paging)
		for _, document := range open.Items {
			// Mail from no player is the studio's, or delivers a transfer that has been counted.
			if escrow := state.EscrowOf(document); escrow.From != "" {
				all.Items = append(all.Items, waiting{escrow, string(document.Key().Kind), at.hop})
			}
		}
		if paging.Cursor = open.Next; err != nil || open.Next == "" {
			return err
		}
	}
	all.Next = paging.Cursor
	return nil
}

func instanceKeys(ids []string) (keys []state.Key) {
	for _, id := range ids {
		keys = append(keys, state.Key{Kind: state.KindInstance, ID: id})
	}
	return keys
}

// instances returns those that exist, by id.
func (g *gateway) instances(ctx context.Context, keys []state.Key) (map[string]*state.Instance, error) {
	byID := map[string]*state.Instance{}
	for part := range slices.Chunk(keys, 1000) {
		documents, err := g.documents.Documents(ctx, part)
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			byID[document.Key().ID], _ = document.(*state.Instance)
		}
	}
	return byID, nil
}
