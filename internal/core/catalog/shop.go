package catalog

import (
	"math"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

func (v value) offer() *Offer {
	r := v.record("price", "gives", "limitPerPlayer", "from", "until", "loot", "requires", "limit")
	before := v.found
	offer := &Offer{
		Price:          r.required("price").goods(taken),
		LimitPerPlayer: r.optional("limitPerPlayer").amount(0),
		Terms:          r.terms(),
		Loot:           r.added("loot").lootID(),
	}
	if r.optional("loot").absent() {
		offer.Gives = r.required("gives").filledGoods()
	} else {
		offer.Gives = r.optional("gives").goods(given)
	}
	// A price that could not be read would pass for a low one.
	if v.found == before {
		v.later = append(v.later, func(c *Catalog) {
			switch gain := c.resaleProfit(offer); {
			case gain == "":
			case !offer.limited():
				v.problem("sells back at a profit: buying it and selling its goods gains %s", gain)
			case !isEmpty(offer.Price):
				v.needsTwo() // The first release refuses a discount, though not a gift.
			}
		})
	}
	offer.Window = window(r.optional("from"), r.optional("until"))
	return offer
}

func (v value) recipe() *Recipe {
	r := v.record("takes", "gives", "requires", "limit")
	takes := r.required("takes")
	recipe := &Recipe{Takes: takes.goods(crafted), Gives: r.required("gives").filledGoods(), Terms: r.terms()}
	v.later = append(v.later, func(c *Catalog) {
		var instances int64
		for _, item := range recipe.Takes.Items {
			if c.isEquipment(item.TemplateID) {
				instances = min(instances+item.Quantity, commands.MaxAmount)
			}
		}
		if instances > intake.MaxGoodsEntries {
			takes.problem("has more equipment than the %d instances that one command can name", intake.MaxGoodsEntries)
		}
	})
	return recipe
}

func (r record) terms() (terms Terms) {
	if v := r.added("requires"); !v.absent() {
		needs := v.record("level", "currencies", "items")
		terms.Requires = &Requirement{Level: needs.optional("level").integer(0, math.MaxInt32, 0)}
		terms.Requires.Goods, _ = needs.goodsKeys(required, value.fixed)
	}
	if v := r.added("limit"); !v.absent() {
		limit := v.record("count", "per")
		terms.Limit = &Limit{limit.required("count").amount(0), oneOf(limit.required("per"), Day, Week, Month)}
	}
	return terms
}
