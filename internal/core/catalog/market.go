package catalog

// maxExtendSeconds is a day.
const maxExtendSeconds = 24 * 60 * 60

func (v value) basisPoints() int64 { return v.whole(0, maxBasisPoints, 0) }

func (v value) market() Market {
	r := v.record("feeBasisPoints", "listingFeeBasisPoints", "minBidStepBasisPoints", "extendSeconds", "prices")
	market := Market{
		FeeBasisPoints:        r.optional("feeBasisPoints").basisPoints(),
		ListingFeeBasisPoints: r.added("listingFeeBasisPoints").basisPoints(),
		MinBidStepBasisPoints: r.added("minBidStepBasisPoints").basisPoints(),
		ExtendSeconds:         r.added("extendSeconds").whole(0, maxExtendSeconds, 0),
	}
	for _, item := range r.added("prices").byID() {
		if market.Prices == nil {
			market.Prices = map[string]map[string]Band{}
		}
		market.Prices[item.refer(item.key, "items", hasItem)] = item.priceBands()
	}
	return market
}

func (v value) priceBands() map[string]Band {
	bands := map[string]Band{}
	for _, currency := range v.byID() {
		currency.refuseAPool(currency.refer(currency.key, "currencies", hasCurrency))
		ends := currency.record("min", "max")
		bands[currency.key] = currency.band(ends.optional("min"), ends.optional("max"))
	}
	return bands
}
