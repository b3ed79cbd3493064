package client

import (
	"context"
	"encoding/json"
	"time"

	"github.com/satchel/satchel/pkg/commands"
)

// Period selects the buckets, in UTC, that overlap a stretch of time. The zero value is the last 60 days.
type Period struct {
	// Resolution is "minute", "hour" or "day".
	Resolution string
	From, To   time.Time
}

func (p Period) with(name, value string) parameters {
	return parameters{name: value, "resolution": p.Resolution, "from": moment(p.From), "to": moment(p.To)}
}

// Sale is what one offer sold in one bucket. Sums are whole numbers that can pass an int64.
type Sale struct {
	Start   time.Time `json:"start"`
	OfferID string    `json:"offerId"`
	// Purchases sums the counts bought, and Buyers is how many different players bought them.
	Purchases json.Number `json:"purchases,string"`
	Buyers    int64       `json:"buyers"`
	Spent     []Spending  `json:"spent"`
	// Refunds sums the counts reversed in this bucket, whenever they were bought. It is empty for none.
	Refunds json.Number `json:"refunds,string,omitempty"`
}

// Spending is an amount of an asset, such as "currency:gem_paid".
type Spending struct {
	Asset  string      `json:"asset"`
	Amount json.Number `json:"amount,string"`
	// Refunded is what reversals gave back, and is empty for none.
	Refunded json.Number `json:"refunded,string,omitempty"`
}

// Sales lists one offer's sales, or every offer's if offerID is empty, oldest first.
func (g *Gateway) Sales(offerID string, period Period) List[Sale] {
	return List[Sale]{g, "economy/sales", period.with("offerId", offerID)}
}

// DrawReport is what a loot table gave under one catalog.
type DrawReport struct {
	// Catalog is a hash, and Last the time of the latest draw.
	Catalog string    `json:"catalog"`
	Last    time.Time `json:"last"`
	// Draws counts the rolls of the table itself. Prizes has the nested tables' too.
	Draws  int64        `json:"draws"`
	Prizes []PrizeCount `json:"prizes"`
	// NoOdds, if set, says why the prizes have none.
	NoOdds string `json:"noOdds,omitempty"`
}

// PrizeCount is how often one entry or drop was won.
type PrizeCount struct {
	Table  string `json:"table"`
	Entry  int    `json:"entry"`
	Wins   int64  `json:"wins"`
	ByPity int64  `json:"byPity"`
	// Rate is the wins for each draw.
	Rate float64    `json:"rate"`
	Odds *PrizeOdds `json:"odds,omitempty"`
}

// PrizeOdds is a prize and its rates, as `satchel catalog odds` prints them.
type PrizeOdds struct {
	// Base goes by the weights alone, and WithPity is what one player gets in the long run.
	Base     float64        `json:"base"`
	WithPity float64        `json:"withPity"`
	Gives    commands.Goods `json:"gives,omitzero"`
	Loot     string         `json:"loot,omitempty"`
}

// Draws sums a loot table's openings over a period: a report for each catalog, the latest first.
func (g *Gateway) Draws(ctx context.Context, lootID string, period Period) ([]DrawReport, error) {
	reports, err := get[Page[DrawReport]](ctx, g, "economy/draws", period.with("lootId", lootID))
	return reports.Items, err
}
