package catalog

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

// direction says whether goods go to the player or come from them.
type direction bool

const (
	given direction = true
	taken direction = false
)

func (v value) goods(way direction) (goods commands.Goods) {
	r := v.record("currencies", "items")
	currencies, items := r.optional("currencies").byID(), r.optional("items").list()
	v.atMost(intake.MaxGoodsEntries, slices.Concat(currencies, items))
	if len(currencies) > 0 {
		goods.Currencies = map[string]int64{}
	}
	for _, entry := range currencies {
		if entry.absent() {
			entry.problem("has no amount")
		}
		goods.Currencies[entry.refer(entry.key, "currencies", hasCurrency)] = entry.amount(0)
	}
	for _, entry := range items {
		goods.Items = append(goods.Items, entry.goodsItem(way))
	}
	return goods
}

func (v value) goodsItem(way direction) commands.Item {
	r := v.record("templateId", "quantity")
	template := r.required("templateId")
	id := template.refer(template.id(), "items", hasItem)
	if way == taken {
		v.later = append(v.later, func(c *Catalog) {
			if item := c.Items[id]; item != nil && item.Equipment != nil {
				template.problem("names the equipment %q, which a cost cannot take: only a command can name an instance", id)
			}
		})
	}
	return commands.Item{TemplateID: id, Quantity: r.required("quantity").amount(0)}
}

func (v value) optionalGoods(way direction) *commands.Goods {
	if v.absent() {
		return nil
	}
	return new(v.goods(way))
}

// filledGoods reads given goods that make no sense empty.
func (v value) filledGoods() commands.Goods {
	before := v.found
	goods := v.goods(given)
	if !v.absent() && v.found == before && isEmpty(goods) {
		v.problem("must hold some currencies or items")
	}
	return goods
}

func isEmpty(goods commands.Goods) bool { return len(goods.Currencies)+len(goods.Items) == 0 }

// balance holds amounts that may pass 64 bits.
type balance struct{ currencies, items map[string]*big.Int }

func (b balance) add(goods commands.Goods, times *big.Int) {
	add := func(amounts map[string]*big.Int, id string, amount int64) {
		sum := new(big.Int).Mul(big.NewInt(amount), times)
		if held := amounts[id]; held != nil {
			sum.Add(sum, held)
		}
		amounts[id] = sum
	}
	for id, amount := range goods.Currencies {
		add(b.currencies, id, amount)
	}
	for _, item := range goods.Items {
		add(b.items, item.TemplateID, item.Quantity)
	}
}

// resaleProfit describes what a player gains by buying the offer and selling its goods, if that
// pays the whole price back and leaves currency, or more of an item that was paid.
func (c *Catalog) resaleProfit(offer *Offer) string {
	net := balance{map[string]*big.Int{}, map[string]*big.Int{}}
	net.add(offer.Price, big.NewInt(-1))
	paidItems := maps.Clone(net.items)
	net.add(offer.Gives, big.NewInt(1))
	for id, spare := range maps.Clone(net.items) {
		if item := c.Items[id]; item != nil && item.Sell != nil && spare.Sign() > 0 {
			net.items[id] = new(big.Int).Sub(net.items[id], spare)
			net.add(*item.Sell, spare)
		}
	}
	var gains []string
	for id, amount := range net.currencies {
		if amount.Sign() < 0 {
			return ""
		}
		if amount.Sign() > 0 {
			gains = append(gains, fmt.Sprintf("%v %s", amount, intake.Echo(id)))
		}
	}
	for id := range paidItems {
		if net.items[id].Sign() < 0 {
			return ""
		}
		if net.items[id].Sign() > 0 {
			gains = append(gains, fmt.Sprintf("%v of item %s", net.items[id], id))
		}
	}
	slices.Sort(gains)
	return strings.Join(gains, " and ")
}
