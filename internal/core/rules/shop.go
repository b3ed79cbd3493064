package rules

import (
	"time"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.ShopBuy]{
		about: "Buys a catalog offer.",
		event: "satchel.item.purchased",
		parse: func(o intake.Object) commands.ShopBuy {
			return commands.ShopBuy{
				OfferID: o.ID("offerId"), Count: o.AmountOr("count", 1), ExpectedPrice: o.OptionalGoods("expectedPrice", intake.PlainGoodsOrNothing),
			}
		},
		rule: (*draft).shopBuy,
	})
	define(command[commands.ShopSell]{
		about: "Sells goods at the catalog's prices.",
		event: "satchel.item.sold",
		parse: func(o intake.Object) commands.ShopSell { return commands.ShopSell(o.AsGoods(intake.HeldGoods)) },
		loads: func(f *forecast, c commands.ShopSell) { f.instances(c.Instances...) },
		rule:  func(d *draft, c commands.ShopSell) error { return d.shopSell(commands.Goods(c)) },
	})
	define(command[commands.Craft]{
		about: "Runs a catalog recipe.",
		event: "satchel.item.crafted",
		parse: func(o intake.Object) commands.Craft {
			return commands.Craft{RecipeID: o.ID("recipeId"), Count: o.AmountOr("count", 1)}
		},
		rule: (*draft).craft,
	})
}

// exchange takes first, so that what is given may use the room that it frees.
func (d *draft) exchange(take commands.Goods, sink string, give commands.Goods, source string) error {
	if err := d.burn(take, sink); err != nil {
		return err
	}
	return d.give(give, source)
}

func (d *draft) exchangeTimes(count int64, take commands.Goods, sink string, give commands.Goods, source string) error {
	take, err := times(take, count)
	if err != nil {
		return err
	}
	if give, err = times(give, count); err != nil {
		return err
	}
	return d.exchange(take, sink, give, source)
}

func (d *draft) shopBuy(c commands.ShopBuy) error {
	offer := d.Catalog.Offers[c.OfferID]
	switch {
	case offer == nil:
		return undefined("offer", c.OfferID)
	case d.Now.Before(offer.From):
		return refuse(events.NotAllowed, c.OfferID, "offer %q opens at %s", offer.From.UTC().Format(time.RFC3339))
	case !offer.Until.IsZero() && !d.Now.Before(offer.Until):
		return refuse(events.Closed, c.OfferID, "offer %q closed at %s", offer.Until.UTC().Format(time.RFC3339))
	case c.ExpectedPrice != nil && !samePrice(*c.ExpectedPrice, offer.Price):
		details := events.Details{ID: c.OfferID, Price: &offer.Price}
		return reject(events.PriceChanged, details, "offer %q does not have the expected price", c.OfferID)
	}
	// Counting costs a document, so offers without a limit are not counted.
	if offer.LimitPerPlayer > 0 {
		name := "offer:" + c.OfferID
		bought := sum(d.counter(name), c.Count)
		if bought > offer.LimitPerPlayer {
			return overLimit(c.OfferID, "purchases of this offer", bought, offer.LimitPerPlayer)
		}
		d.setCounter(name, bought)
	}
	return d.exchangeTimes(c.Count, offer.Price, "sink:shop", offer.Gives, "source:shop")
}

func (d *draft) shopSell(goods commands.Goods) error {
	if ids := currenciesOf(goods); len(ids) > 0 {
		return refuse(events.NotAllowed, ids[0], "the shop does not buy currency %q")
	}
	var proceeds tally
	price := func(templateID string, quantity int64) error {
		switch template := d.Catalog.Items[templateID]; {
		case template == nil:
			return undefined("item", templateID)
		case template.Sell == nil:
			return refuse(events.NotAllowed, templateID, "the shop does not buy item %q")
		default:
			d.spend(entries(*template.Sell), entryWork)
			return proceeds.add(*template.Sell, quantity)
		}
	}
	if err := d.burn(goods, "sink:shop"); err != nil {
		return err
	}
	for _, item := range goods.Items {
		if err := price(item.TemplateID, item.Quantity); err != nil {
			return err
		}
	}
	instances, err := d.instances(goods.Instances)
	if err != nil {
		return err
	}
	for _, instance := range instances {
		if err := price(instance.TemplateID, 1); err != nil {
			return err
		}
	}
	return d.give(proceeds.goods, "source:shop")
}

func (d *draft) craft(c commands.Craft) error {
	recipe := d.Catalog.Recipes[c.RecipeID]
	if recipe == nil {
		return undefined("recipe", c.RecipeID)
	}
	return d.exchangeTimes(c.Count, recipe.Takes, "sink:craft", recipe.Gives, "source:craft")
}
