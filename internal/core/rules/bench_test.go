package rules_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// filledPlayer has a bag whose slots are all filled but the last.
func filledPlayer(size int, fill func(n int) events.Slot) state.Owned {
	owned := state.Owned{Profile: state.Profile{
		PlayerID: "p1", Version: 1, Level: 1, BagSlots: size, Currencies: map[string]int64{"gold": 1e12},
	}}
	for n := range size - 1 {
		if n%state.ChunkSlots == 0 {
			owned.Chunks = append(owned.Chunks, state.Chunk{PlayerID: "p1", Index: n / state.ChunkSlots, Version: 1})
		}
		chunk := &owned.Chunks[len(owned.Chunks)-1]
		chunk.Slots = append(chunk.Slots, fill(n))
	}
	return owned
}

func potions(n int) events.Slot { return events.Slot{Slot: n, TemplateID: "1001", Quantity: 99} }

func assorted(n int) events.Slot {
	if n%2 == 0 {
		return events.Slot{Slot: n, TemplateID: "3001", Quantity: 1, InstanceID: fmt.Sprint("i", n)}
	}
	return events.Slot{Slot: n, TemplateID: fmt.Sprint("t", n%5000), Quantity: 7}
}

// stepper returns a function that decides, encodes and applies the payloads in turn.
func stepper(b *testing.B, player *state.Player, payloads ...commands.Payload) func(*state.World) *state.Event {
	b.Helper()
	g := newGame(b)
	setting := rules.Setting{Format: format.Latest, Namespace: "satchel", Catalog: g.catalog, Now: g.now, SentAt: g.now, Log: "log"}
	var requests []*intake.Request
	for _, payload := range payloads {
		record, err := commands.Command{RequestID: "7d1c0f6e-3b0a-4c55-9d0e-5a4f1e2b3c4d", PlayerID: "p1", Payload: payload}.MarshalJSON()
		require.NoError(b, err)
		request, err := rules.Parse(record)
		require.NoError(b, err)
		requests = append(requests, request)
	}
	return func(w *state.World) *state.Event {
		w.AddPlayer(player)
		setting.Origin.Position++
		decision, err := rules.Decide(w, requests[int(setting.Origin.Position-1)%len(requests)], setting)
		if err != nil {
			b.Fatal(err)
		}
		w.Apply(decision.Event)
		return decision.Event
	}
}

func BenchmarkPurchase(b *testing.B) {
	owned := filledPlayer(10, potions)
	owned.Profile.BagSlots = 100_000
	step := stepper(b, state.LoadPlayer(owned), commands.ShopBuy{OfferID: "potion", Count: 1})
	w := state.NewWorld()
	b.ReportAllocs()
	for b.Loop() {
		if e := step(w); e.Data.Error != nil {
			b.Fatal(e.Data.Error)
		}
	}
}

// BenchmarkBagSize reports large/small: the cost of a command on a cached bag of 100,000 slots over
// its cost on one of 100. The two take turns, so that a busy machine slows both alike.
func BenchmarkBagSize(b *testing.B) {
	buyAndDrink := []commands.Payload{commands.ShopBuy{OfferID: "potion", Count: 1}, commands.Consume(items("1001", 1))}
	for _, bag := range []struct {
		name     string
		fill     func(int) events.Slot
		payloads []commands.Payload
		want     events.Status
	}{
		{"one template", potions, buyAndDrink, events.Applied},
		{"assorted", assorted, buyAndDrink, events.Applied},
		{"rejected", potions, []commands.Payload{commands.Consume(items("1001", 1e9))}, events.Rejected},
	} {
		b.Run(bag.name, func(b *testing.B) {
			small := stepper(b, state.LoadPlayer(filledPlayer(100, bag.fill)), bag.payloads...)
			large := stepper(b, state.LoadPlayer(filledPlayer(100_000, bag.fill)), bag.payloads...)
			var spent [2]time.Duration
			for b.Loop() {
				for i, step := range []func(*state.World) *state.Event{small, large} {
					start, w := time.Now(), state.NewWorld()
					status := step(w).Data.Status
					w.Changes()
					spent[i] += time.Since(start)
					if status != bag.want {
						b.Fatalf("the command was %s", status)
					}
				}
			}
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "large/small")
		})
	}
}

func BenchmarkIndexLargeBag(b *testing.B) {
	owned := filledPlayer(100_000, assorted)
	for b.Loop() {
		state.LoadPlayer(owned)
	}
}
