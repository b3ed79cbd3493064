package processor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/satchel/satchel/internal/log/stream"
)

const reportEvery = time.Second

// Processor deals the partitions that its group assigns it out to lanes. While one lane waits for
// the database or a broker, another decides.
type Processor struct {
	config   Config
	maxLanes int
	// lanes is nil between assignments.
	lanes atomic.Pointer[[]*Lane]
}

// New returns a processor of up to maxLanes lanes, which share config.CacheBytes.
func New(config Config, maxLanes int) *Processor {
	return &Processor{config: config, maxLanes: maxLanes}
}

// Serve works on an assignment until ctx ends.
func (p *Processor) Serve(ctx context.Context, assignment stream.Assignment) {
	shares := make([][]int, min(p.maxLanes, len(assignment.Partitions)))
	for i, number := range slices.Sorted(slices.Values(assignment.Partitions)) {
		shares[i%len(shares)] = append(shares[i%len(shares)], number)
	}
	p.config.Logger.Info().Ints("partitions", assignment.Partitions).Msg("assigned")
	var lanes []*Lane
	var running sync.WaitGroup
	for i, share := range shares {
		config := p.config
		config.CacheBytes /= len(shares)
		config.Logger = config.Logger.With().Int("lane", i).Logger()
		lane := NewLane(config, share)
		lanes = append(lanes, lane)
		running.Go(func() { lane.Run(ctx) })
	}
	p.lanes.Store(&lanes)
	p.reportOffsets(ctx, lanes, assignment)
	p.lanes.Store(nil)
	running.Wait()
}

// reportOffsets keeps Kafka's own lag tools informed. Nothing reads these offsets back.
func (p *Processor) reportOffsets(ctx context.Context, lanes []*Lane, assignment stream.Assignment) {
	var reported map[int]int64
	for p.config.Clock.Sleep(ctx, reportEvery) == nil {
		offsets := map[int]int64{}
		for _, lane := range lanes {
			maps.Copy(offsets, lane.Status().Offsets)
		}
		if maps.Equal(offsets, reported) {
			continue
		}
		if err := assignment.Report(offsets); err != nil {
			p.config.Logger.Debug().Err(err).Msg("offsets were not reported to the group")
			continue
		}
		reported = offsets
	}
}

// Ready says why the processor is not serving all that it is assigned.
func (p *Processor) Ready(ctx context.Context) error {
	lanes := p.lanes.Load()
	if lanes == nil || len(*lanes) == 0 {
		if _, err := describeTopics(ctx, p.config.Log, p.config.Namespace); err != nil || lanes != nil {
			return err
		}
		return errors.New("joining the consumer group")
	}
	for _, lane := range *lanes {
		if problem := lane.Status().Problem; problem != nil {
			return problem
		}
	}
	return nil
}
