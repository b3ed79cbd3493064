package catalog

import (
	"maps"
	"math/big"
	"slices"

	"github.com/satchel/satchel/pkg/commands"
)

// good is anything that an action takes or gives. The opening of a loot table counts as one, so that
// each table is an action of its own, however many others open it.
type good struct {
	kind goodKind
	id   string
}

type goodKind int

const (
	currencyGood goodKind = iota
	itemGood
	openingGood
)

// action is something that a player can do any number of times.
type action struct {
	at value
	// net is what doing it once changes, on average.
	net map[good]*big.Rat
	// chosen marks offers and recipes, which is where a loop is usually mended.
	chosen bool
	Window
}

func (a *action) add(g good, amount *big.Rat) *action {
	if held := a.net[g]; held != nil {
		amount = new(big.Rat).Add(held, amount)
	}
	a.net[g] = amount
	return a
}

func (a *action) addGoods(goods commands.Goods, times *big.Rat) *action {
	scaled := func(amount int64) *big.Rat {
		r := new(big.Rat).SetInt64(amount)
		return r.Mul(r, times)
	}
	for id, amount := range goods.Currencies {
		a.add(good{currencyGood, id}, scaled(amount))
	}
	for _, item := range goods.Items {
		a.add(good{itemGood, item.TemplateID}, scaled(item.Quantity))
	}
	return a
}

func (a *action) opens(lootID string, times *big.Rat) *action {
	if lootID == "" {
		return a
	}
	return a.add(good{openingGood, lootID}, times)
}

// actions leaves out what has a limit or a cooldown, since that cannot pay without end. It takes
// every requirement as met. It is not complete if some table's rates are too much work.
func (l *loader) actions(c *Catalog) (actions []*action, complete bool) {
	plus, minus := one.Exact, big.NewRat(-1, 1)
	begin := func(kind, id string) *action {
		actions = append(actions, &action{at: l.places[place{kind, id}], net: map[good]*big.Rat{}})
		return actions[len(actions)-1]
	}
	for _, id := range slices.Sorted(maps.Keys(c.Offers)) {
		if offer := c.Offers[id]; !offer.limited() {
			a := begin("offers", id).addGoods(offer.Price, minus).addGoods(offer.Gives, plus).opens(offer.Loot, plus)
			a.chosen, a.Window = true, offer.Window
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.Recipes)) {
		if recipe := c.Recipes[id]; recipe.Limit == nil {
			begin("recipes", id).addGoods(recipe.Takes, minus).addGoods(recipe.Gives, plus).chosen = true
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.Pools)) {
		for _, source := range c.Pools[id].SpendFrom {
			begin("spendFrom", id).add(good{currencyGood, source}, minus).add(good{currencyGood, id}, plus)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.Items)) {
		item, itself := c.Items[id], good{itemGood, id}
		if item.Sell != nil {
			begin("sell", id).add(itself, minus).addGoods(*item.Sell, plus)
		}
		if item.Use != nil && item.Use.CooldownSeconds == 0 {
			begin("use", id).add(itself, minus).addGoods(item.Use.Gives, plus).opens(item.Use.Loot, plus)
		}
		if item.MaxOwned > 0 {
			begin("duplicate", id).add(itself, minus).addGoods(item.Duplicate, plus)
		}
	}
	work, complete := effort{states: statesBudget}, true
	for _, id := range slices.Sorted(maps.Keys(c.Loot)) {
		table := c.Loot[id]
		rates, ok := table.rates(&work)
		if !ok {
			complete = false
			continue
		}
		a := begin("loot", id).opens(id, minus)
		a.Window = table.Window
		for i, prize := range table.Prizes() {
			times := atLeast(rates[i].WithPity, table.Rolls)
			if a.opens(prize.Loot, times); prize.Least != nil {
				times = new(big.Rat).Mul(times, big.NewRat(1, 2)) // A range averages its two ends.
				a.addGoods(*prize.Least, times)
			}
			a.addGoods(prize.Gives, times)
		}
	}
	return actions, complete
}

// atLeast multiplies a rate by a count. It errs low, so that rounding cannot make a profit.
func atLeast(rate Number, count int) *big.Rat {
	if rate.Exact != nil {
		return new(big.Rat).Mul(rate.Exact, big.NewRat(int64(count), 1))
	}
	return new(big.Rat).SetFloat64(rate.Float * float64(count) * (1 - 1e-10))
}

// prizes says which goods are a profit to gain. An item that the catalog plainly hands out for
// nothing is not, though what it can be turned into is.
func (c *Catalog) prizes() map[good]bool {
	prizes := map[good]bool{}
	for id := range c.Currencies {
		prizes[good{currencyGood, id}] = true
	}
	for id, item := range c.Items {
		prizes[good{itemGood, id}] = item.MaxOwned == 0
	}
	exempt := func(cost, gives commands.Goods) {
		for _, item := range gives.Items {
			if isEmpty(cost) {
				delete(prizes, good{itemGood, item.TemplateID})
			}
		}
	}
	for _, offer := range c.Offers {
		if !offer.limited() {
			exempt(offer.Price, offer.Gives)
		}
	}
	for _, recipe := range c.Recipes {
		if recipe.Limit == nil {
			exempt(recipe.Takes, recipe.Gives)
		}
	}
	return prizes
}

// sustainable leaves out each action that takes a good which none of the others gives.
func sustainable(actions []*action) []*action {
	givers, takers := map[good]int{}, map[good][]*action{}
	for _, a := range actions {
		for g, amount := range a.net {
			if amount.Sign() > 0 {
				givers[g]++
			} else if amount.Sign() < 0 {
				takers[g] = append(takers[g], a)
			}
		}
	}
	var starved []*action
	for g := range takers {
		if givers[g] == 0 {
			starved = append(starved, takers[g]...)
		}
	}
	dropped := map[*action]bool{}
	for i := 0; i < len(starved); i++ {
		if dropped[starved[i]] {
			continue
		}
		dropped[starved[i]] = true
		for g, amount := range starved[i].net {
			if amount.Sign() > 0 {
				if givers[g]--; givers[g] == 0 {
					starved = append(starved, takers[g]...)
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(actions), func(a *action) bool { return dropped[a] })
}
