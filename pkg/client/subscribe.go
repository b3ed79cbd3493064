package client

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/events"
)

// ErrGap means that the event topic lacks an event, so that going on would lose it.
var ErrGap = errors.New("the event topic has a gap")

// ErrNewerFormat means that an event is of a later format than this package reads whole.
var ErrNewerFormat = errors.New("the event is newer than this client")

// Checkpoint says how far each partition of the events has been handled. An empty one is the beginning.
type Checkpoint map[int]Cursor

// Cursor is a place in one partition of the events.
type Cursor struct {
	// Position is that of the last event handled.
	Position int64 `json:"position"`
	// Offset is where reading resumes. It only saves time: 0 is always right.
	Offset int64 `json:"offset"`
}

// Subscribe calls handle once for each event after from, in order within a partition. It waits out
// outages, and returns when ctx ends, handle fails, or an event is missing ([ErrGap]) or needs a later
// release of this package ([ErrNewerFormat]). After `satchel republish` has mended a gap, subscribe
// again from the same checkpoint.
//
// handle also gets the checkpoint that includes its event, which is valid until handle returns.
// Storing that together with the event's effects makes them happen exactly once.
func (c *Client) Subscribe(ctx context.Context, from Checkpoint, handle func(events.Event, Checkpoint) error) error {
	ctx, release := c.whileOpen(ctx)
	defer release()
	bounds, err := c.eventBounds(ctx)
	if err != nil {
		return err
	}
	checkpoint := Checkpoint{}
	maps.Copy(checkpoint, from)
	next := make(map[int]int64, len(bounds))
	for partition, b := range bounds {
		next[partition] = b.Start
		if offset := from[partition].Offset; b.Start < offset && offset <= b.End {
			next[partition] = offset
		}
	}
	resumed := maps.Clone(next)
	// gaps has, for each partition, an event that came before its turn and still waits for it.
	gaps := map[int]Cursor{}
	reader := c.log.NewReader(c.namespace.Events())
	defer reader.Close()
	for {
		err := c.readEvents(ctx, reader, next, func(event events.Event, offset int64) error {
			partition, position := event.Data.Partition, event.Data.Position
			switch last := checkpoint[partition].Position; {
			case position == last+1:
				checkpoint[partition] = Cursor{Position: position, Offset: offset + 1}
				return handle(event, checkpoint)
			case position > last && gaps[partition].Position <= last:
				gaps[partition] = Cursor{Position: position, Offset: offset}
			}
			return nil
		})
		if err != nil {
			return err
		}
		for partition, gap := range gaps {
			switch b, last := bounds[partition], checkpoint[partition].Position; {
			case gap.Position <= last:
				delete(gaps, partition)
			case next[partition] < b.End:
				// A repair appends the missing events, so they may lie ahead.
			case resumed[partition] > b.Start:
				// The offset may be of a topic that has since been made again.
				next[partition], resumed[partition] = b.Start, b.Start
			default:
				return fmt.Errorf("%w: partition %d goes from position %d to %d at offset %d", ErrGap, partition, last, gap.Position, gap.Offset)
			}
		}
	}
}

// Latest returns the checkpoint after every event so far, for a subscriber that wants only new ones.
func (c *Client) Latest(ctx context.Context) (Checkpoint, error) {
	ctx, release := c.whileOpen(ctx)
	defer release()
	bounds, err := c.eventBounds(ctx)
	if err != nil {
		return nil, err
	}
	reader := c.log.NewReader(c.namespace.Events())
	defer reader.Close()
	latest := Checkpoint{}
	// The last record may be a late duplicate. But n positions take at least n offsets, so any
	// position above n is at offset n or later, and a second pass from there finds the highest.
	for _, start := range []func(partition int) int64{
		func(partition int) int64 { return bounds[partition].End - 1 },
		func(partition int) int64 { return latest[partition].Position },
	} {
		next := map[int]int64{}
		for partition, b := range bounds {
			next[partition] = max(start(partition), b.Start)
		}
		for {
			maps.DeleteFunc(next, func(partition int, offset int64) bool { return offset >= bounds[partition].End })
			if len(next) == 0 {
				break
			}
			err := c.readEvents(ctx, reader, next, func(event events.Event, offset int64) error {
				if event.Data.Position > latest[event.Data.Partition].Position {
					latest[event.Data.Partition] = Cursor{Position: event.Data.Position, Offset: offset + 1}
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return latest, nil
}

func (c *Client) eventBounds(ctx context.Context) (bounds []stream.Bounds, err error) {
	err = c.persist(ctx, func() (err error) {
		bounds, err = c.log.Bounds(ctx, c.namespace.Events())
		return topicError(c.namespace.Events(), err)
	})
	return bounds, err
}

// readEvents makes one successful read, visits its events and moves next past them.
func (c *Client) readEvents(ctx context.Context, reader stream.Reader, next map[int]int64, visit func(event events.Event, offset int64) error) error {
	var fetched []stream.Fetched
	err := c.persist(ctx, func() (err error) {
		if fetched, err = reader.Read(ctx, next, readWait); err != nil {
			return err
		}
		// One partition's outage does not hold up the others.
		for _, f := range fetched {
			if f.Err == nil || errors.Is(f.Err, stream.ErrOutOfRange) {
				return nil
			}
			err = f.Err
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, f := range fetched {
		if errors.Is(f.Err, stream.ErrOutOfRange) {
			return fmt.Errorf("%w: partition %d no longer has offset %d", ErrGap, f.Partition, next[f.Partition])
		}
		if f.Err != nil {
			continue
		}
		for _, record := range f.Records {
			if ctx.Err() != nil {
				return c.explain(ctx)
			}
			var event events.Event
			err := json.Unmarshal(record.Value, &event, unchecked)
			found := format.Format(event.Data.SchemaVersion)
			if err != nil {
				found = format.OfEvent(record.Value)
			}
			if found > format.Latest {
				return fmt.Errorf("%w: partition %d, offset %d has schemaVersion %d and this release reads up to %d; upgrade the client",
					ErrNewerFormat, f.Partition, record.Offset, found, format.Latest)
			}
			// A stray record must not block a permanent topic. If it was an event, the next one shows the gap.
			if err != nil || event.Data.Partition != f.Partition {
				continue
			}
			if err := visit(event, record.Offset); err != nil {
				return err
			}
		}
		next[f.Partition] = f.Next
	}
	if ctx.Err() != nil {
		return c.explain(ctx)
	}
	return nil
}
