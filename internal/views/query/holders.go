package query

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// PagesCollection holds [Page] documents.
const PagesCollection = "pages"

// The length of a list of top holders.
const (
	DefaultHolders = 20
	MaxHolders     = 100
)

// Page is part of a table that gives each player a number. An asset's table, named after it, holds
// what each player has of it. Players share pages so that a batch rewrites few documents.
type Page struct {
	ID    string `bson:"_id"`
	Table string `bson:"table"`
	// Top and TopPlayer are the page's leading row, and are absent if it is empty.
	// The n leading rows of a table lie on the n pages that lead by these.
	Top       *bson.Decimal128 `bson:"top,omitempty"`
	TopPlayer string           `bson:"topPlayer,omitempty"`
	// Rows has a line for each player: the id, a tab and the number.
	Rows string `bson:"rows"`
}

// PagesIndex finds a table's leading pages.
var PagesIndex = bson.D{{Key: "table", Value: 1}, {Key: "top", Value: -1}, {Key: "topPlayer", Value: 1}}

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
	var pages []Page
	err := r.registry.Snapshot(ctx, func(ctx context.Context) (err error) {
		pages, err = find[Page](ctx, r, EconomyView, PagesCollection, bson.M{"table": asset},
			options.Find().SetSort(PagesIndex[1:]).SetLimit(int64(limit)))
		return err
	})
	holders := []Holder{}
	for _, page := range pages {
		holders = slices.AppendSeq(holders, page.Holders())
	}
	slices.SortFunc(holders, Rank)
	return holders[:min(limit, len(holders))], err
}
