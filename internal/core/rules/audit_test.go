package rules_test

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// books has what each account holds, leaving out sources, sinks and zeros.
type books map[holding]int64

type holding struct{ Account, Asset, InstanceID string }

func (b books) add(h holding, amount int64) {
	if b[h] += amount; b[h] == 0 || strings.HasPrefix(h.Account, "source:") || strings.HasPrefix(h.Account, "sink:") {
		delete(b, h)
	}
}

func (b books) post(t testing.TB, subject string, postings []events.Posting) {
	t.Helper()
	for _, p := range postings {
		if p.From == events.SourceDebt {
			b.add(holding{"debt:" + subject, p.Asset, ""}, p.Amount)
		}
		if p.To == events.SinkDebt {
			b.add(holding{"debt:" + subject, p.Asset, ""}, -p.Amount)
		}
		from := holding{p.From, p.Asset, p.InstanceID}
		b.add(from, -p.Amount)
		b.add(holding{p.To, p.Asset, p.InstanceID}, p.Amount)
		if p.Amount < 1 || p.Amount > commands.MaxAmount || b[from] < 0 {
			t.Fatalf("%+v is out of range, or overdraws its account", p)
		}
	}
}

// same is require.Equal with a diff that stays readable and quick on large values.
func same[T any](t testing.TB, want, got T, what string) {
	t.Helper()
	if !reflect.DeepEqual(want, got) {
		t.Fatalf("%s (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}

// audit counts what the documents hold, and checks it against the sum of all postings.
func (g *game) audit() {
	g.t.Helper()
	held := books{}
	instance := func(account, id, location string) {
		found, _ := g.stored.Documents[state.Key{Kind: state.KindInstance, ID: id}].(*state.Instance)
		if found == nil || found.Owner != account || found.Location != location {
			g.t.Fatalf("%s has instance %s (%s), whose document is %+v", account, id, location, found)
		}
		held.add(holding{account, "item:" + found.TemplateID, id}, 1)
	}
	count := func(account string, goods commands.Goods) {
		for id, amount := range goods.Currencies {
			held.add(holding{account, "currency:" + id, ""}, amount)
		}
		for _, item := range goods.Items {
			held.add(holding{account, "item:" + item.TemplateID, ""}, item.Quantity)
		}
		for _, id := range goods.Instances {
			instance(account, id, state.InEscrow)
		}
	}
	for id, owned := range g.stored.Players {
		same(g.t, g.player(id).Owned(), owned, "the stored player differs from the cached one")
		account := "player:" + id
		count(account, commands.Goods{Currencies: owned.Profile.Currencies})
		for asset, debt := range owned.Profile.Debts {
			held.add(holding{"debt:" + id, asset, ""}, debt)
			require.Zero(g.t, g.books[holding{account, asset, ""}], "%s holds %s, and owes it", id, asset)
		}
		for _, worn := range owned.Profile.Equipment {
			instance(account, worn, state.Equipped)
		}
		for _, chunk := range owned.Chunks {
			for _, slot := range chunk.Slots {
				if slot.InstanceID != "" {
					instance(account, slot.InstanceID, state.InBag)
				} else {
					count(account, items(slot.TemplateID, slot.Quantity))
				}
			}
		}
	}
	for key, document := range g.stored.Documents {
		account := string(key.Kind) + ":" + key.ID
		if escrow := state.EscrowOf(document); escrow != nil && (escrow.Status == state.Open || key.Kind == state.KindMail) {
			count(account, escrow.Goods)
		}
		switch d := document.(type) {
		case *state.Order:
			if d.Status == state.Open {
				held.add(holding{account, "currency:" + d.Currency, ""}, d.Bid)
			}
		case *state.Vault:
			count("guild:"+d.ID, d.Goods)
		case *state.Instance:
			if posted := g.books[holding{d.Owner, "item:" + d.TemplateID, d.InstanceID}]; (posted == 1) == (d.Location == state.Destroyed) {
				g.t.Fatalf("the postings give %d of %+v to its owner", posted, d)
			}
		}
	}
	same(g.t, g.books, held, "postings and documents disagree")
}

// checkReplay rebuilds the state from the encoded events, a partition at a time and the last first.
func (g *game) checkReplay() {
	g.t.Helper()
	var logs [partitions][]*state.Event
	for _, encoded := range g.encoded {
		e, err := state.Decode(encoded)
		require.NoError(g.t, err)
		logs[e.Data.Partition] = append(logs[e.Data.Partition], e)
	}
	w, rebuilt := state.NewWorld(), newStored()
	for partition := partitions - 1; partition >= 0; partition-- {
		for _, e := range logs[partition] {
			if w.Player(e.Subject) == nil {
				w.AddPlayer(state.NewPlayer(e.Subject, partition))
			}
			w.Apply(e)
		}
	}
	rebuilt.save(g.t, w.Changes())
	same(g.t, g.stored, rebuilt, "replay gives another state")
}

// checkBatches decides the same inputs again in batches of up to largest, with a cache that forgets.
func (g *game) checkBatches(rng *rand.Rand, largest int) {
	g.t.Helper()
	again := newGame(g.t)
	for inputs := g.inputs; len(inputs) > 0; {
		n := min(len(inputs), largest-rng.IntN(largest))
		again.commit(inputs[:n])
		inputs = inputs[n:]
		if rng.IntN(2) == 0 {
			clear(again.cache)
		}
	}
	for i := range g.encoded {
		same(g.t, string(g.encoded[i]), string(again.encoded[i]), "batching changed an event")
	}
	same(g.t, g.stored, again.stored, "batching changed the state")
}
