package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The first release's members offer only this protocol, and a group's members must share one.
const protocolType, protocolName = "consumer", "range"

// generation is a group as one round of joining left it. Only its leader is told the members.
type generation = kmsg.JoinGroupResponse

// call sends a request to the coordinator, which may hold it for wait. code finds the answer's error.
// The versions asked for are ones that every broker from 2.8 on speaks.
func (g *group) call(ctx context.Context, wait time.Duration, request kmsg.Request, response kmsg.Response, code func() int16) error {
	address := g.coordinator.Load()
	if address == nil {
		found, err := g.client.coordinator(ctx, g.name)
		if err != nil {
			return err
		}
		address = &found
		g.coordinator.Store(address)
	}
	err := g.client.pool.inquire(ctx, *address, wait, request, response)
	if err == nil {
		err = codeError(code(), "")
	}
	if err != nil && !endsGeneration(err) && !errors.Is(err, context.Canceled) {
		g.coordinator.Store(nil)
	}
	return err
}

// join returns when every member has joined or has been given up on.
func (g *group) join(ctx context.Context, serving bool) (*generation, error) {
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{g.topic}, UserData: announcement(serving)}
	millis := int32(g.sessionTimeout.Milliseconds())
	var joined generation
	err := g.call(ctx, g.sessionTimeout, &kmsg.JoinGroupRequest{
		Version: 5, Group: g.name, MemberID: g.memberID, SessionTimeoutMillis: millis, RebalanceTimeoutMillis: millis,
		ProtocolType: protocolType, Protocols: []kmsg.JoinGroupRequestProtocol{{Name: protocolName, Metadata: subscription.AppendTo(nil)}},
	}, &joined, func() int16 { return joined.ErrorCode })
	if err == nil || errors.Is(err, kafka.MemberIDRequired) {
		g.memberID = joined.MemberID
	}
	return &joined, err
}

// sync returns this member's share of a count of partitions, which the leader deals out.
func (g *group) sync(ctx context.Context, joined *generation, count int) ([]int, error) {
	request := &kmsg.SyncGroupRequest{Version: 3, Group: g.name, Generation: joined.Generation, MemberID: joined.MemberID}
	if joined.LeaderID == joined.MemberID {
		request.GroupAssignment = deal(g.topic, count, able(joined.Members, g.active()))
	}
	var synced kmsg.SyncGroupResponse
	if err := g.call(ctx, g.sessionTimeout, request, &synced, func() int16 { return synced.ErrorCode }); err != nil {
		return nil, err
	}
	partitions, err := assigned(synced.MemberAssignment)
	if err != nil {
		return nil, fmt.Errorf("the group's leader is not a consumer: %w", err)
	}
	return partitions, nil
}

// heartbeat gives up on a silent coordinator while there is time to find another.
func (g *group) heartbeat(ctx context.Context, joined *generation) error {
	ctx, cancel := context.WithTimeout(ctx, g.sessionTimeout/2)
	defer cancel()
	var response kmsg.HeartbeatResponse
	request := &kmsg.HeartbeatRequest{Version: 3, Group: g.name, Generation: joined.Generation, MemberID: joined.MemberID}
	return g.call(ctx, 0, request, &response, func() int16 { return response.ErrorCode })
}

func (g *group) commitOffsets(ctx context.Context, joined *generation, next map[int]int64, note string) error {
	if len(next) == 0 {
		return nil
	}
	topic := kmsg.OffsetCommitRequestTopic{Topic: g.topic}
	for partition, offset := range next {
		topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: int32(partition), Offset: offset, LeaderEpoch: -1, Metadata: &note})
	}
	request := &kmsg.OffsetCommitRequest{
		Version: 7, Group: g.name, Generation: joined.Generation, MemberID: joined.MemberID, Topics: []kmsg.OffsetCommitRequestTopic{topic},
	}
	var response kmsg.OffsetCommitResponse
	return g.call(ctx, 0, request, &response, func() int16 {
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				if partition.ErrorCode != 0 {
					return partition.ErrorCode
				}
			}
		}
		return 0
	})
}

// remove takes any member out of the group, and is content if it has gone already.
func (g *group) remove(ctx context.Context, memberID string) error {
	var left kmsg.LeaveGroupResponse
	request := &kmsg.LeaveGroupRequest{Version: 2, Group: g.name, MemberID: memberID}
	if err := g.call(ctx, 0, request, &left, func() int16 { return left.ErrorCode }); !errors.Is(err, kafka.UnknownMemberId) {
		return err
	}
	return nil
}
