package rules

import (
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.MarketList]{
		about: "Holds goods for sale or auction. The price is for all of them, and in an auction is the opening bid.",
		event: "satchel.order.listed",
		parse: func(o intake.Object) commands.MarketList {
			return commands.MarketList{
				Goods: o.Goods("goods", intake.HeldGoods), Currency: o.ID("currency"), Price: o.Amount("price"),
				Auction: o.OptionalFlag("auction"), ExpiresInSeconds: o.Expiry(2 * day),
			}
		},
		loads: func(f *forecast, c commands.MarketList) { f.opening(state.KindOrder, c.Goods) },
		rule:  (*draft).marketList,
	})
	define(command[commands.MarketBuy]{
		about: "Buys an order at its fixed price.",
		event: "satchel.order.bought",
		parse: func(o intake.Object) commands.MarketBuy { return commands.MarketBuy{OrderID: o.ID("orderId")} },
		loads: func(f *forecast, c commands.MarketBuy) { f.closing(state.KindOrder, c.OrderID) },
		rule:  (*draft).marketBuy,
	})
	define(command[commands.MarketCancel]{
		about: "Closes the player's own order, unless it has a bid.",
		event: "satchel.order.cancelled",
		parse: func(o intake.Object) commands.MarketCancel { return commands.MarketCancel{OrderID: o.ID("orderId")} },
		loads: func(f *forecast, c commands.MarketCancel) { f.closing(state.KindOrder, c.OrderID) },
		rule:  (*draft).marketCancel,
	})
	define(command[commands.MarketBid]{
		about: "Holds an amount against an auction, and refunds the last bidder by mail.",
		event: "satchel.bid.placed",
		parse: func(o intake.Object) commands.MarketBid {
			return commands.MarketBid{OrderID: o.ID("orderId"), Amount: o.Amount("amount"), TopUp: o.Since(format.Two).OptionalFlag("topUp")}
		},
		loads: func(f *forecast, c commands.MarketBid) {
			if order, ok := f.want(state.KindOrder, c.OrderID).(*state.Order); ok {
				f.standings(order.From)
			}
		},
		rule: (*draft).marketBid,
	})
}

func (d *draft) marketList(c commands.MarketList) error {
	if d.Catalog.Currencies[c.Currency] == nil {
		return d.noCurrency(c.Currency)
	}
	if err := d.checkPassable(money(c.Currency, c.Price)); err != nil {
		return err
	}
	if err := d.checkOpenCount(state.KindOrder, d.created.Orders, "open orders"); err != nil {
		return err
	}
	goods, err := merged(c.Goods)
	if err != nil {
		return err
	}
	order := &state.Order{
		Escrow: state.Escrow{
			ID: d.newID(state.KindOrder, &d.created.Orders), Status: state.Open, From: d.request.PlayerID,
			Goods: goods, CreatedAt: d.Now, ExpiresAt: d.deadline(c.ExpiresInSeconds),
		},
		Currency: c.Currency, Price: c.Price, Auction: c.Auction, FeeBasisPoints: d.Catalog.Market.FeeBasisPoints,
	}
	d.create(order)
	if err := d.surrender(goods, accountOf(order)); err != nil {
		return err
	}
	if err := d.endWithRentals(&order.Escrow, goods.Instances); err != nil {
		return err
	}
	if err := d.describeLots(order); err != nil {
		return err
	}
	if err := checkBand(d.priceBand(order), c.Currency, c.Price); err != nil {
		return err
	}
	if err := d.burn(money(c.Currency, feeOn(c.Price, d.Catalog.Market.ListingFeeBasisPoints)), feeSink); err != nil {
		return err
	}
	return d.checkExit(order)
}

func (d *draft) describeLots(order *state.Order) error {
	for _, item := range order.Goods.Items {
		order.Lots = append(order.Lots, state.Lot{TemplateID: item.TemplateID, Quantity: item.Quantity})
	}
	instances, err := d.instances(order.Goods.Instances)
	if err != nil {
		return err
	}
	for _, instance := range instances {
		order.Lots = append(order.Lots, state.Lot{
			TemplateID: instance.TemplateID, Quantity: 1, InstanceID: instance.InstanceID,
			UpgradeLevel: instance.UpgradeLevel, Durability: instance.Durability, Affixes: instance.Affixes, ExpiresAt: instance.ExpiresAt,
		})
	}
	return checkSize(d, order, 0, maxOrderBytes, "one order")
}

// othersOrder returns a live order that the player may pay for.
func (d *draft) othersOrder(id string) (*state.Order, error) {
	order, err := find[*state.Order](d, state.KindOrder, id)
	if err != nil {
		return nil, err
	}
	if order.From == d.request.PlayerID {
		return nil, refuse(events.NotAllowed, id, "order %q is the player's own")
	}
	if err := d.checkLive(order); err != nil {
		return nil, err
	}
	if err := d.checkUnrestricted(order.From); err != nil {
		return nil, err
	}
	return order, d.checkTransferable(order.Goods)
}

