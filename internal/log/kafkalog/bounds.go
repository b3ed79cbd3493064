package kafkalog

import (
	"context"
	"fmt"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/log/stream"
)

// Bounds implements stream.Log. An open transaction holds End at its first record.
func (c *Client) Bounds(ctx context.Context, topic string) ([]stream.Bounds, error) {
	l, err := c.freshLayout(ctx, topic)
	if err != nil {
		return nil, err
	}
	byLeader := map[string][]int{}
	for partition := range l.leaders {
		leader, err := l.leader(partition)
		if err != nil {
			return nil, partitionError(topic, partition, err)
		}
		byLeader[leader] = append(byLeader[leader], partition)
	}
	bounds := make([]stream.Bounds, len(l.leaders))
	group, ctx := errgroup.WithContext(ctx)
	for leader, partitions := range byLeader {
		group.Go(func() error {
			// Starts come first, so that retention cannot move one past its end.
			starts, err := c.listOffsets(ctx, leader, topic, partitions, kafka.FirstOffset, readCommitted)
			if err != nil {
				return err
			}
			// And ends come last, so that a record written meanwhile does not look held back.
			marks, err := c.listOffsets(ctx, leader, topic, partitions, kafka.LastOffset, readUncommitted)
			if err != nil {
				return err
			}
			ends, err := c.listOffsets(ctx, leader, topic, partitions, kafka.LastOffset, readCommitted)
			for _, partition := range partitions {
				bounds[partition] = stream.Bounds{Start: starts[partition], End: ends[partition], HighWatermark: max(marks[partition], ends[partition])}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return bounds, nil
}

func (c *Client) listOffsets(ctx context.Context, leader, topic string, partitions []int, which int64, isolation int8) (map[int]int64, error) {
	asked := listoffsets.RequestTopic{Topic: topic}
	for _, partition := range partitions {
		asked.Partitions = append(asked.Partitions,
			listoffsets.RequestPartition{Partition: int32(partition), CurrentLeaderEpoch: -1, Timestamp: which})
	}
	response, err := ask[*listoffsets.Response](ctx, c.pool, leader,
		&listoffsets.Request{ReplicaID: -1, IsolationLevel: isolation, Topics: []listoffsets.RequestTopic{asked}})
	if err != nil {
		return nil, err
	}
	offsets := map[int]int64{}
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			if err := codeError(p.ErrorCode, ""); err != nil {
				return nil, partitionError(topic, int(p.Partition), err)
			}
			offsets[int(p.Partition)] = p.Offset
		}
	}
	if len(offsets) != len(partitions) {
		return nil, fmt.Errorf("topic %s: broker %s answered for %d of %d partitions", topic, leader, len(offsets), len(partitions))
	}
	return offsets, nil
}
