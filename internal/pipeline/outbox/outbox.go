// Package outbox puts committed events on their topic, each after those that it depends on, and
// then answers their senders.
package outbox

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
)

const (
	// patience is how long another partition's owner gets to publish an event that is waited for.
	patience = 500 * time.Millisecond
	// recordEvery bounds how much a crash repeats, at the cost of one update a partition.
	recordEvery = time.Second
	ledgerPage  = 1000
)

// Store is the part of store.Store that publishing takes.
type Store interface {
	Partitions(ctx context.Context) ([]store.Partition, error)
	Ledger(ctx context.Context, partition int, after int64, limit int) ([]store.Entry, error)
	RecordPublished(ctx context.Context, marks map[int]store.Published) error
	LowerPublished(ctx context.Context, marks map[int]store.Published) error
}

// Outbox serves one goroutine. Any number may publish one partition at once: each starts from a
// position known to be on the topic and goes in order, so the worst that they cause is a repeat.
type Outbox struct {
	store     Store
	log       stream.Log
	namespace stream.Namespace
	clock     clock.Clock

	// onTopic is the last event of each partition known to be on the topic.
	onTopic map[int]store.Published
	// answered is the last position of each partition whose result is known to be sent.
	answered map[int]int64
	// unrecorded is what the store has not been told yet.
	unrecorded map[int]store.Published
	recordedAt time.Time

	replyTopics map[string]replyTopic
}

// New returns an outbox that knows nothing yet.
func New(s Store, log stream.Log, namespace stream.Namespace, c clock.Clock) *Outbox {
	o := &Outbox{store: s, log: log, namespace: namespace, clock: c}
	o.forget()
	return o
}

func (o *Outbox) forget() {
	o.onTopic, o.answered = map[int]store.Published{}, map[int]int64{}
	o.unrecorded, o.replyTopics = map[int]store.Published{}, map[string]replyTopic{}
}

// Fact is a committed event.
type Fact struct {
	store.Entry
	// After lists the events that must be on the topic first.
	After []state.Origin
	// Awaited is set if the event wrote a shared document, so that others may be waiting for it.
	Awaited bool
}

// Publish sends a commit's events, which are in order within each partition, and then its replies.
func (o *Outbox) Publish(ctx context.Context, facts []Fact, replies []Reply) error {
	if err := o.putOnTopic(ctx, facts, o.clock.Now().Add(patience)); err != nil {
		return err
	}
	if err := o.Answer(ctx, replies); err != nil {
		return err
	}
	return o.noteAnswered(ctx, facts)
}

// putOnTopic waits until a time for the events that facts depend on, then publishes those itself.
func (o *Outbox) putOnTopic(ctx context.Context, facts []Fact, waitUntil time.Time) error {
	for pause := time.Millisecond; ; {
		ready, awaited := o.nextWave(facts)
		var err error
		switch {
		case len(ready) > 0:
			err = o.appendEvents(ctx, ready)
		case awaited == nil:
			return nil
		case o.clock.Now().Before(waitUntil):
			if err = o.refresh(ctx); err == nil && !o.has(*awaited) {
				err = o.clock.Sleep(ctx, pause)
				pause = min(2*pause, 16*time.Millisecond)
			}
		default:
			err = o.rescue(ctx, awaited.Partition, awaited.Position)
		}
		if err != nil {
			return err
		}
	}
}

func (o *Outbox) has(event state.Origin) bool {
	return o.onTopic[event.Partition].Position >= event.Position
}

// nextWave returns the facts that may go now, and one event that the first of the others waits for.
// Facts are in the order that they were decided in, so that event is not among them.
func (o *Outbox) nextWave(facts []Fact) (ready []*Fact, awaited *state.Origin) {
	var blocked []int
	for i := range facts {
		fact := &facts[i]
		if o.has(fact.Origin) || slices.Contains(blocked, fact.Partition) {
			continue
		}
		missing := slices.IndexFunc(fact.After, func(event state.Origin) bool { return !o.has(event) })
		if missing < 0 {
			ready = append(ready, fact)
			continue
		}
		blocked = append(blocked, fact.Partition)
		if awaited == nil {
			awaited = &fact.After[missing]
		}
	}
	return ready, awaited
}

func (o *Outbox) appendEvents(ctx context.Context, facts []*Fact) error {
	var parcel Parcel
	last := map[int]int64{}
	for _, fact := range facts {
		parcel.Add(o.namespace.Events(), fact.Partition, EventRecord(fact.Entry))
		last[fact.Partition] = fact.Position
	}
	offsets, err := parcel.Send(ctx, o.log, o.clock)
	if err != nil {
		return err
	}
	for i, batch := range parcel.batches {
		known := o.onTopic[batch.Partition]
		if known.Position > 0 && offsets[i]-int64(len(batch.Records)) < known.Offset {
			return o.eventsLost(batch.Partition, fmt.Sprintf("it held offset %d and has since become shorter", known.Offset))
		}
		o.onTopic[batch.Partition] = store.Published{Position: last[batch.Partition], Offset: offsets[i]}
	}
	return nil
}

// refresh learns what others have published.
func (o *Outbox) refresh(ctx context.Context) error {
	partitions, err := o.store.Partitions(ctx)
	for _, p := range partitions {
		if p.Published.Position > o.onTopic[p.Number].Position {
			o.onTopic[p.Number] = p.Published
		}
		o.answered[p.Number] = max(o.answered[p.Number], p.Published.Position)
	}
	return err
}

func (o *Outbox) noteAnswered(ctx context.Context, facts []Fact) error {
	urgent := map[int]store.Published{}
	for _, fact := range facts {
		o.answered[fact.Partition] = max(o.answered[fact.Partition], fact.Position)
		if mark := o.onTopic[fact.Partition]; mark.Position == fact.Position {
			o.unrecorded[fact.Partition] = mark
		}
	}
	for _, fact := range facts {
		if mark, ok := o.unrecorded[fact.Partition]; ok && fact.Awaited {
			urgent[fact.Partition] = mark
		}
	}
	return o.record(ctx, urgent)
}

// RecordIfDue calls Record about once a second.
func (o *Outbox) RecordIfDue(ctx context.Context) error {
	if o.clock.Now().Sub(o.recordedAt) < recordEvery {
		return nil
	}
	return o.Record(ctx)
}

// Record tells the store what has been published and answered.
func (o *Outbox) Record(ctx context.Context) error {
	o.recordedAt = o.clock.Now()
	return o.record(ctx, maps.Clone(o.unrecorded))
}

func (o *Outbox) record(ctx context.Context, marks map[int]store.Published) error {
	if len(marks) == 0 {
		return nil
	}
	if err := o.store.RecordPublished(ctx, marks); err != nil {
		return err
	}
	for partition := range marks {
		delete(o.unrecorded, partition)
	}
	return nil
}
