package rules

import (
	"slices"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.AdminClose]{
		about: "Shuts one mail, trade or order, and returns its goods and bid.",
		event: "satchel.escrow.closed",
		since: format.Two,
		staff: true,
		parse: func(o intake.Object) commands.AdminClose {
			ids := o.OneID("mailId", "tradeId", "orderId")
			return commands.AdminClose{MailID: ids[0], TradeID: ids[1], OrderID: ids[2]}
		},
		loads: func(f *forecast, c commands.AdminClose) {
			key := namedHolders(c.MailID, c.TradeID, c.OrderID, "")[0]
			f.closing(key.Kind, key.ID)
		},
		rule: (*draft).adminClose,
	})
	define(command[commands.AdminSeize]{
		about: "Takes goods out of one mail, trade, order or vault. A trade or order is then closed.",
		event: "satchel.goods.seized",
		since: format.Two,
		staff: true,
		parse: func(o intake.Object) commands.AdminSeize {
			ids := o.OneID("mailId", "tradeId", "orderId", "guildId")
			return commands.AdminSeize{
				MailID: ids[0], TradeID: ids[1], OrderID: ids[2], GuildID: ids[3],
				Goods: o.Goods("goods", intake.HeldGoods), Shortfall: intake.FirstOr(o, "shortfall", commands.ShortfallReject, commands.ShortfallForgive),
			}
		},
		loads: func(f *forecast, c commands.AdminSeize) {
			key := namedHolders(c.MailID, c.TradeID, c.OrderID, c.GuildID)[0]
			f.closing(key.Kind, key.ID)
			f.instances(c.Goods.Instances...)
		},
		rule: (*draft).adminSeize,
	})
}

const seizeSink = "sink:seize"

func namedHolders(mailID, tradeID, orderID, guildID string) []state.Key {
	keys := []state.Key{{Kind: state.KindMail, ID: mailID}, {Kind: state.KindTrade, ID: tradeID}, {Kind: state.KindOrder, ID: orderID}, {Kind: state.KindVault, ID: guildID}}
	return slices.DeleteFunc(keys, func(key state.Key) bool { return key.ID == "" })
}

func (d *draft) adminClose(c commands.AdminClose) error {
	key := namedHolders(c.MailID, c.TradeID, c.OrderID, "")[0]
	holder, err := find[state.Holder](d, key.Kind, key.ID)
	if err != nil {
		return err
	}
	// Mail may outlive its deadline, while its recipient is restricted.
	mail, isMail := holder.(*state.Mail)
	if escrow := state.EscrowOf(holder); escrow.Status != state.Open || !isMail && d.overdue(escrow) {
		return closed(holder)
	}
	account, goods := holder.Holds()
	d.notifyParties(holder, events.NoticeClosed)
	switch {
	case !isMail:
		return d.shut(holder, goods)
	case mail.From != "":
		return d.returnMail(mail)
	case mail.About != "":
		return refuse(events.NotAllowed, key.ID, "mail %q holds what the player is owed from %s, and has nowhere to return to: use admin.seize", mail.About)
	}
	d.leaveIn(mail, commands.Goods{})
	return d.transfer(goods, account, seizeSink)
}

func (d *draft) adminSeize(c commands.AdminSeize) error {
	key := namedHolders(c.MailID, c.TradeID, c.OrderID, c.GuildID)[0]
	holder, err := find[state.Holder](d, key.Kind, key.ID)
	if err != nil {
		return err
	}
	// Past its deadline an escrow still holds its goods, and the sweeper would pass them on.
	if escrow := state.EscrowOf(holder); escrow != nil && escrow.Status != state.Open {
		return closed(holder)
	}
	account, held := holder.Holds()
	goods, err := merged(c.Goods)
	if err != nil {
		return err
	}
	if c.Shortfall == commands.ShortfallForgive {
		goods = d.among(held, goods)
	}
	rest, err := d.without(held, goods)
	if err != nil || entries(goods) == 0 {
		return err
	}
	d.notifyParties(holder, events.NoticeSeized)
	if err := d.transfer(goods, account, seizeSink); err != nil {
		return err
	}
	switch holder := holder.(type) {
	case *state.Vault:
		edit(d, holder).Goods = rest
	case *state.Mail:
		d.leaveIn(holder, rest)
		edit(d, holder).Seized = true
	default:
		return d.shut(holder, rest)
	}
	return nil
}

// among returns the part of goods that is held.
func (d *draft) among(held, goods commands.Goods) (found commands.Goods) {
	d.spend(1+entries(goods)*entries(held)/comparisonsPerWork, 1)
	for id, amount := range goods.Currencies {
		if n := min(amount, held.Currencies[id]); n > 0 {
			set(&found.Currencies, id, n)
		}
	}
	for _, item := range goods.Items {
		if i := slices.IndexFunc(held.Items, func(h commands.Item) bool { return h.TemplateID == item.TemplateID }); i >= 0 {
			found.Items = append(found.Items, commands.Item{TemplateID: item.TemplateID, Quantity: min(item.Quantity, held.Items[i].Quantity)})
		}
	}
	for _, id := range goods.Instances {
		if slices.Contains(held.Instances, id) {
			found.Instances = append(found.Instances, id)
		}
	}
	return found
}

// leaveIn sets what a mail holds, and cancels one that is left empty.
func (d *draft) leaveIn(mail *state.Mail, rest commands.Goods) {
	mail = edit(d, mail)
	if mail.Goods = rest; entries(rest) == 0 {
		mail.Status = state.Cancelled
	}
}

// shut cancels a trade or an order, and returns all that it still holds, to the bidder first.
func (d *draft) shut(holder state.Holder, held commands.Goods) (err error) {
	switch holder := holder.(type) {
	case *state.Trade:
		edit(d, holder).Status = state.Cancelled
	case *state.Order:
		edit(d, holder).Status = state.Cancelled
		bid := money(holder.Currency, min(holder.Bid, held.Currencies[holder.Currency]))
		if held, err = d.without(held, bid); err != nil {
			return err
		}
		if err := d.forward(bid, holder, holder.Bidder, "refund"); err != nil {
			return err
		}
	}
	return d.forward(held, holder, state.EscrowOf(holder).From, "return")
}

func (d *draft) notifyParties(holder state.Holder, notice string) {
	var parties []string
	if escrow := state.EscrowOf(holder); escrow != nil {
		parties = []string{escrow.From, escrow.To}
	}
	if order, ok := holder.(*state.Order); ok {
		parties = append(parties, order.Bidder)
	}
	for _, playerID := range parties {
		if playerID != "" {
			d.notify(playerID, notice, accountOf(holder))
		}
	}
}
