package views

import (
	"context"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

// Transfers is who passed value to whom. Value passes when mail is claimed, a trade is accepted, an
// order is sold, or goods enter or leave a guild's vault.
func Transfers() projection.View {
	return projection.View{
		Name: query.TransfersView,
		Prepare: func(ctx context.Context, c projection.Copy) error {
			edges := c.Collection(query.TransfersCollection)
			if err := index(ctx, edges, bson.D{{Key: "from", Value: 1}, {Key: "asset", Value: 1}}); err != nil {
				return err
			}
			return index(ctx, edges, bson.D{{Key: "to", Value: 1}, {Key: "asset", Value: 1}})
		},
		Apply: applyTransfers,
	}
}

type edge struct{ from, to, asset, via string }

type passed struct {
	amount      total
	events      int64
	first, last time.Time
	latest      *events.Event
}

// edges is what a batch adds to each edge.
type edges map[edge]*passed

func applyTransfers(ctx context.Context, c projection.Copy, batch []*events.Event) error {
	sums := edges{}
	for _, e := range batch {
		if err := sums.addEvent(e); err != nil {
			return err
		}
	}
	var writes []mongo.WriteModel
	for key, sum := range sums {
		writes = append(writes, upsert(query.Transfer{From: key.from, To: key.to, Asset: key.asset, Via: key.via}.Key(), bson.M{
			"$setOnInsert": bson.M{"from": key.from, "to": key.to, "asset": key.asset, "via": key.via},
			"$inc":         bson.M{"amount": sum.amount.decimal(), "count": sum.events},
			"$min":         bson.M{"first": sum.first},
			"$max":         bson.M{"last": sum.last},
		}))
	}
	return write(ctx, c.Collection(query.TransfersCollection), writes)
}

// addEvent reads both parties from the escrows' images, so it needs no earlier event.
func (sums edges) addEvent(e *events.Event) error {
	for _, p := range e.Data.Postings {
		if strings.HasPrefix(p.From, "guild:") || strings.HasPrefix(p.To, "guild:") {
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
		for asset, amount := range assetsOf(goods, effects.Instances) {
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

// assetsOf sums goods by asset. images holds their instances, since they have just changed hands.
func assetsOf(goods commands.Goods, images []*state.Instance) map[string]int64 {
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
