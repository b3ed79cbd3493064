package gateway

import (
	"context"
	"fmt"

	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/query"
)

type partitionReader interface {
	Partitions(ctx context.Context) ([]store.Partition, error)
}

type partition struct {
	Partition   int    `json:"partition"`
	Offset      int64  `json:"offset" doc:"The next record of the command topic to apply."`
	Lag         int64  `json:"lag" doc:"Records of the command topic that are still to apply."`
	Position    int64  `json:"position" doc:"That of the last event in the ledger."`
	Unpublished int64  `json:"unpublished" doc:"Events not yet recorded as being on their topic."`
	Replaying   bool   `json:"replaying"`
	Stuck       string `json:"stuck,omitempty" doc:"Why the record at offset cannot be committed."`
}

func (g *gateway) addPipelineRoutes() {
	get(g, "/v1/pipeline", "getPipeline", "What is running, and what has waited longest", g.readHealth)
	get(g, "/v1/partitions", "listPartitions", "How far the processors have come", g.readPartitions)
	get(g, "/v1/views", "listViews", "How far each view has come",
		func(ctx context.Context, _ *struct{}) (page[query.Status], error) {
			statuses, err := g.views.Statuses(ctx, g.log, g.namespace)
			return page[query.Status]{Items: statuses}, err
		})
	get(g, "/v1/dead-letters", "listDeadLetters", "The latest records that could not be answered, newest first", g.readDeadLetters)
}

// readPartitions reads the topic last, so that no offset is past the end that it is compared with.
func (g *gateway) readPartitions(ctx context.Context, _ *struct{}) (page[partition], error) {
	stored, err := g.partitions.Partitions(ctx)
	if err != nil {
		return page[partition]{}, err
	}
	bounds, err := g.log.Bounds(ctx, g.namespace.Commands())
	if err != nil {
		return page[partition]{}, fmt.Errorf("%s: %w", g.namespace.Commands(), err)
	}
	// Until a processor has run, the database has no partition and every record waits.
	all := make([]partition, max(len(bounds), len(stored)))
	for i, p := range stored {
		all[i] = partition{
			Offset: p.Offset, Position: p.Position, Unpublished: p.Position - p.Published.Position,
			Replaying: p.Replaying, Stuck: p.Stuck,
		}
	}
	for i := range all {
		all[i].Partition = i
		if i < len(bounds) {
			all[i].Lag = max(0, bounds[i].HighWatermark-max(all[i].Offset, bounds[i].Start))
		}
	}
	return page[partition]{Items: all}, nil
}
