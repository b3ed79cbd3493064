package kafkalog

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/log/stream"
)

const (
	// metadataVersion is the first with topic ids.
	metadataVersion = 10
	// layoutLifetime bounds how long a silent leader is used after the cluster has replaced it.
	// A leader that fails out loud is looked up again at once.
	layoutLifetime = 5 * time.Second
	// hedgeDelay is how long one broker may keep a question before the next is asked as well.
	hedgeDelay = 300 * time.Millisecond
)

var errNoLeader = errors.New("the partition has no leader")

// layout is where a topic's partitions were at one moment. It is never changed.
type layout struct {
	id       string
	leaders  []string // by partition; empty for none
	replicas int
	learned  time.Time
}

func (l *layout) leader(partition int) (string, error) {
	switch {
	case partition < 0 || partition >= len(l.leaders):
		return "", fmt.Errorf("%w with that partition: it has %d", stream.ErrNoTopic, len(l.leaders))
	case l.leaders[partition] == "":
		return "", errNoLeader
	default:
		return l.leaders[partition], nil
	}
}

// Describe implements stream.Log. The id is spelled as Kafka's own tools print it.
func (c *Client) Describe(ctx context.Context, topic string) (stream.Topic, error) {
	l, err := c.freshLayout(ctx, topic)
	if err != nil {
		return stream.Topic{}, err
	}
	return stream.Topic{ID: l.id, Partitions: len(l.leaders)}, nil
}

func (c *Client) cachedLayout(ctx context.Context, topic string) (*layout, error) {
	c.mu.Lock()
	l := c.layouts[topic]
	c.mu.Unlock()
	if l != nil && time.Since(l.learned) < layoutLifetime {
		return l, nil
	}
	// The lookup is shared, so it must not end with the context of whoever began it.
	lookup := c.lookups.DoChan(topic, func() (any, error) { return c.freshLayout(c.life, topic) })
	select {
	case result := <-lookup:
		l, _ = result.Val.(*layout)
		return l, result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Client) forgetLayout(topic string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.layouts, topic)
}

func (c *Client) freshLayout(ctx context.Context, topic string) (*layout, error) {
	response, err := c.metadata(ctx, kmsg.MetadataRequestTopic{Topic: &topic})
	if err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 {
		return nil, fmt.Errorf("topic %s: the broker described %d topics", topic, len(response.Topics))
	}
	described := response.Topics[0]
	if err := codeError(described.ErrorCode, ""); err != nil {
		c.forgetLayout(topic)
		return nil, fmt.Errorf("topic %s: %w", topic, err)
	}
	l := &layout{
		id:      base64.RawURLEncoding.EncodeToString(described.TopicID[:]),
		leaders: make([]string, len(described.Partitions)),
		learned: time.Now(),
	}
	for _, p := range described.Partitions {
		if p.Partition < 0 || int(p.Partition) >= len(l.leaders) {
			return nil, fmt.Errorf("topic %s: the broker knows only some of its partitions", topic)
		}
		l.leaders[p.Partition] = brokerAddress(response, p.Leader)
		l.replicas = len(p.Replicas)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.layouts[topic] = l
	return l, nil
}

// metadata returns the first answer from any broker. It never creates a topic.
func (c *Client) metadata(ctx context.Context, topics ...kmsg.MetadataRequestTopic) (*kmsg.MetadataResponse, error) {
	contacts := c.knownBrokers()
	if c.life.Err() != nil {
		return nil, errClosed
	}
	if len(contacts) == 0 {
		return nil, errors.New("no Kafka broker is configured")
	}
	// A nil list would ask for every topic in the cluster.
	request := &kmsg.MetadataRequest{Version: metadataVersion, Topics: append([]kmsg.MetadataRequestTopic{}, topics...)}
	type answer struct {
		address  string
		response kmsg.MetadataResponse
		err      error
	}
	answers := make(chan *answer, len(contacts))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var failure error
	for asked, failed := 0, 0; failed < len(contacts); {
		var hedge <-chan time.Time
		if asked < len(contacts) {
			a := &answer{address: contacts[asked]}
			go func() {
				a.err = c.pool.inquire(ctx, a.address, 0, request, &a.response)
				answers <- a
			}()
			asked++
			hedge = time.After(hedgeDelay)
		}
		select {
		case <-hedge:
		case a := <-answers:
			if a.err == nil {
				c.learnContacts(a.address, &a.response)
				return &a.response, nil
			}
			if failed++; failure == nil || errors.Is(a.err, stream.ErrRefused) {
				failure = a.err
			}
		}
	}
	return nil, failure
}

func (c *Client) knownBrokers() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.contacts
}

func (c *Client) learnContacts(answered string, response *kmsg.MetadataResponse) {
	contacts := []string{answered}
	add := func(address string) {
		if !slices.Contains(contacts, address) {
			contacts = append(contacts, address)
		}
	}
	for _, broker := range response.Brokers {
		add(hostPort(broker.Host, broker.Port))
	}
	for _, address := range c.config.Brokers {
		add(address)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.contacts = contacts
}

// brokerAddress is empty if the broker is not in the cluster.
func brokerAddress(response *kmsg.MetadataResponse, id int32) string {
	for _, broker := range response.Brokers {
		if broker.NodeID == id {
			return hostPort(broker.Host, broker.Port)
		}
	}
	return ""
}

func hostPort(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}
