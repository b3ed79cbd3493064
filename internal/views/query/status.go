package query

import (
	"context"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/views/copies"
)

// Status is how far one copy of a view has come.
type Status struct {
	View       string `json:"view"`
	Generation int    `json:"generation"`
	// State is "serving", or "building" for the copy that a rebuild is making.
	State string `json:"state"`
	// Applied counts the events applied, and Lag those still to come.
	Applied int64 `json:"applied"`
	Lag     int64 `json:"lag"`
	// Problem describes a gap that the view waits at.
	Problem    string            `json:"problem,omitempty"`
	Partitions []PartitionStatus `json:"partitions"`
}

// PartitionStatus is one partition's share of a Status.
type PartitionStatus struct {
	Partition int `json:"partition"`
	// Position is that of the last event applied, and Offset is the next record to read.
	Position int64 `json:"position"`
	Offset   int64 `json:"offset"`
	Lag      int64 `json:"lag"`
}

// Statuses returns every view in the database, users' own too, with its lag behind the event topic.
func (r *Reader) Statuses(ctx context.Context, log stream.Log, namespace stream.Namespace) ([]Status, error) {
	head, err := copies.ReadHead(ctx, log, namespace)
	if err != nil {
		return nil, err
	}
	all, err := r.source.Copies(ctx, "")
	statuses := []Status{}
	for _, c := range all {
		if c.State == copies.Retired {
			continue
		}
		status := Status{View: c.View, Generation: c.Generation, State: string(c.State), Applied: c.Applied(), Lag: c.Lag(head)}
		if gap := c.Gap(); gap != nil {
			status.Problem = gap.Error()
		}
		for partition := range head.Bounds {
			place := c.Place(partition)
			status.Partitions = append(status.Partitions, PartitionStatus{partition, place.Position, place.Offset, c.PartitionLag(head, partition)})
		}
		statuses = append(statuses, status)
	}
	return statuses, err
}

// CatchUp waits until a view has applied every event that is on the topic now. If ctx ends first,
// the error says how far behind the view is.
func (r *Reader) CatchUp(ctx context.Context, log stream.Log, namespace stream.Namespace, view string) error {
	head, err := copies.ReadHead(ctx, log, namespace)
	if err != nil {
		return fmt.Errorf("read topic %s: %w", namespace.Events(), err)
	}
	var behind error
	for {
		switch serving, err := copies.FindServing(ctx, r.source, view); {
		case err == nil && serving.HasRead(head):
			return serving.Gap()
		case err == nil:
			behind = fmt.Errorf("view %q is behind by %d events: is a projector running?", view, serving.Lag(head))
		case ctx.Err() == nil || behind == nil:
			behind = err
		}
		if (clock.System{}).Sleep(ctx, catchUpInterval) != nil {
			return behind
		}
	}
}

const catchUpInterval = 50 * time.Millisecond
