package processor

import (
	"cmp"
	"fmt"
	"time"
)

// Status is what other goroutines may know of a lane.
type Status struct {
	// Problem says why some partition is not being served, or is nil.
	Problem error
	// at is when the lane last finished a step.
	at time.Time
	// partitions holds those whose offset the lane has learnt.
	partitions map[int]standing
}

type standing struct {
	// offset is the next to commit, and end the high watermark at the last read.
	offset, end int64
	owned       bool
	held        hold
}

// hold is why a partition is not moving. It is empty if nothing holds it.
type hold string

const (
	heldStopped         hold = "stopped"
	heldFailing         hold = "failing"
	heldUnreadable      hold = "unreadable"
	heldUnowned         hold = "unowned"
	heldOpenTransaction hold = "open_transaction"
)

var holds = []hold{heldStopped, heldFailing, heldUnreadable, heldUnowned, heldOpenTransaction}

// Status is safe to call from any goroutine.
func (l *Lane) Status() Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status
}

func (p *partition) problem(now time.Time) (hold, error) {
	switch {
	case p.stuck && p.progress.Stuck != "":
		return heldStopped, p.blocked
	case !p.owned():
		return heldUnowned, p.blocked
	case p.failures >= splitAfter:
		return heldFailing, fmt.Errorf("partition %d fails again and again, so its batches are being split: %w", p.number, p.cause)
	}
	if err := p.trouble.lasting(now); err != nil {
		return heldUnreadable, err
	}
	return "", nil
}

// report logs a problem once, however many steps it lasts.
func (l *Lane) report() {
	status := Status{at: l.Clock.Now(), partitions: make(map[int]standing, len(l.partitions))}
	for _, p := range l.partitions {
		held, problem := p.problem(status.at)
		if p.located {
			status.partitions[p.number] = standing{offset: p.progress.Offset, end: p.end, owned: p.owned(), held: held}
		}
		status.Problem = cmp.Or(status.Problem, problem)
	}
	l.mu.Lock()
	last := l.status.Problem
	l.status = status
	l.mu.Unlock()
	switch {
	case status.Problem != nil && (last == nil || last.Error() != status.Problem.Error()):
		l.Logger.Error().Err(status.Problem).Msg("not serving")
	case status.Problem == nil && last != nil:
		l.Logger.Info().Int("partitions", len(l.partitions)).Msg("serving")
	}
}
