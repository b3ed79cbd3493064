package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/intake"
)

const (
	// profitBudget takes a few seconds to spend.
	profitBudget = 2_000_000_000
	maxLoops     = 10
	// maxListed bounds each list in the description of a loop.
	maxListed = 20
)

// loop is a mix of actions that loses no good and gains some.
type loop struct {
	actions []*action
	// times and gains are for doing the first action once.
	times []*big.Rat
	gains map[good]*big.Rat
}

type profitSearch struct {
	prizes map[good]bool
	work   budget
}

// warnOfProfit names the loops that are open at some time from now on.
func (l *loader) warnOfProfit(c *Catalog, now time.Time) {
	s := profitSearch{c.prizes(), profitBudget}
	actions, complete := l.actions(c)
	for range maxLoops {
		found := s.during(actions, Window{From: now})
		if found == nil {
			break
		}
		found.actions[0].at.problem("%v", found)
		// A sale or a table may be part of other loops too, which are separate mistakes.
		actions = slices.DeleteFunc(actions, func(a *action) bool {
			return a == found.actions[0] || a.chosen && slices.Contains(found.actions, a)
		})
	}
	if s.work == 0 || !complete {
		l.report(0, "the search for unlimited profit stopped at its limit of work, so there may be a loop that it did not find")
	}
}

// during finds a loop whose actions are all open at one moment of a window.
func (s *profitSearch) during(actions []*action, w Window) *loop {
	found := s.solve(slices.DeleteFunc(slices.Clone(actions), func(a *action) bool { return a.within(w).empty() }))
	if found == nil {
		return nil
	}
	shared := w
	for _, a := range found.actions {
		shared = shared.within(a.Window)
	}
	if !shared.empty() {
		return found
	}
	// One action closes before another opens, so each part of the window lacks one of them.
	if found = s.during(actions, Window{w.From, shared.From}); found != nil {
		return found
	}
	return s.during(actions, Window{shared.From, w.Until})
}

func (s *profitSearch) solve(actions []*action) *loop {
	const stepsToSift = 200
	var size int64
	for _, a := range actions {
		size += int64(len(a.net))
	}
	if !s.work.spend(stepsToSift * size) {
		s.work = 0
		return nil
	}
	actions = sustainable(actions)
	t := newTableau(&s.work)
	var goods []good
	rows := map[good]int{}
	// Any positive worth would do. This one makes a loop's gain show as currency where it can.
	worth := map[goodKind]*big.Rat{currencyGood: big.NewRat(1<<20, 1), itemGood: one.Exact}
	for i, a := range actions {
		for _, g := range slices.SortedFunc(maps.Keys(a.net), compareGoods) {
			if _, seen := rows[g]; !seen {
				rows[g], goods = len(actions)+len(goods), append(goods, g)
			}
			t.add(rows[g], i, a.net[g], one.Exact)
			if s.prizes[g] {
				t.add(gainRow, i, a.net[g], worth[g.kind])
			}
		}
	}
	mix := t.ray()
	if mix == nil {
		return nil
	}
	found := &loop{gains: map[good]*big.Rat{}}
	variables := slices.Sorted(maps.Keys(mix))
	for _, variable := range variables {
		amount := new(big.Rat).Quo(mix[variable], mix[variables[0]])
		if variable < len(actions) {
			found.actions, found.times = append(found.actions, actions[variable]), append(found.times, amount)
		} else if g := goods[variable-len(actions)]; s.prizes[g] {
			found.gains[g] = amount
		}
	}
	return found
}

func compareGoods(a, b good) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.id, b.id)) }

func (l *loop) String() string {
	var steps, gains []string
	for i, a := range l.actions {
		steps = append(steps, fmt.Sprintf("%s × %s (line %d)", rounded(l.times[i]), a.at.path, a.at.line))
	}
	for _, g := range slices.SortedFunc(maps.Keys(l.gains), compareGoods) {
		unit := " "
		if g.kind == itemGood {
			unit = " of item "
		}
		gains = append(gains, rounded(l.gains[g])+unit+intake.Echo(g.id))
	}
	return fmt.Sprintf("makes unlimited profit: %s gains %s on average", listed(steps, " + "), listed(gains, " and "))
}

func rounded(r *big.Rat) string { return new(big.Float).SetRat(r).Text('g', 6) }

func listed(parts []string, separator string) string {
	if more := len(parts) - maxListed; more > 0 {
		parts = append(parts[:maxListed], strconv.Itoa(more)+" more")
	}
	return strings.Join(parts, separator)
}
