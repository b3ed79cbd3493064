package rules

import (
	"errors"

	"github.com/satchel/satchel/internal/core/catalog"
)

// maxWork is a command's budget. What counts towards it follows from the state and the command
// alone: never from a roll, the clock or what happens to be loaded.
const maxWork = catalog.MaxWork

// What things cost, in units of roughly 100 ns. BenchmarkSlowest compares them with the clock.
const (
	commandWork  = 40
	stepWork     = 5
	entryWork    = 3
	postingWork  = 6
	affixWork    = 6
	documentWork = 20
	slotWork     = 3
	// searchWork is for a search of the stored bag, and queryWork for one of the store.
	searchWork = 12
	queryWork  = 20_000

	bytesPerWork       = 16
	comparisonsPerWork = 20
)

// spend counts work. The budget is checked after each step, so a step must be bounded by other limits.
func (d *draft) spend(count int, each int64) { d.work += int64(count) * each }

func (d *draft) workDone() int64 { return d.work + d.bag.work + int64(d.switches.looked) }

func (d *draft) workAtWorst() int64 { return sum(d.workDone(), d.keptWork) }

var errPostponed = errors.New("the command needs more patience")

// checkPatience takes the work that is about to be done.
func (d *draft) checkPatience(coming int64) error {
	if d.Patience > 0 && d.rng == nil && sum(d.workAtWorst(), coming) > d.Patience {
		return errPostponed
	}
	return nil
}

func (d *draft) checkWork() error {
	if work := d.workAtWorst(); work > maxWork {
		return overLimit("", "units of work in one command", work, maxWork)
	}
	return d.checkPatience(0)
}
