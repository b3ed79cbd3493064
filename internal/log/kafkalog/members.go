package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/consumer"
	"github.com/segmentio/kafka-go/protocol/describegroups"
	"github.com/segmentio/kafka-go/protocol/findcoordinator"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/log/stream"
)

// UserData tells the group the latest format that this member can serve.
func (checkedBalancer) UserData() ([]byte, error) {
	return strconv.AppendInt(nil, int64(format.Latest), 10), nil
}

// announced reads a member's UserData. The first release sends none.
func announced(userData []byte) format.Format {
	number, _ := strconv.Atoi(string(userData))
	return max(format.One, format.Format(number))
}

// able leaves out the members that would hold partitions and never serve them, unless all would.
func able(members []kafka.GroupMember, active format.Format) []kafka.GroupMember {
	kept := slices.DeleteFunc(slices.Clone(members), func(m kafka.GroupMember) bool { return announced(m.UserData) < active })
	if len(kept) == 0 {
		return members
	}
	return kept
}

// unseatUnable deals with a member that holds partitions it cannot serve: one that led the group, or
// was assigned them before an upgrade. Removed, it joins again behind a leader that gives it none.
func (g *group) unseatUnable(ctx context.Context) {
	for (clock.System{}).Sleep(ctx, topicCheckEvery) == nil {
		members, err := g.client.Members(ctx, g.name)
		if err != nil {
			continue
		}
		older := slices.DeleteFunc(members, func(m stream.Member) bool { return m.Format >= format.Latest })
		if !slices.ContainsFunc(older, func(m stream.Member) bool { return m.Assigned }) {
			return // until the next generation
		}
		active := g.active()
		for _, m := range older {
			if m.Format < active {
				// The first removal ends this generation, and any member left behind could lead the next.
				err := g.remove(context.WithoutCancel(ctx), m.ID)
				g.logger.Warn().Err(err).Str("host", m.Host).Msg("removing a processor that is too old for the namespace from the group; stop it")
			}
		}
	}
}

// Members lists a consumer group. It fails with stream.ErrRebalancing until the group has settled,
// because only then does a broker pass on what the members said of themselves.
func (c *Client) Members(ctx context.Context, group string) ([]stream.Member, error) {
	described, err := c.describeGroup(ctx, group)
	if errors.Is(err, kafka.GroupIdNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("describe group %s: %w", group, err)
	}
	if described.GroupState != "Stable" && len(described.Members) > 0 {
		return nil, stream.ErrRebalancing
	}
	var members []stream.Member
	for _, m := range described.Members {
		var subscription consumer.Subscription
		var assignment consumer.Assignment
		err := protocol.Unmarshal(m.MemberMetadata, 0, &subscription)
		if err == nil && len(m.MemberAssignment) > 0 {
			err = protocol.Unmarshal(m.MemberAssignment, 0, &assignment)
		}
		if err != nil {
			return nil, fmt.Errorf("member %s of group %s is not a consumer: %w", m.MemberID, group, err)
		}
		members = append(members, stream.Member{
			ID: m.MemberID, Host: m.ClientHost, Format: announced(subscription.UserData),
			Assigned: slices.ContainsFunc(assignment.AssignedPartitions, func(t consumer.TopicPartition) bool { return len(t.Partitions) > 0 }),
		})
	}
	return members, nil
}

func (c *Client) describeGroup(ctx context.Context, group string) (describegroups.ResponseGroup, error) {
	// This also puts a broker that answers first among the known ones.
	if _, err := c.metadata(ctx); err != nil {
		return describegroups.ResponseGroup{}, err
	}
	coordinator, err := c.coordinator(ctx, group)
	if err != nil {
		return describegroups.ResponseGroup{}, err
	}
	response, err := ask[*describegroups.Response](ctx, c.pool, coordinator, &describegroups.Request{Groups: []string{group}})
	if err != nil {
		return describegroups.ResponseGroup{}, err
	}
	if len(response.Groups) != 1 {
		return describegroups.ResponseGroup{}, fmt.Errorf("the broker described %d groups", len(response.Groups))
	}
	return response.Groups[0], codeError(response.Groups[0].ErrorCode, "")
}

func (c *Client) coordinator(ctx context.Context, group string) (address string, err error) {
	found, err := ask[*findcoordinator.Response](ctx, c.pool, c.knownBrokers()[0], &findcoordinator.Request{Key: group})
	if err != nil {
		return "", err
	}
	return hostPort(found.Host, found.Port), codeError(found.ErrorCode, found.ErrorMessage)
}
