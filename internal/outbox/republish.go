package outbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/satchel/satchel/internal/store"
)

// Republish appends from the ledger whatever the event topic lacks, and returns how many events
// that was. It sends no results. It may be interrupted and run again.
func (o *Outbox) Republish(ctx context.Context) (int64, error) {
	o.forget()
	partitions, err := o.store.Partitions(ctx)
	if err != nil {
		return 0, err
	}
	bounds, err := o.eventBounds(ctx, len(partitions))
	if err != nil {
		return 0, err
	}
	if partitions, err = o.store.Partitions(ctx); err != nil {
		return 0, err
	}
	from := map[int]int64{}
	for number, b := range bounds {
		if b.Start > 0 {
			return 0, o.beyondRepair(number)
		}
		from[number], o.onTopic[number] = 0, store.Published{}
	}
	err = o.scan(ctx, from, bounds, func(number int, event store.Published) error {
		err := o.see(partitions[number], event)
		if errors.Is(err, ErrEventsLost) {
			return o.beyondRepair(number)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	if err := o.store.LowerPublished(ctx, o.onTopic); err != nil {
		return 0, err
	}
	var missing int64
	for _, p := range partitions {
		o.answered[p.Number] = o.onTopic[p.Number].Position
		missing += p.Position - o.answered[p.Number]
	}
	for _, p := range partitions {
		if err := o.drain(ctx, p.Number, p.Position, false); err != nil {
			return 0, err
		}
	}
	return missing, nil
}

// beyondRepair is for a gap that later events follow: a reader stops there, whatever is appended.
func (o *Outbox) beyondRepair(partition int) error {
	return fmt.Errorf("partition %d of %s has a gap that appending cannot fill; "+
		"delete the topic, run `satchel topics apply`, then `satchel republish` again", partition, o.namespace.Events())
}
