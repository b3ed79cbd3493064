package processor

import (
	"context"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/store"
)

const (
	// One failure is most likely an outage. From the second in a row, the batch is suspected.
	splitAfter = 2
	stopAfter  = 3
	// A failure that took this long is too dear to repeat for each halving.
	slowFailure = time.Second
	// A partition that is stopped by what may pass is tried again after a pause that doubles.
	firstStopPause   = time.Second
	longestStopPause = 2 * time.Minute
)

// trial is a partition's present run of failed batches. Any progress ends it.
type trial struct {
	failures  int
	cause     error
	stopPause time.Duration
}

// split narrows a failure down over the next steps, between which other partitions are served:
// first to one partition, then by halves. It reports whether one command is left.
func (l *Lane) split(batch []*arrival, took time.Duration) (single bool) {
	turns, now := turnsOf(batch), l.Clock.Now()
	for _, turn := range turns {
		p := turn[0].partition
		p.doubted = max(p.doubted, len(turn))
	}
	if len(turns) == 1 {
		p := batch[0].partition
		p.limit, p.servedAt = max(1, len(batch)/2), now
		if p.heavy = took > heavyTurn; p.heavy {
			l.heavyAfter = now.Add(took)
		}
		if took > slowFailure {
			p.limit = 1
		}
	}
	if len(batch) > 1 {
		l.Metrics.retries.WithLabelValues("split").Inc()
	}
	return len(batch) == 1
}

// strike counts a failure that the batch may or may not have caused. If one command goes on
// failing, its partition is stopped for a while. Recording that takes a commit, so an outage of the
// database stops nothing.
func (l *Lane) strike(ctx context.Context, batch []*arrival, took time.Duration, cause error) error {
	suspected := false
	for _, turn := range turnsOf(batch) {
		p := turn[0].partition
		p.failures, p.cause = p.failures+1, cause
		suspected = suspected || p.failures >= splitAfter || p.doubted > 0
	}
	if !suspected || !l.split(batch, took) || batch[0].partition.failures < stopAfter {
		return nil
	}
	p := batch[0].partition
	pause := min(max(firstStopPause, 2*p.stopPause, 2*took), longestStopPause)
	if err := l.stopAt(ctx, batch[0], cause); err != nil {
		return err
	}
	p.stopPause, p.stuckUntil = pause, l.Clock.Now().Add(pause)
	p.blocked = p.stuckError()
	return nil
}

func (l *Lane) stopAt(ctx context.Context, a *arrival, cause error) error {
	p, stopped := a.partition, a.partition.progress
	stopped.Log, stopped.Offset = l.world.topics.commands.ID, a.Offset
	stopped.Stuck = fmt.Sprintf("the record at offset %d fails every time: %.1000s", a.Offset, cause)
	if a.request != nil {
		stopped.Stuck = fmt.Sprintf("request %q of player %q: %s", a.request.RequestID, a.request.PlayerID, stopped.Stuck)
	}
	if err := commitProgress(ctx, l.Store, store.Advance{Partition: p.number, Token: p.token, From: p.progress.Offset, To: stopped}); err != nil {
		return err
	}
	p.progress, p.stuck, p.stuckUntil = stopped, true, time.Time{}
	p.release(p.stuckError(), l.Clock.Now().Add(blockedPoll))
	return nil
}

// stopped reports whether a partition is to stay at the command that this lane stopped it at.
func (p *partition) stopped(now time.Time) bool {
	return p.stuck && p.progress.Stuck != "" && (p.stuckUntil.IsZero() || now.Before(p.stuckUntil))
}

func (p *partition) stuckError() error {
	remedy := "mend the cause and restart"
	if !p.stuckUntil.IsZero() {
		remedy = "mend the cause and it goes on by itself"
	}
	return fmt.Errorf("partition %d is stopped: %s; %s, or run `satchel partition skip --partition %d`", p.number, p.progress.Stuck, remedy, p.number)
}
