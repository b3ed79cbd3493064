package outbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
)

var (
	// ErrEventsLost means that the event topic lacks events that were published.
	ErrEventsLost = errors.New("the event topic lacks published events")
	// ErrDatabaseBehind means that the event topic has events that the database does not.
	ErrDatabaseBehind = errors.New("the database is behind the event topic")
)

func (o *Outbox) eventsLost(partition int, how string) error {
	return fmt.Errorf("%w: partition %d of %s: %s; run `satchel republish`", ErrEventsLost, partition, o.namespace.Events(), how)
}

// Survey checks that the event topic and the database agree on every partition, since a player of
// one may hold what another's events gave. It replaces all that the outbox knew.
func (o *Outbox) Survey(ctx context.Context) error {
	o.forget()
	// In this order a live system cannot look wrong: marks follow events, and events follow commits.
	before, err := o.store.Partitions(ctx)
	if err != nil {
		return err
	}
	bounds, err := stream.MatchingBounds(ctx, o.log, o.namespace.Events(), len(before))
	if err != nil {
		return err
	}
	after, err := o.store.Partitions(ctx)
	if err != nil {
		return err
	}
	if len(after) != len(before) {
		return errors.New("the database changed while it was being checked")
	}
	from := map[int]int64{}
	for _, p := range before {
		if start := bounds[p.Number].Start; start > 0 {
			return o.eventsLost(p.Number, fmt.Sprintf("everything before offset %d was deleted", start))
		}
		if p.Published.Position > 0 && p.Published.Offset >= bounds[p.Number].End {
			return o.eventsLost(p.Number, fmt.Sprintf("position %d was at offset %d, and the partition now ends at %d",
				p.Published.Position, p.Published.Offset, bounds[p.Number].End))
		}
		from[p.Number], o.onTopic[p.Number], o.answered[p.Number] = p.Published.Offset, p.Published, p.Published.Position
	}
	// A mark may be the offset of a late repeat, with the next positions before it. So a gap counts
	// only once it is still there when reading from further and further back.
	for back := int64(ledgerPage); len(from) > 0; back *= 4 {
		starts, again := maps.Clone(from), map[int]int64{}
		err := o.scan(ctx, from, bounds, func(partition int, event store.Published) error {
			if mark := before[partition].Published; mark.Position > 0 && event.Offset == mark.Offset && event.Position != mark.Position {
				return o.eventsLost(partition, fmt.Sprintf("position %d is no longer at offset %d", mark.Position, mark.Offset))
			}
			err := o.see(after[partition], event)
			if errors.Is(err, ErrEventsLost) && starts[partition] > 0 {
				again[partition] = max(0, starts[partition]-back)
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
		from = again
	}
	return nil
}

// see takes in one record of a scan. Every record counts, since a late repeat can follow the
// highest position.
func (o *Outbox) see(p store.Partition, event store.Published) error {
	highest := o.onTopic[p.Number].Position
	switch {
	case event.Position > p.Position:
		return fmt.Errorf("%w: partition %d has event %d and the database ends at %d, as after a restored backup; run `satchel replay --all`",
			ErrDatabaseBehind, p.Number, event.Position, p.Position)
	case event.Position > highest+1:
		return o.eventsLost(p.Number, fmt.Sprintf("position %d follows %d", event.Position, highest))
	case event.Position == highest+1:
		o.onTopic[p.Number] = event
	}
	return nil
}

// scan visits the position and offset of every record from the offsets given to the bounds' ends.
func (o *Outbox) scan(ctx context.Context, from map[int]int64, bounds []stream.Bounds, visit func(int, store.Published) error) error {
	reader := o.log.NewReader(o.namespace.Events())
	defer reader.Close()
	for {
		for partition, offset := range from {
			if offset >= bounds[partition].End {
				delete(from, partition)
			}
		}
		if len(from) == 0 {
			return nil
		}
		fetches, err := reader.Read(ctx, from, 5*time.Second)
		if err != nil {
			return err
		}
		if len(fetches) == 0 {
			return fmt.Errorf("reading %s: records below its end did not arrive", o.namespace.Events())
		}
		for _, fetched := range fetches {
			if fetched.Err != nil {
				return fmt.Errorf("reading partition %d of %s: %w", fetched.Partition, o.namespace.Events(), fetched.Err)
			}
			for _, record := range fetched.Records {
				if record.Offset >= bounds[fetched.Partition].End {
					break
				}
				if err := visit(fetched.Partition, store.Published{Position: positionOf(record), Offset: record.Offset}); err != nil {
					return err
				}
			}
			from[fetched.Partition] = fetched.Next
		}
	}
}

// positionOf returns 0 for a record that is not an event.
func positionOf(record stream.Record) int64 {
	var event struct {
		Data struct {
			Position int64 `json:"position"`
		} `json:"data"`
	}
	if json.Unmarshal(record.Value, &event) != nil {
		return 0
	}
	return event.Data.Position
}
