package catalog

import "maps"

// retired says, of the definitions that earlier catalogs had and this one lacks, which were bound.
type retired struct {
	currencies, items map[string]bool
	// hashes are those of the earlier catalogs.
	hashes map[string]bool
}

// Follow notes what an earlier catalog knew of and this one does not define. Call it for each in the order
// of their use, and before this one is shared.
func (c *Catalog) Follow(earlier *Catalog) {
	if c.retired.items == nil {
		c.retired = retired{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	}
	maps.Copy(c.retired.currencies, earlier.retired.currencies)
	maps.Copy(c.retired.items, earlier.retired.items)
	maps.Copy(c.retired.hashes, earlier.retired.hashes)
	c.retired.hashes[earlier.Hash] = true
	for id, currency := range earlier.Currencies {
		if c.Currencies[id] == nil {
			c.retired.currencies[id] = currency.Bound
		}
	}
	for id, item := range earlier.Items {
		if c.Items[id] == nil {
			c.retired.items[id] = item.Bound
		}
	}
}

// Follows reports whether Follow has been told of a catalog.
func (c *Catalog) Follows(hash string) bool { return c.retired.hashes[hash] }

// BoundCurrency goes by a currency's last definition, if one is known.
func (c *Catalog) BoundCurrency(id string) (bound, known bool) {
	if currency := c.Currencies[id]; currency != nil {
		return currency.Bound, true
	}
	bound, known = c.retired.currencies[id]
	return bound, known
}

// BoundItem goes by an item's last definition, if one is known.
func (c *Catalog) BoundItem(id string) (bound, known bool) {
	if item := c.Items[id]; item != nil {
		return item.Bound, true
	}
	bound, known = c.retired.items[id]
	return bound, known
}
