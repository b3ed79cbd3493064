package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/internal/pipeline/processor"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/query"
)

// lagging is one finding for all the partitions in which a reader is far behind.
func (d Doctor) lagging(partitions int, lag func(partition int) int64, what, remedy string) []store.Concern {
	var behind []int
	var worst int64
	for partition := range partitions {
		if lag := lag(partition); lag > d.MaxLag {
			behind, worst = append(behind, partition), max(worst, lag)
		}
	}
	if behind == nil {
		return nil
	}
	return []store.Concern{warning(remedy, "up to %d %s in partitions %v", worst, what, behind)}
}

func (d Doctor) commands(ctx context.Context) (concerns []store.Concern, _ error) {
	partitions, err := d.partitions(ctx)
	if err != nil || len(partitions) == 0 {
		return nil, err
	}
	topic, topicErr := d.Kafka.Describe(ctx, d.Namespace.Commands())
	bounds, boundsErr := d.Kafka.Bounds(ctx, d.Namespace.Commands())
	// Retention may pass an offset that was read before the bounds, and commits an end read before the offset.
	later, err := d.partitions(ctx)
	if err := errors.Join(topicErr, boundsErr, err); err != nil {
		return nil, err
	}
	if len(bounds) != len(partitions) || len(later) != len(partitions) {
		return []store.Concern{danger(processor.RecountRemedy, "%s has %d partitions and the database has %d", d.Namespace.Commands(), len(bounds), len(later))}, nil
	}
	for i, p := range partitions {
		why := processor.Astray(p.Progress, topic.ID, bounds[i])
		switch {
		case p.Replaying:
			concerns = append(concerns, warning("wait, or run `satchel replay` again if it was interrupted", "partition %d is being replayed", i))
		case p.Stuck != "":
			concerns = append(concerns, danger(fmt.Sprintf("mend the cause, or run `satchel partition skip %d`", i), "partition %d is stopped: %s", i, p.Stuck))
		case why != "" && processor.Astray(later[i].Progress, topic.ID, bounds[i]) != "":
			concerns = append(concerns, danger(processor.IfPaired+"run `satchel partition rewind`, and have senders retry", "partition %d may have lost commands: %s", i, why))
		}
	}
	waiting := func(i int) int64 { return bounds[i].HighWatermark - max(later[i].Offset, bounds[i].Start) }
	return append(concerns, d.lagging(len(bounds), waiting, "commands wait", "read the processors' /readyz, or add processors")...), nil
}

func (d Doctor) events(ctx context.Context) ([]store.Concern, error) {
	partitions, err := d.partitions(ctx)
	if err != nil {
		return nil, err
	}
	bounds, err := d.Kafka.Bounds(ctx, d.Namespace.Events())
	switch {
	case err != nil:
		return nil, err
	case len(partitions) == 0 && slices.ContainsFunc(bounds, func(b stream.Bounds) bool { return b.End > 0 }):
		return []store.Concern{danger(processor.IfPaired+"run `satchel replay`", "%s has events, and the database has none", d.Namespace.Events())}, nil
	case len(partitions) == 0:
		return nil, nil
	case len(bounds) != len(partitions):
		return []store.Concern{danger(processor.RecountRemedy, "%s has %d partitions and the database has %d", d.Namespace.Events(), len(bounds), len(partitions))}, nil
	}
	err = outbox.New(d.State(), d.Kafka, d.Namespace, clock.System{}).Survey(ctx)
	if errors.Is(err, outbox.ErrEventsLost) || errors.Is(err, outbox.ErrDatabaseBehind) {
		concerns := dangerOf(err, "see docs/recovery.md")
		concerns[0].Remedy = processor.IfPaired + concerns[0].Remedy
		return concerns, nil
	}
	unpublished := func(i int) int64 { return partitions[i].Position - partitions[i].Published.Position }
	return d.lagging(len(partitions), unpublished, "events are unpublished", "read the processors' /readyz"), err
}

func (d Doctor) views(ctx context.Context) (concerns []store.Concern, _ error) {
	statuses, err := query.NewReader(d.Views()).Statuses(ctx, d.Kafka, d.Namespace)
	if err != nil {
		return nil, err
	}
	runners, err := d.Views().Runners(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(runners, func(r copies.Runner) bool { return !r.Failing }) {
		concerns = append(concerns, warning("start one, and read its /readyz", "no projector is ready"))
	}
	for _, s := range statuses {
		if s.Problem != "" {
			concerns = append(concerns, danger("run `satchel republish`", "the view %s is stopped: %s", s.View, s.Problem))
		} else if s.State == string(copies.Serving) {
			lag := func(i int) int64 { return s.Partitions[i].Lag }
			concerns = append(concerns, d.lagging(len(s.Partitions), lag, "events wait for the view "+s.View, "read the projectors' /readyz, or add projectors")...)
		}
	}
	return concerns, nil
}
