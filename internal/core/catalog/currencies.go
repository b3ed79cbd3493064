package catalog

import "github.com/satchel/satchel/pkg/commands"

func (v value) currencies() (currencies map[string]*Currency, pools map[string]*Pool) {
	currencies = map[string]*Currency{}
	entries := v.byID()
	v.atMost(maxCurrencies, entries)
	for _, entry := range entries {
		r := entry.record("name", "cap", "bound", "overflow", "regen", "spendFrom")
		if r.added("spendFrom").absent() {
			currencies[entry.key] = r.currency()
			continue
		}
		if pools == nil {
			pools = map[string]*Pool{} // An empty map would change the hash of every catalog.
		}
		pools[entry.key] = r.pool()
	}
	return currencies, pools
}

func (r record) currency() *Currency {
	currency := &Currency{
		Name:            r.optional("name").name(),
		Cap:             r.optional("cap").amount(commands.MaxAmount),
		Bound:           r.optional("bound").flag(),
		DiscardOverflow: oneOf(r.added("overflow"), "mail", "discard") == "discard",
	}
	if v := r.added("regen"); !v.absent() {
		regen := v.record("amount", "everySeconds", "upTo")
		currency.Regen = &Regen{
			Amount:       regen.required("amount").amount(0),
			EverySeconds: regen.required("everySeconds").whole(1, maxSeconds, 0),
			UpTo:         regen.required("upTo").amount(0),
		}
		if currency.Regen.UpTo > currency.Cap {
			regen.optional("upTo").problem("is %d, which is more than cap, %d", currency.Regen.UpTo, currency.Cap)
		}
	}
	return currency
}

func (r record) pool() *Pool {
	for _, key := range []string{"cap", "bound", "overflow", "regen"} {
		if v := r.optional(key); !v.absent() {
			v.problem("cannot go with spendFrom, since nobody holds this name: set it on the currencies listed")
		}
	}
	from := r.optional("spendFrom")
	r.places[place{from.key, r.key}] = from
	pool := &Pool{Name: r.optional("name").name(), SpendFrom: from.ids(maxCurrencies)}
	if len(from.node.Content) == 0 && from.node.Value == "" {
		from.problem("must have at least one entry")
	}
	for _, id := range pool.SpendFrom {
		from.refuseAPool(from.refer(id, "currencies", hasCurrency))
	}
	return pool
}

func (v value) refuseAPool(id string) {
	v.later = append(v.later, func(c *Catalog) {
		if pool := c.Pools[id]; pool != nil {
			v.problem("names %q, which has spendFrom and which nobody holds: name one of its currencies", id)
		}
	})
}
