package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/leavegroup"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/log/stream"
)

const (
	// heartbeatInterval is also how long a member can take to hear of a rebalance.
	heartbeatInterval = 500 * time.Millisecond
	joinBackoff       = 250 * time.Millisecond
	topicCheckEvery   = 2 * time.Second
	// leaveTimeout bounds each of the two ways of leaving, so that an outage cannot delay an exit.
	leaveTimeout = time.Second
)

var errTopicChanged = errors.New("the topic has changed")

type group struct {
	client         *Client
	name, topic    string
	sessionTimeout time.Duration
	active         func() format.Format
	logger         zerolog.Logger
	// memberID is the last id under which the group may still count this member.
	memberID string
	// lastWarning keeps an outage to one line in the log.
	lastWarning string
}

// Group returns a membership of the named consumer group. Its Run waits out outages and a missing
// topic, returns nil when its context ends, and otherwise an error that wraps stream.ErrRefused.
// A member that cannot serve the format that active returns is kept from holding partitions.
func (c *Client) Group(name, topic string, sessionTimeout time.Duration, active func() format.Format, logger zerolog.Logger) stream.Group {
	return &group{
		client: c, name: name, topic: topic, sessionTimeout: sessionTimeout, active: active,
		logger: logger.With().Str("group", name).Logger(),
	}
}

func (g *group) Run(ctx context.Context, serve func(context.Context, stream.Assignment)) error {
	for {
		// Joining would create a missing topic with the broker's defaults.
		topic, err := g.client.Describe(ctx, g.topic)
		if err == nil {
			// The next join is under a new id, and the group would wait a whole session for the old one.
			err = g.leave(ctx)
		}
		if err == nil {
			err = g.attend(ctx, topic, serve)
		}
		if ctx.Err() != nil {
			// kafka-go has left already, unless it was interrupted while rejoining.
			leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
			_ = g.leave(leaving) // failing that, the session times out
			cancel()
			return nil
		}
		if errors.Is(err, stream.ErrRefused) || errors.Is(err, errClosed) {
			return fmt.Errorf("join group %s: %w", g.name, err)
		}
		g.warn(err)
		_ = clock.System{}.Sleep(ctx, joinBackoff)
	}
}

func (g *group) warn(err error) {
	if err.Error() != g.lastWarning {
		g.lastWarning = err.Error()
		g.logger.Warn().Err(err).Msg("waiting to join the consumer group")
	}
}

// attend is a member until the first failure, or until the topic is no longer as described.
func (g *group) attend(ctx context.Context, topic stream.Topic, serve func(context.Context, stream.Assignment)) error {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	sockets, hangUp := context.WithCancel(g.client.life)
	defer hangUp()

	member, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: g.name, Topics: []string{g.topic}, Dialer: g.dialer(sockets),
		Brokers:           g.client.knownBrokers(), // kafka-go never gets past a first one that is frozen
		GroupBalancers:    []kafka.GroupBalancer{checkedBalancer{partitions: topic.Partitions, active: g.active, stop: stop}},
		SessionTimeout:    g.sessionTimeout,
		RebalanceTimeout:  g.sessionTimeout,
		HeartbeatInterval: min(heartbeatInterval, g.sessionTimeout/4),
		JoinGroupBackoff:  joinBackoff,
	})
	if err != nil {
		return refused(err)
	}
	defer func() {
		defer time.AfterFunc(leaveTimeout, hangUp).Stop() // Close would wait for a join in progress
		_ = member.Close()                                // it always returns nil
	}()
	background.Go(func() { stop(g.watchTopic(ctx, topic)) })

	for {
		generation, err := member.Next(ctx)
		var code kafka.Error
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil:
			g.memberID, g.lastWarning = generation.MemberID, ""
			g.serveGeneration(ctx, generation, serve)
		case !errors.As(err, &code):
			return err
		case code == kafka.InvalidSessionTimeout:
			return refused(fmt.Errorf("a session timeout of %v is outside its group.min.session.timeout.ms and group.max.session.timeout.ms",
				g.sessionTimeout))
		case code != kafka.RebalanceInProgress:
			return codeError(int16(code), "")
		}
	}
}

