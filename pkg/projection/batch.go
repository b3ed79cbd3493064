package projection

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/pkg/events"
)

var errNewerSchema = errors.New("upgrade this program")

// record is an event, or why a record is none that this release can apply.
type record struct {
	offset int64
	bytes  int
	event  *events.Event
	err    error
}

func decode(partition int, raw stream.Record) record {
	var event events.Event
	err := json.Unmarshal(raw.Value, &event)
	version := event.Data.SchemaVersion
	if err != nil {
		version = int(format.OfEvent(raw.Value))
	}
	switch {
	case version > events.LatestSchemaVersion:
		err = fmt.Errorf("the event has schemaVersion %d and this release reads up to %d: %w", version, events.LatestSchemaVersion, errNewerSchema)
	case err == nil && (event.Data.Partition != partition || event.Data.Position < 1):
		err = errors.New("it has no position in this partition")
	}
	if err != nil {
		return record{offset: raw.Offset, bytes: len(raw.Value), err: fmt.Errorf("partition %d, offset %d: %w", partition, raw.Offset, err)}
	}
	return record{offset: raw.Offset, bytes: len(raw.Value), event: &event}
}

// stretch is consecutive records of one partition, and the offset after them.
type stretch struct {
	partition int
	records   []record
	next      int64
}

// batch is what one transaction applies.
type batch struct {
	events []*events.Event
	// progress is the copy's after the batch, and moved says whether that is any further.
	progress copies.Progress
	moved    bool
	bytes    int
	skipped  int
	// stray describes a record that is not an event. Had it been one, a gap would follow it.
	stray error
	// halt is why a partition can go no further than progress.
	halt error
}

// sift keeps the events that come next in their partitions. Past a gap it reads on without applying
// anything, because republished events arrive at the end of the topic.
func sift(from copies.Progress, stretches []stretch) batch {
	b := batch{progress: from}
	b.progress.Partitions = slices.Clone(from.Partitions)
	for _, s := range stretches {
		place := &b.progress.Partitions[s.partition]
		for _, r := range s.records {
			if err := b.add(place, r); err != nil {
				b.halt, s.next = err, r.offset
				break
			}
		}
		b.moved = b.moved || s.next > place.Offset
		place.Offset = s.next
	}
	return b
}

func (b *batch) add(place *copies.Place, r record) error {
	b.bytes += r.bytes
	if errors.Is(r.err, errNewerSchema) {
		return r.err
	}
	if r.err != nil {
		b.stray = r.err
		b.skipped++
		return nil
	}
	position := r.event.Data.Position
	if position == place.Position && r.event.ID != place.EventID {
		return fmt.Errorf("partition %d has another event at position %d than the one applied, so the views are of another history: drop their database",
			r.event.Data.Partition, position)
	}
	place.Seen = max(place.Seen, position)
	if position != place.Position+1 {
		b.skipped++
		return nil
	}
	place.Position, place.EventID = position, r.event.ID
	b.events = append(b.events, r.event)
	return nil
}

func (b batch) String() string {
	if len(b.events) == 1 {
		return fmt.Sprintf("the event at partition %d, position %d", b.events[0].Data.Partition, b.events[0].Data.Position)
	}
	return fmt.Sprintf("%d events", len(b.events))
}
