package rules

import (
	"cmp"
	"slices"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.TradeOffer]{
		about: "Holds goods until another player accepts the terms. One side may be empty.",
		event: "satchel.trade.offered",
		parse: parseTradeOffer,
		loads: func(f *forecast, c commands.TradeOffer) {
			f.opening(state.KindTrade, c.Give)
			f.instances(c.Want.Instances...)
			f.standings(c.To)
		},
		rule: (*draft).tradeOffer,
	})
	define(command[commands.TradeAccept]{
		about: "Completes a trade offered to the player.",
		event: "satchel.trade.accepted",
		parse: func(o intake.Object) commands.TradeAccept { return commands.TradeAccept{TradeID: o.ID("tradeId")} },
		loads: func(f *forecast, c commands.TradeAccept) {
			if trade, ok := f.closing(state.KindTrade, c.TradeID).(*state.Trade); ok && trade.Status == state.Open {
				f.instances(trade.Want.Instances...)
			}
		},
		rule: (*draft).tradeAccept,
	})
	define(command[commands.TradeCancel]{
		about: "Closes a trade. Either party may send it.",
		event: "satchel.trade.cancelled",
		parse: func(o intake.Object) commands.TradeCancel { return commands.TradeCancel{TradeID: o.ID("tradeId")} },
		loads: func(f *forecast, c commands.TradeCancel) { f.closing(state.KindTrade, c.TradeID) },
		rule:  (*draft).tradeCancel,
	})
}

func parseTradeOffer(o intake.Object) commands.TradeOffer {
	c := commands.TradeOffer{
		To: o.ID("to"), Give: o.Goods("give", intake.HeldGoodsOrNothing), Want: o.Goods("want", intake.HeldGoodsOrNothing),
		ExpiresInSeconds: o.Expiry(hour),
	}
	if entries(c.Give)+entries(c.Want) == 0 {
		o.Refuse("", "must give or want something")
	}
	if i := slices.IndexFunc(c.Want.Instances, func(id string) bool { return slices.Contains(c.Give.Instances, id) }); i >= 0 {
		o.Refuse("want", "names instance "+c.Want.Instances[i]+", which the offer also gives")
	}
	return c
}

func (d *draft) tradeOffer(c commands.TradeOffer) error {
	if c.To == d.request.PlayerID {
		return refuse(events.NotAllowed, c.To, "player %q cannot trade with themselves")
	}
	if err := d.checkOpenCount(state.KindTrade, d.created.Trades, "open trades"); err != nil {
		return err
	}
	if err := d.checkUnclosed(c.To); err != nil {
		return err
	}
	give, err := merged(c.Give)
	if err != nil {
		return err
	}
	trade := &state.Trade{Escrow: state.Escrow{
		ID: d.newID(state.KindTrade, &d.created.Trades), Status: state.Open, From: d.request.PlayerID, To: c.To,
		Goods: give, CreatedAt: d.Now, ExpiresAt: d.deadline(c.ExpiresInSeconds),
	}, FeeBasisPoints: d.Catalog.Trades.FeeBasisPoints}
	if trade.Want, err = merged(c.Want); err != nil {
		return err
	}
	if err := d.surrender(give, accountOf(trade)); err != nil {
		return err
	}
	if err := d.pinWanted(trade); err != nil {
		return err
	}
	if err := d.endWithRentals(&trade.Escrow, slices.Concat(give.Instances, trade.Want.Instances)); err != nil {
		return err
	}
	d.create(trade)
	d.notify(c.To, events.NoticeTradeOffered, accountOf(trade))
	return d.checkExit(trade)
}

// pinWanted notes the wanted instances' versions, and refuses terms that could never be met.
func (d *draft) pinWanted(trade *state.Trade) error {
	if err := d.checkPassable(trade.Want); err != nil {
		return err
	}
	for _, id := range currenciesOf(trade.Want) {
		if d.Catalog.Currencies[id] == nil {
			return d.noCurrency(id)
		}
	}
	for _, item := range trade.Want.Items {
		if err := d.checkStackable(item.TemplateID); err != nil {
			return err
		}
	}
	for _, id := range trade.Want.Instances {
		instance, err := d.heldBy(playerAccount(trade.To), id)
		if err != nil {
			return err
		}
		// Unlocking it or taking it off would change it, and so void the trade.
		if err := cmp.Or(d.checkUnlapsed(instance), checkLoose(instance)); err != nil {
			return err
		}
		set(&trade.WantedVersions, id, instance.Version)
	}
	return nil
}

func (d *draft) tradeAccept(c commands.TradeAccept) error {
	trade, err := find[*state.Trade](d, state.KindTrade, c.TradeID)
	if err != nil {
		return err
	}
	if trade.To != d.request.PlayerID {
		return refuse(events.NotAllowed, c.TradeID, "trade %q was offered to another player")
	}
	if err := d.checkLive(trade); err != nil {
		return err
	}
	if err := d.checkUnrestricted(trade.From); err != nil {
		return err
	}
	wanted, err := d.instances(trade.Want.Instances)
	if err != nil {
		return err
	}
	for _, instance := range wanted {
		if instance.Version != trade.WantedVersions[instance.InstanceID] {
			return refuse(events.Closed, c.TradeID, "trade %q is void: instance %q has changed", instance.InstanceID)
		}
	}
	account := accountOf(trade)
	edit(d, trade).Status = state.Accepted
	d.notify(trade.From, events.NoticeTradeAccepted, account)
	if err := d.payOfferer(trade); err != nil {
		return err
	}
	net, fee := lessFee(trade.Goods, trade.FeeBasisPoints)
	if err := d.collect(net, account); err != nil {
		return err
	}
	return d.transfer(fee, account, feeSink)
}

// payOfferer takes all that is wanted at once, so that a rejection names the whole amount.
func (d *draft) payOfferer(trade *state.Trade) error {
	if err := d.checkPassable(trade.Want); err != nil {
		return err
	}
	if err := d.remove(trade.Want); err != nil {
		return err
	}
	net, fee := lessFee(trade.Want, trade.FeeBasisPoints)
	if entries(net) > 0 {
		mail := d.newMail(trade.From, "trade", net)
		mail.About = accountOf(trade)
		if err := d.transfer(net, d.self, accountOf(mail)); err != nil {
			return err
		}
	}
	return d.transfer(fee, d.self, feeSink)
}

func (d *draft) tradeCancel(c commands.TradeCancel) error {
	trade, err := find[*state.Trade](d, state.KindTrade, c.TradeID)
	if err != nil {
		return err
	}
	if playerID := d.request.PlayerID; playerID != trade.From && playerID != trade.To {
		return refuse(events.NotAllowed, c.TradeID, "trade %q is between other players")
	}
	if err := d.checkLive(trade); err != nil {
		return err
	}
	return d.closeTrade(trade, state.Cancelled, events.NoticeTradeCancelled)
}

func (d *draft) closeTrade(trade *state.Trade, status state.Status, notice string) error {
	edit(d, trade).Status = status
	d.notify(trade.From, notice, accountOf(trade))
	d.notify(trade.To, notice, accountOf(trade))
	return d.forward(trade.Goods, trade, trade.From, "return")
}