func (g *group) serveGeneration(ctx context.Context, generation *kafka.Generation, serve func(context.Context, stream.Assignment)) {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	background.Go(func() { g.unseatUnable(ctx) })
	served := make(chan struct{})
	defer close(served)
	// The member rejoins only when this function returns, so no one is given its partitions before.
	generation.Start(func(current context.Context) {
		<-current.Done()
		cancel()
		<-served
	})
	assignment := stream.Assignment{Report: func(next map[int]int64) error {
		if len(next) == 0 {
			return nil
		}
		return generation.CommitOffsets(map[string]map[int]int64{g.topic: next})
	}}
	for _, partition := range generation.Assignments[g.topic] {
		assignment.Partitions = append(assignment.Partitions, partition.ID)
	}
	slices.Sort(assignment.Partitions)
	serve(ctx, assignment)
}

// watchTopic returns when the topic is deleted, replaced or resized, none of which starts a rebalance.
func (g *group) watchTopic(ctx context.Context, known stream.Topic) error {
	for (clock.System{}).Sleep(ctx, topicCheckEvery) == nil {
		topic, err := g.client.Describe(ctx, g.topic)
		if errors.Is(err, stream.ErrNoTopic) || (err == nil && topic != known) {
			return errTopicChanged
		}
	}
	return ctx.Err()
}

// leave removes this member's last id from the group, if it is still there.
func (g *group) leave(ctx context.Context) error {
	if g.memberID == "" {
		return nil
	}
	if err := g.remove(ctx, g.memberID); err != nil {
		return err
	}
	g.memberID = ""
	return nil
}

// remove takes any member out of the group, and is content if it has gone already.
func (g *group) remove(ctx context.Context, memberID string) error {
	coordinator, err := g.client.coordinator(ctx, g.name)
	if err != nil {
		return err
	}
	left, err := ask[*leavegroup.Response](ctx, g.client.pool, coordinator,
		&leavegroup.Request{GroupID: g.name, MemberID: memberID, Members: []leavegroup.RequestMember{{MemberID: memberID}}})
	if err == nil && kafka.Error(left.ErrorCode).Temporary() {
		return codeError(left.ErrorCode, "")
	}
	return err
}

// dialer makes connections that close when life ends, since ConsumerGroup takes no context.
func (g *group) dialer(life context.Context) *kafka.Dialer {
	return &kafka.Dialer{
		ClientID: g.client.config.ClientID, Timeout: requestTimeout, TLS: g.client.config.TLS, SASLMechanism: g.client.config.SASL,
		DialFunc: func(_ context.Context, network, address string) (net.Conn, error) {
			socket, err := (&net.Dialer{Timeout: requestTimeout}).DialContext(life, network, address)
			if err != nil {
				return nil, err
			}
			return &boundSocket{socket, context.AfterFunc(life, func() { _ = socket.Close() })}, nil
		},
	}
}

type boundSocket struct {
	net.Conn
	unbind func() bool
}

func (s *boundSocket) Close() error {
	s.unbind()
	return s.Conn.Close()
}

// checkedBalancer starts over if the coordinator's view of the topic differs from the member's.
// The assignment would otherwise leave partitions unserved until the next rebalance.
type checkedBalancer struct {
	kafka.RangeGroupBalancer
	partitions int
	active     func() format.Format
	stop       context.CancelCauseFunc
}

func (b checkedBalancer) AssignGroups(members []kafka.GroupMember, partitions []kafka.Partition) kafka.GroupMemberAssignments {
	if len(partitions) != b.partitions {
		b.stop(errTopicChanged)
	}
	return b.RangeGroupBalancer.AssignGroups(able(members, b.active()), partitions)
}
