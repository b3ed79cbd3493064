package state

// CurrentPrice is what the goods would sell for now: a fixed price, or an auction's highest bid, or
// its opening bid until there is one.
func (o *Order) CurrentPrice() int64 { return max(o.Price, o.Bid) }

// UnitPrice is CurrentPrice for one unit, or 0 if the order bundles different assets.
func (o *Order) UnitPrice() float64 {
	var units int64
	assets := len(o.Goods.Currencies)
	for _, amount := range o.Goods.Currencies {
		units += amount
	}
	for i, lot := range o.Lots {
		if units += lot.Quantity; i == 0 || lot.TemplateID != o.Lots[0].TemplateID {
			assets++
		}
	}
	if assets != 1 || units <= 0 {
		return 0
	}
	return float64(o.CurrentPrice()) / float64(units)
}
