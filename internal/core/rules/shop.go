package rules

import (
	"cmp"
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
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
		loads: func(f *forecast, c commands.ShopBuy) {
			if offer := f.catalog.Offers[c.OfferID]; offer != nil {
				f.requirement(offer.Requires)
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
}

// exchange takes first, so that what is given may use the room that it frees.
func (d *draft) exchange(take commands.Goods, sink string, give commands.Goods, source string) error {
	if err := d.burn(take, sink); err != nil {
		return err
	}
	return d.give(give, source)
}

func (d *draft) shopBuy(c commands.ShopBuy) error {
	offer := d.Catalog.Offers[c.OfferID]
	if offer == nil {
		return undefined("offer", c.OfferID)
	}
	if err := cmp.Or(d.switches.CheckOffer(c.OfferID), d.checkWindow("offer", c.OfferID, offer.Window)); err != nil {
		return err
	}
	if c.ExpectedPrice != nil && !samePrice(*c.ExpectedPrice, offer.Price) {
		details := events.Details{ID: c.OfferID, Price: &offer.Price}
		return reject(events.PriceChanged, details, "offer %q does not have the expected price", c.OfferID)
	}
	if err := d.meetTerms(c.OfferID, "purchases of this offer", offer.Requires, offerQuotas(c.OfferID, offer), c.Count); err != nil {
		return err
	}
	price, err := times(offer.Price, c.Count)
	if err != nil {
		return err
	}
	gives, err := times(offer.Gives, c.Count)
	if err != nil {
		return err
	}
	if err := d.exchange(price, "sink:shop", gives, "source:shop"); err != nil || offer.Loot == "" {
		return err
	}
	return d.lootRoll(offer.Loot, c.Count)
}

func (d *draft) checkWindow(what, id string, window catalog.Window) error {
	switch {
	case d.Now.Before(window.From):
		return reject(events.NotAllowed, events.Details{ID: id}, "%s %q opens at %s", what, id, window.From.UTC().Format(time.RFC3339))
	case !window.Until.IsZero() && !d.Now.Before(window.Until):
		return reject(events.Closed, events.Details{ID: id}, "%s %q closed at %s", what, id, window.Until.UTC().Format(time.RFC3339))
	}
	return nil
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
