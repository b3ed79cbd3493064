package clawback_test

import (
	"cmp"
	"maps"
	"slices"
)

// model applies the manual's rules to each single unit, from the first command on. It hears of
// commands, and never sees an event, a posting or a stored balance.
type model struct {
	// piles hold units, each "" if clean, and else the player who answers for it.
	piles map[string]parcel
	// owners says whose goods an escrow holds.
	owners map[string]string
	// deposited is each member's own goods in the vault.
	deposited   estates
	due         estates
	exploiters  map[string]bool
	touched     map[string]bool
	listingFees stuff
}

type parcel map[string][]string

const vault = "guild:g"

func newModel() *model {
	return &model{piles: map[string]parcel{}, owners: map[string]string{}, deposited: estates{}, due: estates{}, exploiters: map[string]bool{}, touched: map[string]bool{}, listingFees: stuff{}}
}

func dirty(units []string) []string {
	return slices.DeleteFunc(slices.Clone(units), func(unit string) bool { return unit == "" })
}

func (p parcel) stuff() stuff {
	s := stuff{}
	for key, units := range p {
		s[key] = int64(len(units))
	}
	return s
}

func (m *model) holds(account string) stuff {
	s := m.piles[account].stuff()
	for key, n := range s {
		if n == 0 {
			delete(s, key)
		}
	}
	return s
}

func (m *model) take(account, by string, s stuff) parcel {
	taken := parcel{}
	for key, n := range s {
		for range n {
			pile := m.piles[account][key]
			own := account != vault || m.deposited[by][key] > 0
			i := max(0, slices.IndexFunc(pile, func(unit string) bool { return (unit == "") == own }))
			if account == vault && own && pile[i] == "" {
				m.deposited.add(by, key, -1)
			}
			if pile[i] != "" && m.exploiters[account] {
				pile[i] = account
			}
			taken[key], m.piles[account][key] = append(taken[key], pile[i]), slices.Delete(pile, i, i+1)
		}
	}
	return taken
}

func (m *model) empty(account string) parcel { return m.take(account, "", m.holds(account)) }

func (m *model) put(account, owner string, p parcel) {
	if m.owners[account] = owner; m.piles[account] == nil {
		m.piles[account] = parcel{}
	}
	for key, units := range p {
		m.piles[account][key] = append(m.piles[account][key], units...)
		m.touched[owner] = m.touched[owner] || len(dirty(units)) > 0
	}
}

func (m *model) deposit(player string, s stuff) {
	p := m.take(player, player, s)
	for key, units := range p {
		m.deposited.add(player, key, int64(len(units)-len(dirty(units))))
	}
	m.put(vault, vault, p)
}

func (m *model) useUp(p parcel) {
	for key, units := range p {
		for _, answerable := range dirty(units) {
			if !isInstance(key) {
				m.due.add(answerable, key, -1)
			}
		}
	}
}

// void gives back an order's listing fee, once, if one of the parcels is tainted.
func (m *model) void(order string, parcels ...parcel) {
	if slices.ContainsFunc(parcels, func(p parcel) bool { return p.answerable() != "" }) {
		m.due.add(m.owners[order], "gold", m.listingFees[order])
		m.touched[m.owners[order]], m.listingFees[order] = true, 0
	}
}

// payFor is a cost of keeping some goods.
func (m *model) payFor(goods parcel, player string, cost stuff) {
	paid := m.take(player, player, cost)
	if goods.answerable() == "" {
		m.useUp(paid)
		return
	}
	for key, units := range paid {
		m.due.add(player, key, int64(len(units)-len(dirty(units))))
	}
	for id := range goods {
		if isInstance(id) && slices.ContainsFunc(slices.Collect(maps.Values(m.due)), func(due stuff) bool { return due[id] > 0 }) {
			m.useUp(paid)
		}
	}
}

// answerable goes by the order in which goods are posted: gold, items, instances.
func (p parcel) answerable() string {
	goods := p.stuff().goods()
	keys := []string{"gold"}
	for _, item := range goods.Items {
		keys = append(keys, item.TemplateID)
	}
	for _, key := range append(keys, goods.Instances...) {
		if units := dirty(p[key]); len(units) > 0 {
			return units[0]
		}
	}
	return ""
}

// party gave a parcel, and gets some stuff into an account.
type party struct {
	player  string
	gave    parcel
	gets    stuff
	account string
}

func (m *model) exploit(p party) {
	m.exploiters[p.player] = true
	m.taint(1, 1, p.player, p)
}

// deal finds by trial the finest cut of a deal, and the fewest parts that hold all that is tainted.
func (m *model) deal(parties ...party) {
	var items, coins []int64
	for _, p := range parties {
		for _, s := range []stuff{p.gave.stuff(), p.gets} {
			for key, n := range s {
				if key == "gold" {
					coins = append(coins, n)
				} else {
					items = append(items, n)
				}
			}
		}
	}
	finest := func(amounts []int64) int64 {
		whole := slices.Min(amounts)
		for slices.ContainsFunc(amounts, func(n int64) bool { return n%whole != 0 }) {
			whole--
		}
		return whole
	}
	if len(coins) > 0 && (len(items) == 0 || slices.Min(coins) < finest(items)) {
		items = append(items, slices.Min(coins))
	}
	whole, part := finest(items), int64(0)
	for _, p := range parties {
		for _, units := range p.gave {
			for part*int64(len(units)) < whole*int64(len(dirty(units))) {
				part++
			}
		}
	}
	for _, p := range parties {
		m.taint(part, whole, cmp.Or(p.gave.answerable(), p.player), p)
	}
}

func (m *model) taint(part, whole int64, answerable string, p party) {
	share := func(n int64) int64 { return (n*part + whole - 1) / whole }
	for key, units := range p.gave {
		m.due.add(p.player, key, share(int64(len(units)))-int64(len(dirty(units))))
	}
	got := parcel{}
	for key, n := range p.gets {
		got[key] = slices.Concat(make([]string, n-share(n)), slices.Repeat([]string{answerable}, int(share(n))))
	}
	m.touched[p.player] = m.touched[p.player] || part > 0
	m.put(p.account, p.player, got)
}

// afterwards is what a clawback should leave.
func (m *model) afterwards() estates {
	all := estates{}
	for account, pile := range m.piles {
		for key, units := range pile {
			all.add(m.owners[account], key, int64(len(units)-len(dirty(units))))
		}
	}
	for player, s := range m.due {
		for key, n := range s {
			if n > 0 || m.exploiters[player] {
				all.add(player, key, n)
			}
		}
	}
	return all
}
