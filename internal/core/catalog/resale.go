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
		if item := c.Items[id]; item != nil && item.Sell != nil && item.MaxOwned == 0 && spare.Sign() > 0 {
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
