package store

import "math"

// MarketQuery narrows a search by the fields that are set. Those about a lot must all hold for
// the same one.
type MarketQuery struct {
	Sort     MarketSort
	Currency string
	// MinPrice and MaxPrice bound the price as listed, which in an auction is the opening bid.
	MinPrice, MaxPrice int64
	// Current and Unit bound those prices. Unit needs TemplateID, and leaves out bundles.
	Current, Unit Bounds
	Auction       *bool
	// NotSellers leaves out those players' orders.
	NotSellers []string

	TemplateID      string
	MinUpgradeLevel int
	// MinValue and MaxValue bound the affix named by Stat.
	Stat               string
	MinValue, MaxValue *float64
}

// MarketSort names the price that a search is in the order of.
type MarketSort int

// ByUnitPrice needs a template, and leaves out bundles.
const (
	ByListedPrice MarketSort = iota
	ByCurrentPrice
	ByUnitPrice
)

// PerUnit reports whether the search is only of orders that have a price for each unit.
func (q MarketQuery) PerUnit() bool { return q.Sort == ByUnitPrice || q.Unit != Bounds{} }

// Bounds includes its ends. Nil is no bound.
type Bounds struct{ Min, Max *float64 }

// Range gives a missing end a value that no price passes.
func (b Bounds) Range() (least, most float64) {
	const pastAnyPrice = 1 << 62
	least, most = 0, pastAnyPrice
	if b.Min != nil {
		least = min(max(*b.Min, 0), pastAnyPrice)
	}
	if b.Max != nil {
		most = min(max(*b.Max, 0), pastAnyPrice)
	}
	return least, most
}

// Whole is the whole numbers within Range.
func (b Bounds) Whole() (least, most int64) {
	low, high := b.Range()
	return int64(math.Ceil(low)), int64(math.Floor(high))
}