func (d *draft) marketBuy(c commands.MarketBuy) error {
	order, err := d.othersOrder(c.OrderID)
	if err != nil {
		return err
	}
	if order.Auction {
		return refuse(events.NotAllowed, c.OrderID, "order %q is an auction: bid on it")
	}
	if err := d.surrender(money(order.Currency, order.Price), accountOf(order)); err != nil {
		return err
	}
	if err := d.collect(order.Goods, accountOf(order)); err != nil {
		return err
	}
	return d.sell(order, d.request.PlayerID, order.Price)
}

// sell closes an order and pays out the price, which the order holds.
func (d *draft) sell(order *state.Order, buyer string, price int64) error {
	order = edit(d, order)
	order.Status, order.To = state.Sold, buyer
	fee := feeOn(price, order.FeeBasisPoints)
	d.post(currencyAsset(order.Currency), fee, accountOf(order), feeSink)
	d.notify(order.From, events.NoticeSold, accountOf(order))
	return d.forward(money(order.Currency, price-fee), order, order.From, "proceeds")
}

func (d *draft) marketBid(c commands.MarketBid) error {
	order, err := d.othersOrder(c.OrderID)
	if err != nil {
		return err
	}
	if !order.Auction {
		return refuse(events.NotAllowed, c.OrderID, "order %q is not an auction: buy it")
	}
	most := d.priceBand(order).Max
	switch least, allowed := LeastBid(d.Catalog.Market, order); {
	case !allowed && most < maxAmount:
		details := events.Details{ID: c.OrderID, Asset: currencyAsset(order.Currency), Limit: new(most), Actual: new(c.Amount)}
		return reject(events.NotAllowed, details, "order %q can take no bid: its goods may cost at most %d", c.OrderID, most)
	case c.Amount < least:
		details := events.Details{ID: c.OrderID, Asset: currencyAsset(order.Currency), Required: new(least), Actual: new(c.Amount)}
		return reject(events.BidTooLow, details, "a bid on order %q must be at least %d", c.OrderID, least)
	}
	if err := checkBand(catalog.Band{Max: most}, order.Currency, c.Amount); err != nil {
		return err
	}
	account, due, refund := accountOf(order), c.Amount, order.Bid
	if c.TopUp && order.Bidder == d.request.PlayerID {
		due, refund = c.Amount-order.Bid, 0
	}
	if err := d.surrender(money(order.Currency, due), account); err != nil {
		return err
	}
	d.notify(order.From, events.NoticeBid, account)
	if order.Bidder != "" && order.Bidder != d.request.PlayerID {
		d.notify(order.Bidder, events.NoticeOutbid, account)
	}
	if err := d.forward(money(order.Currency, refund), order, order.Bidder, "refund"); err != nil {
		return err
	}
	order = edit(d, order)
	order.Bid, order.Bidder = c.Amount, d.request.PlayerID
	if extended := d.deadline(d.Catalog.Market.ExtendSeconds); extended != nil && extended.After(*order.ExpiresAt) && !rentalEndsBy(order, *extended) {
		order.ExpiresAt = extended
	}
	return nil
}

func (d *draft) marketCancel(c commands.MarketCancel) error {
	order, err := find[*state.Order](d, state.KindOrder, c.OrderID)
	if err != nil {
		return err
	}
	if order.From != d.request.PlayerID {
		return refuse(events.NotAllowed, c.OrderID, "order %q is another player's")
	}
	if err := d.checkLive(order); err != nil {
		return err
	}
	if order.Bid > 0 {
		return refuse(events.NotAllowed, c.OrderID, "order %q has a bid")
	}
	edit(d, order).Status = state.Cancelled
	return d.forward(order.Goods, order, order.From, "return")
}

// unwindOrder closes an order unsold, and sends back its bid and its goods.
func (d *draft) unwindOrder(order *state.Order, status state.Status) error {
	edit(d, order).Status = status
	if err := d.forward(money(order.Currency, order.Bid), order, order.Bidder, "refund"); err != nil {
		return err
	}
	return d.forward(order.Goods, order, order.From, "return")
}

// expireOrder runs under the seller's id. An auction that ends while they are restricted sells nothing.
func (d *draft) expireOrder(order *state.Order) error {
	if order.Bid == 0 || rentalEndsBy(order, d.Now) || d.restriction().InForce(*order.ExpiresAt) {
		d.notify(order.From, events.NoticeExpired, accountOf(order))
		return d.unwindOrder(order, state.Expired)
	}
	d.notify(order.Bidder, events.NoticeWon, accountOf(order))
	if err := d.forward(order.Goods, order, order.Bidder, "win"); err != nil {
		return err
	}
	return d.sell(order, order.Bidder, order.Bid)
}
