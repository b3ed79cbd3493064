package rules_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func (g *game) outlook(playerID string) rules.Outlook {
	var held []events.Instance
	for _, document := range g.stored.Documents {
		if instance, ok := document.(*state.Instance); ok && instance.Owner == "player:"+playerID {
			held = append(held, instance.Instance)
		}
	}
	return rules.NewOutlook(g.player(playerID).Owned(), held, g.catalog, g.now)
}

// foresee follows the scenario lines that show an outlook.
func (s *story) foresee(part, rest string) (lines []string) {
	playerID, wanted, _ := strings.Cut(rest, " ")
	show := func(name string, value any) {
		encoded, err := json.Marshal(value)
		require.NoError(s.t, err)
		if strings.Contains(name, wanted) {
			lines = append(lines, string(encoded))
		}
	}
	switch outlook := s.outlook(playerID); part {
	case "lobby":
		balances, refills := outlook.Wallet()
		lines = describeOwned(balances, nil, nil)
		debts := outlook.Debts()
		for _, asset := range slices.Sorted(maps.Keys(debts)) {
			lines = append(lines, fmt.Sprintf("debt: %d %s", debts[asset], asset))
		}
		for _, id := range slices.Sorted(maps.Keys(refills)) {
			show(id, map[string]rules.Refill{id: refills[id]})
		}
	case "offers":
		offers, err := outlook.Offers()
		require.NoError(s.t, err)
		for _, offer := range offers {
			show(offer.OfferID, offer)
		}
	case "counters":
		for _, counter := range outlook.Counters() {
			show(counter.Name, counter)
		}
	}
	return lines
}

func TestRegenAgreesWithATimerThatTicksEverySecond(t *testing.T) {
	g, rng := newGame(t), rand.New(rand.NewPCG(1, 2))
	g.useCatalog("currencies: {energy: {cap: 30, overflow: discard, regen: {amount: 3, everySeconds: 7, upTo: 20}}}")
	balance, progress := int64(20), 0
	for range 600 {
		for range rng.IntN(1 << rng.IntN(7)) {
			if g.now = g.now.Add(time.Second); balance < 20 {
				if progress++; progress == 7 {
					balance, progress = min(balance+3, 20), 0
				}
			}
		}
		balances, refills := g.outlook("p1").Wallet()
		require.Equal(t, balance, balances["energy"])
		want := rules.Refill{UpTo: 20}
		if balance < 20 {
			want.NextAt = g.now.Add(time.Duration(7-progress) * time.Second)
		}
		require.Equal(t, want, refills["energy"])

		amount := 1 + rng.Int64N(15)
		energy := map[string]int64{"energy": amount}
		if rng.IntN(4) == 0 {
			result := g.must("p1", commands.Grant{Currencies: energy}).Result()
			require.Equal(t, max(0, balance+amount-30), result.Discarded["energy"])
			balance = min(balance+amount, 30)
		} else {
			spent := g.send("p1", commands.Consume{Currencies: energy}).Data.Error == nil
			if require.Equal(t, amount <= balance, spent); spent {
				balance -= amount
			}
		}
		if balance >= 20 {
			progress = 0
		}
	}
	g.audit()
	g.checkReplay()
}

func TestOffersSayWhatAPurchaseGets(t *testing.T) {
	g, rng := newGame(t), rand.New(rand.NewPCG(3, 4))
	g.useCatalog(`
reset: {at: "02:30", zone: America/New_York}
equipmentSlots: [hand]
currencies: {gold: {}, key: {}}
items: {sword: {equipment: {slot: hand}}}
offers:
  daily: {price: {}, gives: {currencies: {key: 1}}, limit: {count: 3, per: day}, limitPerPlayer: 40}
  weekly: {price: {currencies: {key: 2}}, gives: {items: [{templateId: sword, quantity: 1}]}, limit: {count: 4, per: week}, requires: {currencies: {key: 6}}}
  monthly: {price: {}, gives: {currencies: {gold: 1}}, limit: {count: 9, per: month}, requires: {items: [{templateId: sword, quantity: 5}]}}
`)
	got := map[events.Code]int{}
	for range 500 {
		g.now = g.now.Add(time.Duration(rng.IntN(10*60)) * time.Minute)
		offers, err := g.outlook("p1").Offers()
		require.NoError(t, err)
		offer, count := offers[rng.IntN(len(offers))], 1+rng.Int64N(3)
		rejection := g.send("p1", commands.ShopBuy{OfferID: offer.OfferID, Count: count}).Data.Error
		switch {
		case !offer.RequirementsMet:
			require.Equal(t, offer.Unmet, rejection)
		case count > *offer.Left:
			require.ErrorIs(t, rejection, events.LimitReached)
			if resetsAt := rejection.Details.ResetsAt; resetsAt != nil || *offer.Left == 0 && offer.OfferID != "daily" {
				require.Equal(t, &offer.ResetsAt, resetsAt)
			}
		default:
			require.Nil(t, rejection)
			rejection = &events.Error{}
		}
		got[rejection.Code]++
	}
	require.Len(t, got, 3, "purchases, limits and requirements all occur")
}
