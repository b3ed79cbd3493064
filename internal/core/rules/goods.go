package rules

import (
	"maps"
	"math"
	"slices"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const maxAmount = commands.MaxAmount

func currencyAsset(id string) string { return "currency:" + id }
func itemAsset(id string) string     { return "item:" + id }
func playerAccount(id string) string { return "player:" + id }
func guildAccount(id string) string  { return "guild:" + id }

// accountOf names the account of a mail, trade or order.
func accountOf(escrow state.Document) string {
	key := escrow.Key()
	return string(key.Kind) + ":" + key.ID
}

// sum and product take numbers that are not negative, and stop at the largest int64.
func sum(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

func product(a, b int64) int64 {
	if b != 0 && a > math.MaxInt64/b {
		return math.MaxInt64
	}
	return a * b
}

func entries(goods commands.Goods) int {
	return len(goods.Currencies) + len(goods.Items) + len(goods.Instances)
}

// money is no goods at all if the amount is 0.
func money(currency string, amount int64) commands.Goods {
	if amount == 0 {
		return commands.Goods{}
	}
	return commands.Goods{Currencies: map[string]int64{currency: amount}}
}

// currenciesOf is sorted, so that map order chooses no error and no posting's place.
func currenciesOf(goods commands.Goods) []string {
	ids := slices.AppendSeq(make([]string, 0, len(goods.Currencies)), maps.Keys(goods.Currencies))
	slices.Sort(ids)
	return ids
}

// tally adds goods up, to one entry for each currency and template. It drops attributes.
type tally struct {
	goods commands.Goods
	index map[string]int
}

func (t *tally) add(goods commands.Goods, count int64) error {
	for _, id := range currenciesOf(goods) {
		total := sum(t.goods.Currencies[id], product(goods.Currencies[id], count))
		if total > maxAmount {
			return tooMuch(currencyAsset(id))
		}
		set(&t.goods.Currencies, id, total)
	}
	for _, item := range goods.Items {
		i, ok := t.index[item.TemplateID]
		if !ok {
			i = len(t.goods.Items)
			set(&t.index, item.TemplateID, i)
			t.goods.Items = append(t.goods.Items, commands.Item{TemplateID: item.TemplateID})
		}
		total := &t.goods.Items[i].Quantity
		if *total = sum(*total, product(item.Quantity, count)); *total > maxAmount {
			return tooMuch(itemAsset(item.TemplateID))
		}
	}
	t.goods.Instances = append(t.goods.Instances, goods.Instances...)
	return nil
}

func tooMuch(asset string) error {
	return reject(events.LimitReached, events.Details{Asset: asset, Limit: new(int64(maxAmount))},
		"the amount of %s would pass %d", asset, maxAmount)
}

// merged returns new goods that hold all of the parts.
func merged(parts ...commands.Goods) (commands.Goods, error) {
	var t tally
	for _, goods := range parts {
		if err := t.add(goods, 1); err != nil {
			return commands.Goods{}, err
		}
	}
	return t.goods, nil
}

// times multiplies a catalog's goods. The result is only for reading.
func times(goods commands.Goods, count int64) (commands.Goods, error) {
	if count == 1 {
		return goods, nil
	}
	var t tally
	err := t.add(goods, count)
	return t.goods, err
}

// samePrice ignores how the entries are ordered or split.
func samePrice(a, b commands.Goods) bool {
	quantities := func(goods commands.Goods) map[string]int64 {
		totals := map[string]int64{}
		for _, item := range goods.Items {
			totals[item.TemplateID] = sum(totals[item.TemplateID], item.Quantity)
		}
		return totals
	}
	return maps.Equal(a.Currencies, b.Currencies) && maps.Equal(quantities(a), quantities(b)) &&
		slices.Equal(a.Instances, b.Instances)
}
