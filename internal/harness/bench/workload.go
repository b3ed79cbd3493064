package bench

import (
	"math/rand/v2"
	"strconv"

	"github.com/google/uuid"

	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const (
	startingGold = 1_000_000_000
	potionPrice  = 30
	stacks       = 30
	playerPrefix = "player-"
)

// workload makes commands that all apply. A command uses only what an earlier round made, so the
// commands of one round may apply in any order.
type workload struct {
	players int
	// mixed adds loot, gear and the market to the purchases.
	mixed  bool
	rng    *rand.Rand
	swords map[string]string
	worn   map[string]bool
	orders []listed
}

type listed struct{ seller, id string }

func newWorkload(players int, mixed bool) *workload {
	return &workload{players: players, mixed: mixed, rng: rand.New(rand.NewPCG(1, 2)), swords: map[string]string{}, worn: map[string]bool{}}
}

func playerID(i int) string { return playerPrefix + strconv.Itoa(i) }

func command(player string, payload commands.Payload) commands.Command {
	return commands.Command{RequestID: uuid.NewString(), PlayerID: player, Payload: payload}
}

// welcome gives each player gold and 30 stacks and, in the mix, a sword and perhaps an open order.
func (w *workload) welcome() []commands.Command {
	all := make([]commands.Command, w.players)
	for i := range all {
		goods := client.Currency("gold", startingGold)
		goods.Items = []commands.Item{{TemplateID: "potion", Quantity: 1}, {TemplateID: "ore", Quantity: 100_000}, {TemplateID: "hide", Quantity: 99 * (stacks - 2)}}
		if w.mixed {
			goods.Items = append(goods.Items, commands.Item{TemplateID: "sword", Quantity: 1})
		}
		all[i] = command(playerID(i), commands.Grant(goods))
		if w.mixed && i%5 == 0 {
			all[i].Payload = commands.Batch{Commands: []commands.Payload{all[i].Payload, listing}}
		}
	}
	return all
}

var (
	purchase = commands.ShopBuy{OfferID: "potion", Count: 1}
	listing  = commands.MarketList{Goods: client.Items("ore", 5), Currency: "gold", Price: 40}
)

func (w *workload) next(count int) []commands.Command {
	all := make([]commands.Command, count)
	for i := range all {
		player := playerID(w.rng.IntN(w.players))
		all[i] = command(player, w.payload(player))
	}
	return all
}

// payload is, in the mix, 55% purchases, 20% loot, 15% gear and 10% market.
func (w *workload) payload(player string) commands.Payload {
	if !w.mixed {
		return purchase
	}
	switch roll := w.rng.IntN(100); {
	case roll < 55:
		return purchase
	case roll < 75:
		return commands.LootRoll{LootID: "chest", Count: 1}
	case roll < 82:
		return commands.ItemWear{InstanceID: w.swords[player], Amount: 1}
	case roll < 90:
		if w.worn[player] = !w.worn[player]; w.worn[player] {
			return commands.ItemEquip{InstanceID: w.swords[player]}
		}
		return commands.ItemUnequip{Slot: "weapon"}
	case roll < 95 && len(w.orders) > 0 && w.orders[0].seller != player:
		order := w.orders[0]
		w.orders = w.orders[1:]
		return commands.MarketBuy{OrderID: order.id}
	}
	return listing
}

// observe learns from a round's results, and counts those that applied.
func (w *workload) observe(results []outcome) (applied int) {
	for _, result := range results {
		if result.Status == events.Applied && !result.Duplicate {
			applied++
		}
		if len(result.Created.Instances) > 0 && w.swords[result.PlayerID] == "" {
			w.swords[result.PlayerID] = result.Created.Instances[0]
		}
		for _, id := range result.Created.Orders {
			w.orders = append(w.orders, listed{result.PlayerID, id})
		}
	}
	return applied
}

// outcome is the part of a result that a workload needs.
type outcome struct {
	PlayerID  string         `json:"playerId"`
	Status    events.Status  `json:"status"`
	Duplicate bool           `json:"duplicate"`
	Created   events.Created `json:"created"`
}
