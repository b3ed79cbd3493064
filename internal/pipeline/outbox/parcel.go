package outbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/log/stream"
)

// sendTries rides out a leader change. A longer outage is the caller's to report and wait out.
const sendTries = 8

// Parcel gathers records by topic and partition, keeping their order.
type Parcel struct {
	batches []stream.Batch
	index   map[destination]int
}

type destination struct {
	topic     string
	partition int
}

// Add puts a record after the others bound for its partition.
func (p *Parcel) Add(topic string, partition int, record stream.Record) {
	to := destination{topic, partition}
	i, known := p.index[to]
	if !known {
		if p.index == nil {
			p.index = map[destination]int{}
		}
		i, p.index[to] = len(p.batches), len(p.batches)
		p.batches = append(p.batches, stream.Batch{Topic: topic, Partition: partition})
	}
	p.batches[i].Records = append(p.batches[i].Records, record)
}

// Send returns the last offset of each batch. A batch that fails is sent again whole, so a record
// may be repeated but never overtaken.
func (p *Parcel) Send(ctx context.Context, log stream.Log, c clock.Clock) ([]int64, error) {
	last := make([]int64, len(p.batches))
	for try, pending := 0, p.batches; len(pending) > 0; try++ {
		var failed []stream.Batch
		for i, outcome := range log.Append(ctx, pending) {
			batch := pending[i]
			switch {
			case outcome.Err == nil:
				last[p.index[destination{batch.Topic, batch.Partition}]] = outcome.Last
			case try+1 == sendTries || errors.Is(outcome.Err, stream.ErrRefused) || errors.Is(outcome.Err, stream.ErrNoTopic):
				return nil, fmt.Errorf("writing partition %d of %s: %w", batch.Partition, batch.Topic, outcome.Err)
			default:
				failed = append(failed, batch)
			}
		}
		if pending = failed; len(pending) > 0 {
			if err := c.Sleep(ctx, clock.Backoff(c, try)); err != nil {
				return nil, err
			}
		}
	}
	return last, nil
}
