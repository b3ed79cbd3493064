package clawback

import (
	"context"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/core/state"
)

const (
	pageEvents = 256
	// clockSkew is how far two processors' clocks may differ. Reading starts that long before the incident.
	clockSkew = time.Minute
)

// history reads the ledger so that each event comes after those whose work it saw.
type history struct {
	cursors []*cursor
	// ends are the partitions' last positions when reading began.
	ends []int64
}

// cursor reads one partition, and decodes its next page meanwhile.
type cursor struct {
	db        Database
	partition int
	// position is that of the last event returned.
	position int64
	page     []*state.Event
	ahead    chan fetched
}

type fetched struct {
	events []*state.Event
	err    error
}

// openHistory finds by bisection where each partition reaches a time, which may be zero.
func openHistory(ctx context.Context, db Database, from time.Time) (*history, error) {
	partitions, err := db.Partitions(ctx)
	if err != nil {
		return nil, err
	}
	h := &history{}
	for _, p := range partitions {
		if p.Replaying {
			return nil, fmt.Errorf("partition %d is being replayed: plan when that has finished", p.Number)
		}
		c := &cursor{db: db, partition: p.Number}
		for high := p.Position; c.position < high && !from.IsZero(); {
			middle := (c.position + high) / 2
			probe := c.fetch(ctx, middle, 1)
			switch {
			case probe.err != nil:
				return nil, probe.err
			case len(probe.events) > 0 && probe.events[0].Time.Before(from.Add(-clockSkew)):
				c.position = middle + 1
			default:
				high = middle
			}
		}
		h.cursors, h.ends = append(h.cursors, c), append(h.ends, p.Position)
	}
	return h, nil
}

// unread counts the events up to the ends.
func (h *history) unread() (count int64) {
	for i, c := range h.cursors {
		count += max(0, h.ends[i]-c.position)
	}
	return count
}

// each visits the events up to the ends, and any later ones that those follow.
func (h *history) each(ctx context.Context, visit func(*state.Event) error) error {
	for partition, end := range h.ends {
		if err := h.advance(ctx, state.Origin{Partition: partition, Position: end}, visit); err != nil {
			return err
		}
	}
	return nil
}

func (h *history) advance(ctx context.Context, to state.Origin, visit func(*state.Event) error) error {
	for c := h.cursors[to.Partition]; c.position < to.Position; {
		e, err := c.next(ctx)
		if err != nil {
			return err
		}
		for _, cause := range e.Data.Replay.After {
			if err := h.advance(ctx, cause, visit); err != nil {
				return err
			}
		}
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}

// next is called only for an event that has been committed.
func (c *cursor) next(ctx context.Context) (*state.Event, error) {
	if len(c.page) == 0 {
		var page fetched
		if c.ahead != nil {
			page = <-c.ahead
		}
		if len(page.events) == 0 {
			page = c.fetch(ctx, c.position, pageEvents)
		}
		if page.err != nil {
			return nil, page.err
		}
		if len(page.events) == 0 {
			return nil, c.lacks(c.position + 1)
		}
		ahead, after := make(chan fetched, 1), c.position+int64(len(page.events))
		c.page, c.ahead = page.events, ahead
		go func() { ahead <- c.fetch(ctx, after, pageEvents) }()
	}
	e := c.page[0]
	c.page[0], c.page = nil, c.page[1:]
	c.position++
	return e, nil
}

func (c *cursor) fetch(ctx context.Context, after int64, limit int) (page fetched) {
	entries, err := c.db.Ledger(ctx, c.partition, after, limit)
	if err != nil {
		return fetched{err: fmt.Errorf("reading the ledger: %w", err)}
	}
	for _, entry := range entries {
		if after++; entry.Position != after {
			return fetched{err: c.lacks(after)}
		}
		e, err := decode(entry.Event)
		if err != nil {
			return fetched{err: fmt.Errorf("partition %d, position %d: %w", c.partition, after, err)}
		}
		page.events = append(page.events, e)
	}
	return page
}

func (c *cursor) lacks(position int64) error {
	return fmt.Errorf("the ledger of partition %d lacks position %d: run satchel verify", c.partition, position)
}
