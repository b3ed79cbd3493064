package query

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
)

// The length of a list of top holders.
const (
	DefaultHolders = 20
	MaxHolders     = 100
)

// Page is part of a roster, which gives each player a number. An asset's roster, named after it, holds
// what each player has of it. Players share pages so that a batch rewrites few documents.
type Page struct {
	Roster string `bson:"table" json:"roster"`
	// Top and TopPlayer are the page's leading row, and are absent if it is empty.
	// The n leading rows of a roster lie on the n pages that lead by these.
	Top       Total  `bson:"top,omitempty" json:"top,omitempty"`
	TopPlayer string `bson:"topPlayer,omitempty" json:"topPlayer,omitempty"`
	// Rows has a line for each player: the id, a tab and the number.
	Rows string `bson:"rows" json:"rows"`
}

// Holder is what one player has of an asset in wallet, bag and equipment. Escrow does not count.
type Holder struct {
	PlayerID string `json:"playerId"`
	Amount   Total  `json:"amount"`
}

// Holders returns the page's rows.
func (p Page) Holders() iter.Seq[Holder] {
	return func(yield func(Holder) bool) {
		for line := range strings.Lines(p.Rows) {
			player, amount, _ := strings.Cut(line[:len(line)-1], "\t")
			if !yield(Holder{player, Total(amount)}) {
				return
			}
		}
	}
}

// Rank orders holders by amount, the largest first, and then by id.
func Rank(a, b Holder) int {
	return cmp.Or(b.Amount.compare(a.Amount), strings.Compare(a.PlayerID, b.PlayerID))
}

// TopHolders returns the players who now have the most of an asset.
func (r *Reader) TopHolders(ctx context.Context, asset string, limit int) ([]Holder, error) {
	if err := cmp.Or(requireAsset(asset), bounded("limit", &limit, DefaultHolders, MaxHolders)); err != nil {
		return nil, err
	}
	pages, err := read(ctx, r, EconomyView, func(ctx context.Context, tables Tables) ([]Page, error) {
		return tables.LeadingPages(ctx, asset, limit)
	})
	holders := []Holder{}
	for _, page := range pages {
		holders = slices.AppendSeq(holders, page.Holders())
	}
	slices.SortFunc(holders, Rank)
	return holders[:min(limit, len(holders))], err
}
