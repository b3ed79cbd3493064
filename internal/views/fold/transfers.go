package fold

import (
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Transfers is who passed value to whom. Value passes when mail is claimed, a trade is accepted, an
// order is sold, or goods enter or leave a guild's vault.
var Transfers = View{query.TransfersView, []query.Table{query.EdgesTable}, foldTransfers}

type edge struct{ from, to, asset, via string }

type passed struct {
	amount      total
	events      int64
	first, last time.Time
	latest      *events.Event
}

// edges is what a batch adds to each edge.
type edges map[edge]*passed

func foldTransfers(batch []*events.Event) (Change, error) {
	sums := edges{}
	for _, e := range batch {
		if err := sums.addEvent(e); err != nil {
			return nil, err
		}
	}
	transfers := newSums(query.EdgesTable, AddTransfer)
	for key, sum := range sums {
		transfer := query.Transfer{
			From: key.from, To: key.to, Asset: key.asset, Via: key.via,
			Amount: sum.amount.text(), Count: sum.events, First: sum.first, Last: sum.last,
		}
		transfers.add(transfer.Key(), transfer)
	}
	return transfers, nil
}

// AddTransfer adds to a sum of the same key.
func AddTransfer(sum *query.Transfer, more query.Transfer) {
	sum.Amount, sum.Count = sum.Amount.Plus(more.Amount), sum.Count+more.Count
	if more.First.Before(sum.First) {
		sum.First = more.First
	}
	if more.Last.After(sum.Last) {
		sum.Last = more.Last
	}
}

// addEvent reads both parties from the escrows' images, so it needs no earlier event.
func (sums edges) addEvent(e *events.Event) error {
	for _, p := range e.Data.Postings {
		// What is seized from a vault, or expires there, passes to nobody.
		if strings.HasPrefix(p.From, "guild:") && !state.Outside(p.To) || strings.HasPrefix(p.To, "guild:") {
			sums.add(e, edge{p.From, p.To, p.Asset, "guild"}, p.Amount)
		}
	}
	// A trade that only asks for goods holds none, so its notice is the sign to look for.
	accepts := slices.ContainsFunc(e.Data.Notices, func(n events.Notice) bool { return n.Kind == events.NoticeTradeAccepted })
	if !accepts && !takesFrom(e, "mail:") && !takesFrom(e, "order:") {
		return nil
	}
	effects, err := effectsOf[state.Effects](e)
	if err != nil {
		return err
	}
	senders := map[string]string{}
	for _, mail := range effects.Mail {
		if mail.Cause == "send" && mail.From != mail.To {
			senders["mail:"+mail.ID] = "player:" + mail.From
		}
	}
	for _, p := range e.Data.Postings {
		if sender, sent := senders[p.From]; sent && strings.HasPrefix(p.To, "player:") {
			sums.add(e, edge{sender, p.To, p.Asset, "mail"}, p.Amount)
		}
	}
	pass := func(from, to, via string, goods commands.Goods) {
		for asset, amount := range AssetsOf(goods, effects.Instances) {
			sums.add(e, edge{"player:" + from, "player:" + to, asset, via}, amount)
		}
	}
	for _, trade := range effects.Trades {
		if trade.Status == state.Accepted {
			pass(trade.From, trade.To, "trade", trade.Goods)
			pass(trade.To, trade.From, "trade", trade.Want)
		}
	}
	for _, order := range effects.Orders {
		if order.Status == state.Sold {
			pass(order.From, order.To, "market", order.Goods)
			pass(order.To, order.From, "market", commands.Goods{Currencies: map[string]int64{order.Currency: pricePaid(order)}})
		}
	}
	return nil
}

func (sums edges) add(e *events.Event, key edge, amount int64) {
	sum := at(sums, key)
	sum.amount.add(amount)
	if sum.latest == nil || e.Time.Before(sum.first) {
		sum.first = e.Time
	}
	if e.Time.After(sum.last) {
		sum.last = e.Time
	}
	if sum.latest != e {
		sum.latest = e
		sum.events++
	}
}

// AssetsOf sums goods by asset. images holds their instances, since they have just changed hands.
func AssetsOf(goods commands.Goods, images []*state.Instance) map[string]int64 {
	amounts := map[string]int64{}
	for currency, amount := range goods.Currencies {
		amounts["currency:"+currency] = amount
	}
	for _, item := range goods.Items {
		amounts["item:"+item.TemplateID] += item.Quantity
	}
	for _, image := range images {
		if slices.Contains(goods.Instances, image.InstanceID) {
			amounts["item:"+image.TemplateID]++
		}
	}
	return amounts
}

// pricePaid is what a sold order cost its buyer, the fee included.
func pricePaid(order *state.Order) int64 {
	if order.Auction {
		return order.Bid
	}
	return order.Price
}
