package views_test

import (
	"cmp"
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// recount is what the views should say, worked out the slow way and with none of their code: from
// all the events at once, and by following postings through escrows rather than reading images.
type recount struct {
	// events is sorted by time, partition and position.
	events []*events.Event
}

func newRecount(all []*events.Event) recount {
	return recount{slices.SortedFunc(slices.Values(all), func(a, b *events.Event) int {
		return cmp.Or(a.Time.Compare(b.Time), a.Data.Partition-b.Data.Partition, cmp.Compare(a.Data.Position, b.Data.Position))
	})}
}

func plus(sum query.Total, amount int64) query.Total {
	return query.Total(new(big.Int).Add(sum.Int(), big.NewInt(amount)).String())
}

func kindOf(account string) string { return account[:strings.Index(account, ":")] }
func idOf(account string) string   { return account[strings.Index(account, ":")+1:] }

func instancesOf(e *events.Event) []*state.Instance { return effectsOf(e).Instances }

func effectsOf(e *events.Event) state.Effects {
	var replay state.Replay
	if err := json.Unmarshal(e.Data.Replay, &replay); err != nil {
		panic(err)
	}
	return replay.Effects
}

// histories lists each player's events, newest first.
func (r recount) histories() map[string][]*events.Event {
	histories := map[string][]*events.Event{}
	for _, e := range slices.Backward(r.events) {
		for _, player := range append([]string{e.Subject}, e.Data.Affects...) {
			histories[player] = append(histories[player], e)
		}
	}
	return histories
}

func matches(q query.AuditQuery, e *events.Event) bool {
	touches := q.Asset == "" || e.Data.Error != nil && e.Data.Error.Details.Asset == q.Asset ||
		slices.ContainsFunc(e.Data.Postings, func(p events.Posting) bool { return p.Asset == q.Asset }) ||
		e.Subject == q.Player && slices.ContainsFunc(instancesOf(e), func(i *state.Instance) bool { return "item:"+i.TemplateID == q.Asset })
	types := []string{"", e.Type, e.Data.Command}
	for _, step := range e.Data.Steps {
		types = append(types, step.Command)
	}
	if attempt := e.Data.Attempt; attempt != nil {
		touches, types = touches || slices.Contains(attempt.Assets, q.Asset), append(types, attempt.Commands...)
	}
	if slices.Contains(types, "item.move") && e.Subject == q.Player {
		touches = touches || slices.ContainsFunc(effectsOf(e).Slots, func(s events.Slot) bool { return "item:"+s.TemplateID == q.Asset })
	}
	return touches && slices.Contains(types, q.Type) &&
		(q.Reason == "" || q.Reason == e.Data.Reason) && (q.Actor == "" || q.Actor == e.Data.Actor) &&
		!e.Time.Before(q.From) && (q.To.IsZero() || e.Time.Before(q.To))
}

type change struct {
	RequestID string
	Version   int64
	Instance  events.Instance
	From      string
}

func (r recount) lives() map[string][]change {
	lives := map[string][]change{}
	for _, e := range r.events {
		for _, image := range instancesOf(e) {
			step := change{RequestID: e.Data.RequestID, Version: image.Version, Instance: image.Instance}
			if i := slices.IndexFunc(e.Data.Postings, func(p events.Posting) bool { return p.InstanceID == image.InstanceID }); i >= 0 {
				step.From = e.Data.Postings[i].From
			}
			lives[image.InstanceID] = append(lives[image.InstanceID], step)
		}
	}
	for _, life := range lives {
		slices.SortFunc(life, func(a, b change) int { return cmp.Compare(a.Version, b.Version) })
	}
	return lives
}

type sale struct {
	event         *events.Event
	seller, buyer string
	goods         []events.Posting
	paid          events.Posting
}

func noticeOf(e *events.Event, kind string) (events.Notice, bool) {
	i := slices.IndexFunc(e.Data.Notices, func(n events.Notice) bool { return n.Kind == kind })
	if i < 0 {
		return events.Notice{}, false
	}
	return e.Data.Notices[i], true
}

// deposits returns what each escrow was given by the command of a type that opened it.
func (r recount) deposits(command string) map[string][]events.Posting {
	deposits := map[string][]events.Posting{}
	for _, e := range r.events {
		for _, p := range e.Data.Postings {
			if e.Data.Command == command {
				deposits[p.To] = append(deposits[p.To], p)
			}
		}
	}
	return deposits
}

func (r recount) sales() (sales []sale) {
	listed := r.deposits("market.list")
	for _, e := range r.events {
		sold, ok := noticeOf(e, events.NoticeSold)
		if !ok {
			continue
		}
		won, _ := noticeOf(e, events.NoticeWon)
		s := sale{event: e, seller: sold.PlayerID, buyer: cmp.Or(won.PlayerID, e.Subject), goods: listed[sold.About]}
		for _, p := range e.Data.Postings {
			if p.From == sold.About && !slices.ContainsFunc(s.goods, func(g events.Posting) bool { return g.Asset == p.Asset }) {
				s.paid.Asset, s.paid.Amount = p.Asset, s.paid.Amount+p.Amount
			}
		}
		sales = append(sales, s)
	}
	return sales
}

func (r recount) transfers() map[string]query.Transfer {
	transfers, counted := map[string]query.Transfer{}, map[string]*events.Event{}
	pass := func(e *events.Event, from, to, via string, p events.Posting) {
		key := from + " " + to + " " + p.Asset + " " + via
		t, known := transfers[key]
		if !known {
			t = query.Transfer{From: from, To: to, Asset: p.Asset, Via: via, First: e.Time}
		}
		if t.Amount, t.Last = plus(t.Amount, p.Amount), e.Time; counted[key] != e {
			t.Count++
		}
		transfers[key], counted[key] = t, e
	}
	sent := r.deposits("mail.send")
	for _, e := range r.events {
		accepted, isTrade := noticeOf(e, events.NoticeTradeAccepted)
		for _, p := range e.Data.Postings {
			switch {
			case kindOf(p.From) == "guild" && kindOf(p.To) == "sink":
			case kindOf(p.From) == "guild" || kindOf(p.To) == "guild":
				pass(e, p.From, p.To, "guild", p)
			case sent[p.From] != nil && kindOf(p.To) == "player":
				pass(e, sent[p.From][0].From, p.To, "mail", p)
			case isTrade && p.From == accepted.About:
				pass(e, "player:"+accepted.PlayerID, p.To, "trade", p)
			case isTrade:
				pass(e, p.From, "player:"+accepted.PlayerID, "trade", p)
			}
		}
	}
	for _, s := range r.sales() {
		for _, p := range s.goods {
			pass(s.event, "player:"+s.seller, "player:"+s.buyer, "market", p)
		}
		pass(s.event, "player:"+s.buyer, "player:"+s.seller, "market", s.paid)
	}
	return transfers
}

// row returns the row that fits, adding fresh if none does.
func row[T any](rows *[]T, fits func(T) bool, fresh T) *T {
	i := slices.IndexFunc(*rows, fits)
	if i < 0 {
		i, *rows = len(*rows), append(*rows, fresh)
	}
	return &(*rows)[i]
}

func (r recount) flows(asset string, length time.Duration) (flows []query.Flow, points []query.SupplyPoint) {
	var supply query.Total
	for _, e := range r.events {
		start := e.Time.Truncate(length)
		for _, p := range e.Data.Postings {
			for side, account := range []string{p.From, p.To} {
				if p.Asset != asset || kindOf(account) != "source" && kindOf(account) != "sink" {
					continue
				}
				key := query.Flow{Start: start, Direction: kindOf(account), Activity: idOf(account), Reason: e.Data.Reason}
				if direction := []string{"source", "sink"}[side]; key.Direction != direction {
					key.Direction, key.Activity = direction, "reversal"
				}
				flow := row(&flows, func(f query.Flow) bool { f.Amount = ""; return f == key }, key)
				flow.Amount = plus(flow.Amount, p.Amount)
				point := row(&points, func(p query.SupplyPoint) bool { return p.Start.Equal(start) },
					query.SupplyPoint{Start: start, Minted: "0", Burned: "0"})
				if key.Direction == "source" {
					point.Minted, supply = plus(point.Minted, p.Amount), plus(supply, p.Amount)
				} else {
					point.Burned, supply = plus(point.Burned, p.Amount), plus(supply, -p.Amount)
				}
				point.Supply = supply
			}
		}
	}
	slices.SortFunc(flows, func(a, b query.Flow) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Direction, b.Direction), cmp.Compare(a.Activity, b.Activity), cmp.Compare(a.Reason, b.Reason))
	})
	return flows, points
}

