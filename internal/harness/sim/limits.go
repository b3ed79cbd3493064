package sim

import (
	"strings"

	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// purchase is what a limit counts.
type purchase struct {
	player, offer string
	// day is the same from one reset to the next, or 0 for all time.
	day int64
}

type use struct {
	purchase
	count int64
}

// checkLimits holds a player to the catalog's caps, maxOwned and limits on offers.
func (m *model) checkLimits(event *events.Event, known *history) {
	account := "player:" + event.Subject
	for _, posting := range event.Data.Postings {
		if held := m.books[holding{account, posting.Asset}]; held > m.mostOf(posting.Asset) {
			m.failf("bounded", "%s has %d %s", event.Subject, held, posting.Asset)
		}
	}
	for _, step := range event.Data.Steps {
		offer := m.catalog.Offers[step.OfferID]
		if offer == nil {
			continue
		}
		count := func(day, limit int64) {
			key := purchase{event.Subject, step.OfferID, day}
			known.counted = append(known.counted, use{key, step.Count})
			if m.bought[key] += step.Count; m.bought[key] > limit {
				m.failf("bounded", "%+v was bought %d times", key, m.bought[key])
			}
		}
		if offer.LimitPerPlayer > 0 {
			count(0, offer.LimitPerPlayer)
		}
		if offer.Limit != nil {
			count(m.catalog.Reset.End(offer.Limit.Per, event.Time).Unix(), offer.Limit.Count)
		}
	}
}

func (m *model) mostOf(asset string) int64 {
	switch kind, id, _ := strings.Cut(asset, ":"); {
	case kind == "currency" && m.catalog.Currencies[id] == nil:
		return 0
	case kind == "currency":
		return m.catalog.Currencies[id].Cap
	case kind == "item" && m.catalog.Items[id].MaxOwned > 0:
		return m.catalog.Items[id].MaxOwned
	}
	return commands.MaxAmount
}
