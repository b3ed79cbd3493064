package fold

import (
	"strings"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// foldHoldings keeps a roster for each asset. Only a player's own commands post to their account,
// and those come in order, so no holding is ever negative.
func foldHoldings(batch []*events.Event) Change {
	type holding struct{ asset, player string }
	changes := make(map[holding]*total, len(batch))
	for _, e := range batch {
		for _, p := range e.Data.Postings {
			if player, ok := strings.CutPrefix(p.From, "player:"); ok {
				at(changes, holding{p.Asset, player}).add(-p.Amount)
			}
			if player, ok := strings.CutPrefix(p.To, "player:"); ok {
				at(changes, holding{p.Asset, player}).add(p.Amount)
			}
		}
	}
	holders := map[string][]string{}
	for key := range changes {
		holders[key.asset] = append(holders[key.asset], key.player)
	}
	return renumbering{holders, func(asset, player string, held query.Total) query.Total {
		sum := held.Int()
		return query.Total(sum.Add(sum, &changes[holding{asset, player}].n).String())
	}}
}
