package replay

import (
	"context"
	"fmt"

	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/internal/store"
)

// publish puts on the topic what the partitions had committed when they were read as stored, and
// extends their surveys over it.
func (r *run) publish(ctx context.Context, partitions []int, stored []store.Partition) error {
	if err := r.surveyRest(ctx, partitions); err != nil {
		return err
	}
	// What the topic has is not sent again: a ledger under repair may hold a damaged copy.
	onTopic := map[int]store.Published{}
	var short []int
	for _, number := range partitions {
		if last := r.surveys[number].Last; last.Position <= stored[number].Position {
			onTopic[number] = store.Published{Position: last.Position, Offset: last.Offset}
		}
		if r.surveys[number].Last.Position < stored[number].Position {
			short = append(short, number)
		}
	}
	if len(short) == 0 {
		return nil
	}
	if err := r.Store.RecordPublished(ctx, onTopic); err != nil {
		return err
	}
	box := outbox.New(r.Store, r.Log, r.Namespace, r.Clock)
	for _, number := range short {
		if err := box.Drain(ctx, number, stored[number].Position); err != nil {
			return fmt.Errorf("publishing partition %d's last events: %w", number, err)
		}
	}
	if err := r.surveyRest(ctx, short); err != nil {
		return err
	}
	for _, number := range short {
		if last := r.surveys[number].Last.Position; last < stored[number].Position {
			return lacks(number, last, fmt.Sprintf("the database is at %d", stored[number].Position))
		}
	}
	return nil
}
