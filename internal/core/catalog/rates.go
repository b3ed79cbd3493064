package catalog

import (
	"maps"
	"slices"
)

// effort is the work that is left for rates. Without exact they go on as floats, and without
// states a table with soft or several pities has none.
type effort struct{ exact, states budget }

// rates returns how often each prize comes in a draw, or false if there is not the effort to say.
func (t *LootTable) rates(work *effort) ([]Rate, bool) {
	var rates []Rate
	pitied, plain, ok := t.longRun(work)
	if !ok {
		return nil, false
	}
	for _, entry := range t.Entries {
		rate := Rate{Base: ratio(entry.Weight, t.scale.all.total())}
		if entry.Pity != 0 {
			rate.WithPity, pitied = pitied[0], pitied[1:]
		} else {
			rate.WithPity = work.exact.mul(plain, ratio(entry.Weight, t.scale.plain.total()))
		}
		rates = append(rates, rate)
	}
	for _, drop := range t.Drops {
		chance := ratio(drop.Chance.fraction())
		rates = append(rates, Rate{chance, chance})
	}
	return rates, true
}

// longRun returns one player's share of draws for each entry with pity, and for the rest together.
func (t *LootTable) longRun(work *effort) (pitied []Number, plain Number, ok bool) {
	switch {
	case len(t.scale.pitied) == 0:
		return nil, one, true
	case len(t.scale.pitied) == 1 && t.Entries[t.scale.pitied[0]].Step == 0:
		// A wait reaches its kth draw with chance missᵏ⁻¹. Summing that directly keeps a long pity exact.
		miss := ratio(t.scale.plain.total(), t.scale.all.total())
		misses := work.exact.mul(miss, work.exact.powers(miss, t.Entries[t.scale.pitied[0]].Pity-1))
		wait := work.exact.add(one, misses)
		return []Number{work.exact.div(one, wait)}, work.exact.div(misses, wait), true
	}
	states, moves, ok := t.chain(work)
	if !ok {
		return nil, zero, false
	}
	visits, ok := stationary(moves, work)
	if !ok {
		return nil, zero, false
	}
	shares, total := slices.Repeat([]Number{zero}, len(t.scale.pitied)+1), zero
	for s, misses := range states {
		for k, points := range t.outcomes(misses) {
			shares[k] = work.exact.add(shares[k], work.exact.mul(visits[s], ratio(points, t.scale.points)))
		}
		total = work.exact.add(total, visits[s])
	}
	for k := range shares {
		shares[k] = work.exact.div(shares[k], total)
	}
	return shares[:len(shares)-1], shares[len(shares)-1], true
}

// counts is the values of a table's counters.
type counts [maxPityEntries]int64

// outcomes gives the chance of each entry with pity, and then that of the rest.
func (t *LootTable) outcomes(misses counts) []int64 {
	c := t.chances(misses[:])
	return append(c.pitied[:len(t.scale.pitied)], c.plain)
}

// chain lists in order the counts that keep coming back, and the chance that a draw leads from each to
// each. Counts past the point of certainty are taken as one.
func (t *LootTable) chain(work *effort) (states []counts, moves []map[int]Number, ok bool) {
	const stepsToVisit = 20
	winners := append(slices.Clone(t.scale.pitied), -1)
	after := func(misses counts, outcome int) counts {
		t.count(misses[:], winners[outcome])
		for k, i := range t.scale.pitied {
			misses[k] = min(misses[k], t.Entries[i].Pity-1)
		}
		return misses
	}
	// The first entry can always win, so a run of its wins leads here from anywhere.
	var start counts
	for k, i := range t.scale.pitied[1:] {
		start[k+1] = t.Entries[i].Pity - 1
	}
	states = []counts{start}
	places := map[counts]int{start: 0}
	for s := 0; s < len(states); s++ {
		if len(states) > maxStates || !work.states.spend(stepsToVisit) {
			return nil, nil, false
		}
		for outcome, points := range t.outcomes(states[s]) {
			next := after(states[s], outcome)
			if _, seen := places[next]; !seen && points > 0 {
				places[next], states = 0, append(states, next)
			}
		}
	}
	slices.SortFunc(states, func(a, b counts) int { return slices.Compare(a[:], b[:]) })
	for s, misses := range states {
		places[misses] = s
	}
	for _, misses := range states {
		row := map[int]Number{}
		for outcome, points := range t.outcomes(misses) {
			if points > 0 {
				work.exact.addTo(row, places[after(misses, outcome)], ratio(points, t.scale.points))
			}
		}
		moves = append(moves, row)
	}
	return states, moves, true
}

// maxStates bounds the memory of a chain.
const maxStates = 200_000

func (b *budget) addTo(row map[int]Number, to int, chance Number) {
	if held, ok := row[to]; ok {
		chance = b.add(held, chance)
	}
	row[to] = chance
}

// stationary returns how often a chain is in each state for each visit to the first, and uses up moves.
// It removes the states from the last (the Grassmann-Taksar-Heyman method), which needs no subtraction.
func stationary(moves []map[int]Number, work *effort) (visits []Number, ok bool) {
	type source struct {
		from  int
		share Number
	}
	sources := make([][]source, len(moves))
	for from, row := range moves {
		for to := range row {
			if from < to {
				sources[to] = append(sources[to], source{from: from})
			}
		}
	}
	for s := len(moves) - 1; s > 0; s-- {
		delete(moves[s], s)
		if !work.states.spend(int64(len(moves[s]) * (len(sources[s]) + 1))) {
			return nil, false
		}
		targets, leaving := slices.Sorted(maps.Keys(moves[s])), zero
		for _, to := range targets {
			leaving = work.exact.add(leaving, moves[s][to])
		}
		for i := range sources[s] {
			from := sources[s][i].from
			share := work.exact.div(moves[from][s], leaving)
			sources[s][i].share = share
			delete(moves[from], s)
			for _, to := range targets {
				if _, known := moves[from][to]; !known && from < to {
					sources[to] = append(sources[to], source{from: from})
				}
				work.exact.addTo(moves[from], to, work.exact.mul(share, moves[s][to]))
			}
		}
		moves[s] = nil
	}
	visits = slices.Repeat([]Number{zero}, len(moves))
	visits[0] = one
	for s := range visits {
		for _, source := range sources[s] {
			visits[s] = work.exact.add(visits[s], work.exact.mul(visits[source.from], source.share))
		}
	}
	return visits, true
}
