package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Operation is what an ACL allows.
type Operation = kmsg.ACLOperation

// The operations that Satchel's services need.
const (
	Read     = kmsg.ACLOperationRead
	Write    = kmsg.ACLOperationWrite
	Describe = kmsg.ACLOperationDescribe
)

// Rights is what the login may do with a topic or a group.
type Rights int32

// Told is false if the broker did not say.
func (r Rights) Told() bool { return r != math.MinInt32 }

// Allow is meaningless unless Told.
func (r Rights) Allow(operation Operation) bool { return r&(1<<operation) != 0 }

// TopicHealth is how a topic stands now.
type TopicHealth struct {
	Rights Rights
	// LacksID is set if the broker gives all zeros for the topic's id.
	LacksID bool
	// Leaderless counts partitions. InSync is the fewest copies that any has up to date.
	Leaderless, InSync, Replicas int
}

// ExamineTopic gives no rights and no error for a topic that the login may not even describe.
func (c *Client) ExamineTopic(ctx context.Context, topic string) (TopicHealth, error) {
	address, err := c.controller(ctx)
	if err != nil {
		return TopicHealth{}, err
	}
	request := &kmsg.MetadataRequest{Version: metadataVersion, Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}, IncludeTopicAuthorizedOperations: true}
	var response kmsg.MetadataResponse
	if err := c.pool.inquire(ctx, address, 0, request, &response); err != nil || len(response.Topics) != 1 {
		return TopicHealth{}, errors.Join(fmt.Errorf("topic %s was not described", topic), err)
	}
	described := response.Topics[0]
	if kafka.Error(described.ErrorCode) == kafka.TopicAuthorizationFailed {
		return TopicHealth{}, nil
	}
	health := TopicHealth{Rights: Rights(described.AuthorizedOperations), LacksID: described.TopicID == [16]byte{}}
	for i, p := range described.Partitions {
		if health.Replicas = len(p.Replicas); i == 0 || len(p.ISR) < health.InSync {
			health.InSync = len(p.ISR)
		}
		if p.Leader < 0 {
			health.Leaderless++
		}
	}
	return health, codeError(described.ErrorCode, "")
}

// GroupRights needs no group to exist.
func (c *Client) GroupRights(ctx context.Context, group string) (Rights, error) {
	address, err := c.coordinator(ctx, group)
	if errors.Is(err, kafka.GroupAuthorizationFailed) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	var response kmsg.DescribeGroupsResponse
	if err := c.pool.inquire(ctx, address, 0, &kmsg.DescribeGroupsRequest{Version: 4, Groups: []string{group}, IncludeAuthorizedOperations: true}, &response); err != nil || len(response.Groups) != 1 {
		return 0, errors.Join(fmt.Errorf("group %s was not described", group), err)
	}
	return Rights(response.Groups[0].AuthorizedOperations), codeError(response.Groups[0].ErrorCode, "")
}

// Notes returns, by partition, the note that a group last got with an offset of a topic. See stream.Assignment.
func (c *Client) Notes(ctx context.Context, group, topic string) (map[int]string, error) {
	address, err := c.coordinator(ctx, group)
	if err != nil {
		return nil, err
	}
	var response kmsg.OffsetFetchResponse
	if err := c.pool.inquire(ctx, address, 0, &kmsg.OffsetFetchRequest{Version: 5, Group: group}, &response); err != nil {
		return nil, err
	}
	if kafka.Error(response.ErrorCode) == kafka.GroupIdNotFound {
		return nil, nil
	}
	notes := map[int]string{}
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			if t.Topic == topic && p.Metadata != nil && *p.Metadata != "" {
				notes[int(p.Partition)] = *p.Metadata
			}
		}
	}
	return notes, codeError(response.ErrorCode, "")
}
