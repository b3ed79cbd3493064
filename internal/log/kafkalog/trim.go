package kafkalog

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// deleteRecordsVersion is one that every supported broker takes.
const deleteRecordsVersion = 1

// DeleteRecords drops a partition's records below an offset. It never moves the start back.
func (c *Client) DeleteRecords(ctx context.Context, topic string, partition int, below int64) error {
	l, err := c.freshLayout(ctx, topic)
	if err != nil {
		return err
	}
	leader, err := l.leader(partition)
	if err != nil {
		return partitionError(topic, partition, err)
	}
	request := &kmsg.DeleteRecordsRequest{
		Version: deleteRecordsVersion, TimeoutMillis: int32(requestTimeout.Milliseconds()),
		Topics: []kmsg.DeleteRecordsRequestTopic{{
			Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: int32(partition), Offset: below}},
		}},
	}
	var response kmsg.DeleteRecordsResponse
	err = c.pool.inquire(ctx, leader, 0, request, &response)
	if err != nil {
		return err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return fmt.Errorf("topic %s: broker %s did not answer for partition %d", topic, leader, partition)
	}
	if err := codeError(response.Topics[0].Partitions[0].ErrorCode, ""); err != nil {
		return partitionError(topic, partition, err)
	}
	return nil
}
