package processor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// boundsTimeout lets the gauges follow the lanes while no broker answers.
const boundsTimeout = 3 * time.Second

// crew is the lanes of one assignment.
type crew struct {
	Config
	lanes      []*Lane
	watermarks *watermarks
}

func (c *crew) standings() map[int]standing {
	all := map[int]standing{}
	for _, lane := range c.lanes {
		maps.Copy(all, lane.Status().partitions)
	}
	return all
}

// measureLag keeps the gauges of some partitions up to date until ctx ends, whatever their lanes do.
func (c *crew) measureLag(ctx context.Context, numbers []int) {
	var reported bool
	for {
		c.sample(ctx, numbers)
		for number, s := range c.standings() {
			bounds, heldOpen := c.watermarks.last(number)
			if s.held == "" && heldOpen {
				s.held = heldOpenTransaction
			}
			c.Metrics.stands(number, max(0, max(bounds.HighWatermark, s.end)-s.offset), s.held)
		}
		open := c.openTransaction()
		if open != nil && !reported {
			c.Logger.Error().Err(open).Msg("not serving")
		}
		if reported = open != nil; c.Clock.Sleep(ctx, reportEvery) != nil {
			return
		}
	}
}

func (c *crew) sample(ctx context.Context, numbers []int) {
	ctx, cancel := context.WithTimeout(ctx, boundsTimeout)
	defer cancel()
	at, standings := c.Clock.Now(), c.standings()
	bounds, err := c.Log.Bounds(ctx, c.Namespace.Commands())
	if err != nil {
		c.Logger.Debug().Err(err).Msg("lag was not measured")
		return
	}
	for _, number := range numbers {
		if number < len(bounds) {
			c.watermarks.note(number, bounds[number], at, standings[number].offset)
		}
	}
}

func (c *crew) openTransaction() error {
	for _, number := range slices.Sorted(maps.Keys(c.standings())) {
		if bounds, heldOpen := c.watermarks.last(number); heldOpen {
			return fmt.Errorf("partition %d of %s is held back at offset %d by a producer's open transaction; "+
				"end that producer's transaction, or find it with `kafka-transactions.sh describe-producers`", number, c.Namespace.Commands(), bounds.End)
		}
	}
	return nil
}
