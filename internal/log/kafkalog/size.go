package kafkalog

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// describeLogDirsVersion is one that every supported broker takes.
const describeLogDirsVersion = 1

// TopicBytes returns the size on disk of one copy of a topic.
func (c *Client) TopicBytes(ctx context.Context, topic string) (total int64, _ error) {
	l, err := c.freshLayout(ctx, topic)
	if err != nil {
		return 0, err
	}
	led := map[string][]int32{}
	for partition := range l.leaders {
		leader, err := l.leader(partition)
		if err != nil {
			return 0, partitionError(topic, partition, err)
		}
		led[leader] = append(led[leader], int32(partition))
	}
	for leader, partitions := range led {
		request := &kmsg.DescribeLogDirsRequest{Version: describeLogDirsVersion, Topics: []kmsg.DescribeLogDirsRequestTopic{{Topic: topic, Partitions: partitions}}}
		var response kmsg.DescribeLogDirsResponse
		err := c.pool.inquire(ctx, leader, 0, request, &response)
		if err != nil {
			return 0, err
		}
		for _, dir := range response.Dirs {
			if err := codeError(dir.ErrorCode, ""); err != nil {
				return 0, err
			}
			for _, t := range dir.Topics {
				for _, p := range t.Partitions {
					if t.Topic == topic && !p.IsFuture && slices.Contains(partitions, p.Partition) {
						total += p.Size
					}
				}
			}
		}
	}
	return total, nil
}
