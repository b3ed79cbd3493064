package clawback

import (
	"cmp"
	"slices"
	"strings"
)

// leg is all of one asset that one party gave up, or gained, in a deal.
type leg struct {
	party side
	asset name
	gave  bool

	amount, tainted int64
	// undone counts down, as the moves of a leg take their share of it.
	undone int64
}

type legs []leg

func (l *legs) of(party side, asset name, gave bool) *leg {
	i := slices.IndexFunc(*l, func(g leg) bool { return g.party == party && g.asset == asset && g.gave == gave })
	if i < 0 {
		i, *l = len(*l), append(*l, leg{party: party, asset: asset, gave: gave})
	}
	return &(*l)[i]
}

// deal undoes as much of a deal as tainted goods paid for. What each party gained by that share becomes
// tainted, and the clean goods that they gave for it become their claim.
func (t *trace) deal(a *act) {
	var all legs
	var answerable [3]name
	tainted := make([]int64, len(a.moves))
	for i, m := range a.moves {
		if lots := t.withdraw(a, m); len(lots) > 0 {
			tainted[i], answerable[m.giver] = total(lots), cmp.Or(answerable[m.giver], lots[0].answerable)
		}
		if m.giver != neither {
			given := all.of(m.giver, m.asset, true)
			given.amount, given.tainted = given.amount+m.amount, given.tainted+tainted[i]
		}
		if m.taker != neither {
			all.of(m.taker, m.asset, false).amount += m.amount
		}
	}
	if a.kind == exploiting {
		t.exploiters[a.parties[first]], answerable[first] = true, a.parties[first]
	}
	part, whole := t.taintedShare(a, all)
	for i := range all {
		all[i].undone = share(all[i].amount, part, whole) - all[i].tainted
	}
	for i, m := range a.moves {
		var undone int64
		if m.giver != neither && part > 0 {
			t.voidListing(m.from)
			undone = all.of(m.giver, m.asset, true).take(m.amount - tainted[i])
			if paid := (holding{a.parties[m.giver], m.asset}); m.instance == 0 {
				add(t.claims, paid, undone)
			} else if undone > 0 {
				t.lost[m.instance] = paid
			}
		}
		// An instance that changes hands is undone for both parties, or for neither.
		if undone += tainted[i]; m.taker != neither && (m.instance == 0 || m.giver == neither) {
			undone = all.of(m.taker, m.asset, false).take(m.amount)
		}
		var lots []lot
		if undone > 0 {
			lots = []lot{{undone, cmp.Or(answerable[m.taker], a.parties[m.taker])}}
		}
		t.deposit(a, m, lots)
	}
}

func (l *leg) take(most int64) int64 {
	taken := min(most, l.undone)
	l.undone -= taken
	return taken
}

// taintedShare cuts a deal into as many like parts as its items allow, and counts those that it takes to
// hold all the tainted goods. Five potions make five parts, and a sword with five potions makes one.
func (t *trace) taintedShare(a *act, all legs) (part, whole int64) {
	if a.kind == exploiting {
		return 1, 1
	}
	least := all[0].amount
	for _, l := range all {
		if least = min(least, l.amount); strings.HasPrefix(t.texts[l.asset], "item:") {
			whole = gcd(whole, l.amount)
		}
	}
	// A part may have a fraction of a coin, but not less than one.
	if whole == 0 || least < whole {
		whole = gcd(whole, least)
	}
	for _, l := range all {
		part = max(part, share(whole, l.tainted, l.amount))
	}
	return part, whole
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
