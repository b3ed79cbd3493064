package clawback

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// The kinds of account.
const (
	playerKind = "player"
	mailKind   = "mail"
	tradeKind  = "trade"
	orderKind  = "order"
	guildKind  = "guild"
	sourceKind = "source"
	sinkKind   = "sink"
	// bidKind is no posting's. It keeps what is paid into an order apart from what the order sells.
	bidKind = "bid"
)

// What accrues, and what pays a debt, is posted beside a step and is no part of it.
const (
	regenSource = "source:regen"
	debtSink    = events.SinkDebt
)

const seizeSink = "sink:seize"

func kindOf(account string) string {
	kind, _, _ := strings.Cut(account, ":")
	return kind
}

func idOf(account string) string {
	_, id, _ := strings.Cut(account, ":")
	return id
}

// step is one of an event's, with its postings.
type step struct {
	events.Step
	postings []events.Posting
}

// makes reports whether the step brought new goods into the game.
func (s step) makes() bool {
	for _, p := range s.postings {
		if kindOf(p.From) == sourceKind && p.From != regenSource && p.From != "source:duplicate" && kindOf(p.To) != sinkKind {
			return true
		}
	}
	return false
}

// images finds an event's escrows by their accounts.
type images map[string]state.Document

func imagesOf(e *state.Event) images {
	effects := &e.Data.Replay.Effects
	if len(effects.Mail)+len(effects.Trades)+len(effects.Orders) == 0 {
		return nil
	}
	found := images{}
	for _, mail := range effects.Mail {
		found[mailKind+":"+mail.ID] = mail
	}
	for _, trade := range effects.Trades {
		found[tradeKind+":"+trade.ID] = trade
	}
	for _, order := range effects.Orders {
		found[orderKind+":"+order.ID] = order
	}
	return found
}

func paysUpkeep(postings []events.Posting) bool {
	return slices.ContainsFunc(postings, func(p events.Posting) bool { return p.To == "sink:upgrade" || p.To == "sink:repair" })
}

// stepsOf divides all of an event's postings among its steps.
func stepsOf(e *state.Event, escrows images) (steps []step) {
	data := &e.Data.Data
	switch isBatch := data.Command == (commands.Batch{}).CommandType(); {
	case len(data.Steps) > 0:
		for i, s := range data.Steps {
			steps = append(steps, step{s, data.PostingsOf(i)})
		}
	case isBatch:
		steps = guessSteps(data.Postings, escrows)
	default:
		steps = []step{{events.Step{Command: data.Command}, data.Postings}}
	}
	// Format 1 does not name what was upgraded or repaired, but an event that changed one instance does.
	if changed := e.Data.Replay.Effects.Instances; len(data.Steps) == 0 && len(changed) == 1 {
		for i := range steps {
			if paysUpkeep(steps[i].postings) {
				steps[i].InstanceID = changed[0].InstanceID
			}
		}
	}
	return steps
}

// guessSteps divides a format 1 batch, which names no steps. Each step takes from the player before
// it gives, and keeps to one shop, workshop or escrow.
func guessSteps(postings []events.Posting, escrows images) (steps []step) {
	var place string
	for i, p := range postings {
		here := placeOf(p, escrows)
		if p.To == "sink:fee" || here == "loot" && place == "use" {
			here = place
		}
		if i == 0 || here != place || kindOf(p.From) == playerKind && kindOf(postings[i-1].From) != playerKind {
			steps = append(steps, step{})
		}
		last := &steps[len(steps)-1]
		place, last.postings = here, append(last.postings, p)
	}
	return steps
}

func placeOf(p events.Posting, escrows images) string {
	mail, _ := escrows[p.To].(*state.Mail)
	switch from := kindOf(p.From); {
	case from == sourceKind:
		return idOf(p.From)
	case from != playerKind:
		return p.From
	case kindOf(p.To) == sinkKind:
		return idOf(p.To)
	case mail != nil:
		return cmp.Or(mail.About, p.To)
	}
	return p.To
}

// feeBeside is what the step that listed an order paid for that.
func feeBeside(steps []step, order string) int64 {
	for _, s := range steps {
		listed := slices.ContainsFunc(s.postings, func(p events.Posting) bool { return p.To == order })
		if i := slices.IndexFunc(s.postings, func(p events.Posting) bool { return p.To == "sink:fee" }); listed && i >= 0 {
			return s.postings[i].Amount
		}
	}
	return 0
}

// bought reports whether a format 1 step paid and got just what some number of an offer would.
func (s step) bought(offer *catalog.Offer) bool {
	paid, got := map[string]int64{}, map[string]int64{}
	for _, p := range s.postings {
		if p.To == "sink:shop" {
			paid[p.Asset] += p.Amount
		} else if p.From == "source:shop" {
			got[p.Asset] += p.Amount
		}
	}
	var count int64
	for asset, amount := range assetsOf(offer.Gives) {
		count = got[asset] / amount
	}
	each := func(one, all int64) bool { return all%one == 0 && all/one == count }
	return count > 0 && maps.EqualFunc(assetsOf(offer.Gives), got, each) && maps.EqualFunc(assetsOf(offer.Price), paid, each)
}

// assetsOf adds up the currencies and items of goods as postings name them.
func assetsOf(goods commands.Goods) map[string]int64 {
	assets := map[string]int64{}
	for id, amount := range goods.Currencies {
		assets["currency:"+id] = amount
	}
	for _, item := range goods.Items {
		assets["item:"+item.TemplateID] += item.Quantity
	}
	return assets
}
