package clawback

import (
	"cmp"
	"math"
	"math/bits"
)

// holding is one asset in one account.
type holding struct{ account, asset name }

// lot is an amount of tainted goods, with the player who answers for them if they are used up:
// whoever last paid for them with clean goods, or an exploiter who has held them since.
type lot struct {
	amount     int64
	answerable name
}

type taintedInstance struct {
	holding
	answerable name
}

// payment is an amount that left a holding.
type payment struct {
	holding
	amount int64
}

// stake is one asset that one member has in a vault.
type stake struct {
	holding
	member name
}

// trace follows taint through a script.
type trace struct {
	*names
	// balances start as they were before the script. Those of escrows other than vaults start at 0.
	balances map[holding]int64
	stakes   map[stake]int64
	// listingFees are by order id, until they are given back.
	listingFees map[string]payment
	// holders and shields are the survey's.
	holders map[name]name
	shields map[name]int64
	// runs says how each earlier run bears on this incident.
	runs map[name]relation

	stacks     map[holding][]lot
	instances  map[name]taintedInstance
	exploiters map[name]bool
	// claims are the clean goods that a player paid in what is undone, less the tainted goods used up on their account.
	claims map[holding]int64
	// lost are the clean instances among those payments, with who paid each.
	lost map[name]holding
	// settled is what earlier runs gave, less what they took beyond tainted goods, by their relation.
	settled map[relation]map[holding]int64
}

// relation is how an earlier run bears on the incident.
type relation int8

const (
	unrelated relation = iota
	// overlapping selected some of the same steps, and so may have settled more than this incident asks.
	overlapping
	identical
)

func (t *trace) play(a *act) {
	switch kind := a.kind; {
	case kind == dealing || kind == exploiting || kind == reversing:
		t.deal(a)
	case kind == upkeep && t.instances[a.about].account != 0:
		for _, m := range a.moves {
			lots := t.withdraw(a, m)
			add(t.claims, holding{a.parties[first], m.asset}, m.amount-total(lots))
			// It will go back to its owner with what these bought.
			if _, returns := t.lost[a.about]; returns {
				t.useUp(m.asset, lots)
			}
		}
	case kind == repairing && t.runs[a.about] != unrelated:
		t.repair(a)
	default:
		for _, m := range a.moves {
			t.pass(a, m)
		}
	}
}

// voidListing gives a seller back the fee for an order, given by its account or that of its bid.
func (t *trace) voidListing(account name) {
	if t.is(account, orderKind) || t.is(account, bidKind) {
		id := idOf(t.texts[account])
		add(t.claims, t.listingFees[id].holding, t.listingFees[id].amount)
		delete(t.listingFees, id)
	}
}

func (t *trace) pass(a *act, m move) {
	lots := t.withdraw(a, m)
	t.deposit(a, m, lots)
	if m.to == 0 && m.instance == 0 && a.kind != confiscating && m.loss == 0 {
		t.useUp(m.asset, lots)
	}
}

func (t *trace) useUp(asset name, lots []lot) {
	for _, l := range lots {
		add(t.claims, holding{l.answerable, asset}, -l.amount)
	}
}

func (t *trace) repair(a *act) {
	settled := t.settled[t.runs[a.about]]
	for _, m := range a.moves {
		lots := t.withdraw(a, m)
		t.deposit(a, m, lots)
		t.voidListing(m.from)
		switch {
		case m.instance != 0:
		case m.from == 0 && m.to == 0:
			// It became a debt.
			add(settled, holding{a.parties[first], m.asset}, -m.amount)
		case m.from == 0 && t.is(m.to, guildKind):
			add(settled, holding{m.to, m.asset}, m.amount)
		case m.from == 0:
			add(settled, holding{a.parties[first], m.asset}, m.amount)
		case m.to == 0:
			add(settled, holding{cmp.Or(t.holders[m.from], m.from), m.asset}, total(lots)-m.amount)
		}
	}
}

// withdraw returns the tainted part of a move. The holder's own clean goods leave first.
func (t *trace) withdraw(a *act, m move) (taken []lot) {
	from := holding{m.from, m.asset}
	if m.instance != 0 {
		// It has come back already, or was a rental that its payer would have lost too.
		if m.from == 0 || m.loss == expired {
			delete(t.lost, m.instance)
		}
		if instance, tainted := t.instances[m.instance]; tainted {
			delete(t.instances, m.instance)
			return []lot{{1, t.answerable(m.from, instance.answerable)}}
		}
		return nil
	}
	if m.from == 0 {
		return nil
	}
	lots := t.stacks[from]
	tainted := total(lots)
	clean := max(0, t.balances[from]-tainted)
	own := stake{from, a.parties[first]}
	if t.is(m.from, guildKind) {
		clean = min(clean, t.stakes[own])
	}
	if a.kind == confiscating || a.kind == reversing || a.kind == repairing && t.runs[a.about] != unrelated {
		clean = 0
	}
	for due := min(tainted, m.amount-clean); due > 0; {
		part := lot{min(due, lots[0].amount), t.answerable(m.from, lots[0].answerable)}
		taken, due = append(taken, part), due-part.amount
		if lots[0].amount -= part.amount; lots[0].amount == 0 {
			lots = lots[1:]
		}
	}
	if t.stacks[from] = lots; len(lots) == 0 {
		delete(t.stacks, from)
	}
	lower(t.balances, from, m.amount)
	lower(t.stakes, own, m.amount-total(taken))
	return taken
}

// answerable is an exploiter again for what has come back to them, or a sale to a friend would clear them.
func (t *trace) answerable(holder, before name) name {
	if t.exploiters[holder] {
		return holder
	}
	return before
}

func (t *trace) deposit(a *act, m move, lots []lot) {
	to := holding{m.to, m.asset}
	if len(lots) > 0 && t.is(m.to, orderKind) {
		t.voidListing(m.to)
	}
	switch {
	case m.to == 0:
	case m.instance == 0:
		add(t.balances, to, m.amount)
		if t.is(m.to, guildKind) && m.from != 0 {
			add(t.stakes, stake{to, a.parties[first]}, m.amount-total(lots))
		}
		for _, l := range lots {
			held := t.stacks[to]
			if last := len(held) - 1; last >= 0 && held[last].answerable == l.answerable {
				held[last].amount += l.amount
			} else {
				t.stacks[to] = append(held, l)
			}
		}
	case len(lots) > 0:
		t.instances[m.instance] = taintedInstance{to, lots[0].answerable}
	}
}

func total(lots []lot) (sum int64) {
	for _, l := range lots {
		sum += l.amount
	}
	return sum
}

// add stops at the ends of an int64, which an exploit that prints money can reach.
func add[K comparable](amounts map[K]int64, key K, amount int64) {
	switch sum := amounts[key] + amount; {
	case amount > 0 && sum < amounts[key]:
		amounts[key] = math.MaxInt64
	case amount < 0 && sum > amounts[key]:
		amounts[key] = -math.MaxInt64
	case sum == 0:
		delete(amounts, key)
	default:
		amounts[key] = sum
	}
}

// lower stops at 0.
func lower[K comparable](amounts map[K]int64, key K, amount int64) {
	add(amounts, key, -min(amount, amounts[key]))
}

// share is amount×part/whole, rounded up. Part is no more than whole.
func share(amount, part, whole int64) int64 {
	high, low := bits.Mul64(uint64(amount), uint64(part))
	quotient, rest := bits.Div64(high, low, uint64(whole))
	return int64(quotient + min(rest, 1))
}
