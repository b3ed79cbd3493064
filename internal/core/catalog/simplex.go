package catalog

import (
	"maps"
	"math/big"
	"slices"
)

// tableau looks for a mix of actions that loses no good and gains some, by the simplex method on
// sparse rows. The arithmetic is exact, so a loop that only breaks even is never taken for a gain.
//
// The variables are how often each action is done, then how much of each good is left over. None
// may be negative. Since doing nothing is always possible, the gain is either 0 or unbounded.
type tableau struct {
	work *budget
	// rows gives each basic variable, and the gain, as a sum of multiples of the other variables.
	rows map[int]terms
	// holders lists the rows that each variable appears in.
	holders map[int]map[int]bool
	// rising holds every variable that would raise the gain, and some that no longer would.
	rising []int
}

type terms map[int]*big.Rat

const gainRow = -1

func newTableau(work *budget) *tableau {
	return &tableau{work: work, rows: map[int]terms{}, holders: map[int]map[int]bool{}}
}

// add adds x × y to a variable's multiple in a row. It does nothing once the work has run out.
func (t *tableau) add(row, variable int, x, y *big.Rat) {
	const bookkeeping = 200
	old, steps := t.rows[row][variable], bookkeeping+fractionSteps(x, y)
	if old != nil {
		steps += fractionSteps(old, x)
	}
	if !t.work.spend(steps) {
		*t.work = 0
		return
	}
	sum := new(big.Rat).Mul(x, y)
	if old != nil {
		sum.Add(sum, old)
	}
	if sum.Sign() == 0 {
		delete(t.rows[row], variable)
		delete(t.holders[variable], row)
		return
	}
	if t.rows[row] == nil {
		t.rows[row] = terms{}
	}
	if t.holders[variable] == nil {
		t.holders[variable] = map[int]bool{}
	}
	t.rows[row][variable], t.holders[variable][row] = sum, true
	if row == gainRow && sum.Sign() > 0 && (old == nil || old.Sign() < 0) {
		t.rising = append(t.rising, variable)
	}
}

// ray returns the variables of a mix that gains, or nil if there is none or the work ran out.
func (t *tableau) ray() terms {
	// Short rows keep the tableau sparse, but only Bland's rule, the lowest variable first, cannot cycle.
	for freeChoices := 4 * len(t.rows); *t.work > 0; freeChoices-- {
		entering, found := t.entering(freeChoices <= 0)
		if !found {
			return nil
		}
		mix, leaving := terms{entering: one.Exact}, gainRow
		cost := func(row int) int { return len(t.rows[row]) * min(max(freeChoices, 0), 1) }
		for row := range t.holders[entering] {
			mix[row] = t.rows[row][entering]
			if mix[row].Sign() < 0 && (leaving == gainRow || cost(row) < cost(leaving) || cost(row) == cost(leaving) && row < leaving) {
				leaving = row
			}
		}
		if leaving == gainRow {
			delete(mix, gainRow)
			return mix
		}
		t.pivot(leaving, entering)
	}
	return nil
}

func (t *tableau) entering(lowest bool) (variable int, found bool) {
	if lowest {
		t.work.spend(min(20*int64(len(t.rising)), int64(*t.work)))
		slices.Sort(t.rising)
	}
	for len(t.rising) > 0 {
		variable, t.rising = t.rising[0], t.rising[1:]
		if gain := t.rows[gainRow][variable]; gain != nil && gain.Sign() > 0 {
			return variable, true
		}
	}
	return 0, false
}

// pivot solves the leaving variable's row for the entering one, and puts that into the other rows.
func (t *tableau) pivot(leaving, entering int) {
	old := t.rows[leaving]
	delete(t.rows, leaving)
	inverse := new(big.Rat).Inv(old[entering])
	t.add(entering, leaving, inverse, one.Exact)
	inverse.Neg(inverse)
	for variable, multiple := range old {
		delete(t.holders[variable], leaving)
		if variable != entering {
			t.add(entering, variable, multiple, inverse)
		}
	}
	variables := slices.Sorted(maps.Keys(t.rows[entering]))
	for row := range t.holders[entering] {
		if *t.work == 0 {
			return
		}
		multiple := t.rows[row][entering]
		delete(t.rows[row], entering)
		for _, variable := range variables {
			t.add(row, variable, multiple, t.rows[entering][variable])
		}
	}
	delete(t.holders, entering)
}
