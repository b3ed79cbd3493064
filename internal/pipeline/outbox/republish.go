package outbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/satchel/satchel/internal/log/stream"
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
	bounds, err := stream.MatchingBounds(ctx, o.log, o.namespace.Events(), len(partitions))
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
	var missing int64
	for _, p := range partitions {
		missing += p.Position - o.onTopic[p.Number].Position
	}
	for _, p := range partitions {
		if err := o.rescue(ctx, p.Number, p.Position); err != nil {
			return 0, err
		}
	}
	// The marks move last: a processor that found them low would send every old result again.
	return missing, errors.Join(o.store.LowerPublished(ctx, o.onTopic), o.store.RecordPublished(ctx, o.onTopic))
}

// beyondRepair is for a gap that later events follow: a reader stops there, whatever is appended.
func (o *Outbox) beyondRepair(partition int) error {
	return fmt.Errorf("partition %d of %s has a gap that appending cannot fill; "+
		"delete the topic, run `satchel topics apply`, then `satchel republish` again", partition, o.namespace.Events())
}
