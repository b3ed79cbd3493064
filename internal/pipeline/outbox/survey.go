package outbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/satchel/satchel/internal/core/state"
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
		b := bounds[p.Number]
		if b.Start > 0 {
			if err := o.checkStart(ctx, after[p.Number], p.Published, b); err != nil {
				return err
			}
		}
		if p.Published.Position > 0 && p.Published.Offset >= b.End {
			return o.eventsLost(p.Number, fmt.Sprintf("position %d was at offset %d, and the partition now ends at %d",
				p.Published.Position, p.Published.Offset, b.End))
		}
		from[p.Number] = max(p.Published.Offset, b.Start)
		o.onTopic[p.Number], o.answered[p.Number] = p.Published, p.Published.Position
	}
	// A mark may be the offset of a late repeat, with the next positions before it. So a gap counts
	// only once it is still there when reading from further and further back.
	for back := int64(ledgerPage); len(from) > 0; back *= 4 {
		highest := make([]int64, len(before))
		err := o.scan(ctx, maps.Clone(from), bounds, func(partition int, event store.Published) error {
			switch mark := before[partition].Published; {
			case event.Position > after[partition].Position:
				return behind(after[partition], event.Position, "`satchel replay`")
			case mark.Position > 0 && event.Offset == mark.Offset && event.Position != mark.Position:
				return o.eventsLost(partition, fmt.Sprintf("position %d is no longer at offset %d", mark.Position, mark.Offset))
			case event.Position == o.onTopic[partition].Position+1:
				o.onTopic[partition] = event
			}
			highest[partition] = max(highest[partition], event.Position)
			return nil
		})
		if err != nil {
			return err
		}
		for partition, b := range bounds {
			switch last := o.onTopic[partition].Position; {
			case highest[partition] <= last:
				delete(from, partition)
			case from[partition] > b.Start:
				from[partition] = max(b.Start, from[partition]-back)
			default:
				return o.eventsLost(partition, fmt.Sprintf("position %d is missing, though it goes on to %d", last+1, highest[partition]))
			}
		}
	}
	return nil
}

func behind(p store.Partition, position int64, remedy string) error {
	return fmt.Errorf("%w: partition %d has event %d and the database ends at %d, as after a restored backup; keep the topic, and run %s",
		ErrDatabaseBehind, p.Number, position, p.Position, remedy)
}

// trimmedRemedy is for a database that knows nothing of a trim, being older or new.
const trimmedRemedy = "if the topic was trimmed, run only `satchel replay --all --archive URL`"

// checkStart accepts a partition whose first records were deleted if they were trimmed, or if a
// repair has appended them again.
func (o *Outbox) checkStart(ctx context.Context, p store.Partition, mark store.Published, b stream.Bounds) error {
	for record, err := range stream.Scan(ctx, o.log, o.namespace.Events(), p.Number, max(b.Start, b.End-1), b.End) {
		if err != nil {
			return err
		}
		if position := positionOf(record); position > p.Position {
			return behind(p, position, "`satchel republish`, then `satchel replay`; "+trimmedRemedy)
		}
	}
	// Each position up to the mark takes an offset, so only repeats lie between here and the first.
	first, end := p.Trimmed+1, b.End
	if mark.Position >= first {
		end = min(end, mark.Offset-mark.Position+first+1)
	}
	for back := int64(ledgerPage); end > b.Start; end, back = end-back, 4*back {
		for record, err := range stream.Scan(ctx, o.log, o.namespace.Events(), p.Number, max(b.Start, end-back), end) {
			if position := positionOf(record); err != nil || position > 0 && position <= first {
				return err
			}
		}
	}
	return o.eventsLost(p.Number, fmt.Sprintf("everything before offset %d was deleted", b.Start))
}

// scan visits every record from the offsets given to the bounds' ends.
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
func positionOf(record stream.Record) int64 { return state.HeadOf(record.Value).Origin.Position }