func (r recount) activity(length time.Duration) (activity []query.Activity, rejections []query.Rejections) {
	seen := map[string]bool{}
	for _, e := range r.events {
		if strings.HasPrefix(e.Data.RequestID, "satchel:") {
			continue
		}
		start := e.Time.Truncate(length)
		bucket := row(&activity, func(a query.Activity) bool { return a.Start.Equal(start) }, query.Activity{Start: start})
		bucket.Commands++
		if key := start.String() + e.Subject; !seen[key] {
			seen[key] = true
			bucket.Players++
		}
		if e.Data.Status == events.Rejected {
			bucket.Rejected++
			key := query.Rejections{Start: start, Code: e.Data.Error.Code}
			row(&rejections, func(r query.Rejections) bool { r.Count = 0; return r == key }, key).Count++
		}
	}
	slices.SortFunc(rejections, func(a, b query.Rejections) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Code, b.Code))
	})
	return activity, rejections
}

// candles has an asset's sales, which in these tests are all for gold.
func (r recount) candles(asset string, length time.Duration) (candles []query.Candle) {
	for _, s := range r.sales() {
		if slices.ContainsFunc(s.goods, func(p events.Posting) bool { return p.Asset != asset }) {
			continue
		}
		var units int64
		for _, p := range s.goods {
			units += p.Amount
		}
		start, price := s.event.Time.Truncate(length), float64(s.paid.Amount)/float64(units)
		c := row(&candles, func(c query.Candle) bool { return c.Start.Equal(start) }, query.Candle{Start: start, Open: price, Low: price})
		c.High, c.Low, c.Close = max(c.High, price), min(c.Low, price), price
		c.Volume, c.Turnover, c.Sales = plus(c.Volume, units), plus(c.Turnover, s.paid.Amount), c.Sales+1
	}
	return candles
}

// balances holds every account's balance of every asset. Sources' are negative.
func (r recount) balances() map[string]map[string]query.Total {
	balances := map[string]map[string]query.Total{}
	for _, e := range r.events {
		for _, p := range e.Data.Postings {
			if balances[p.Asset] == nil {
				balances[p.Asset] = map[string]query.Total{}
			}
			accounts := balances[p.Asset]
			accounts[p.From] = plus(accounts[p.From], -p.Amount)
			accounts[p.To] = plus(accounts[p.To], p.Amount)
		}
	}
	return balances
}

func holdersAmong(accounts map[string]query.Total) (holders []query.Holder) {
	for account, amount := range accounts {
		if kindOf(account) == "player" && amount != "0" {
			holders = append(holders, query.Holder{PlayerID: idOf(account), Amount: amount})
		}
	}
	slices.SortFunc(holders, func(a, b query.Holder) int {
		return cmp.Or(b.Amount.Int().Cmp(a.Amount.Int()), cmp.Compare(a.PlayerID, b.PlayerID))
	})
	return holders
}
