package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/createtopics"
	"github.com/segmentio/kafka-go/protocol/deletetopics"
	"github.com/segmentio/kafka-go/protocol/describeconfigs"
	"github.com/segmentio/kafka-go/protocol/incrementalalterconfigs"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/log/stream"
)

var (
	// ErrTopicExists means that CreateTopic found the name taken.
	ErrTopicExists error = kafka.TopicAlreadyExists
	// ErrInvalidConfig means that the broker does not accept a topic setting's name or value.
	ErrInvalidConfig error = kafka.InvalidConfiguration
	// ErrPolicy means that a valid request breaks a rule of the cluster's own, as hosted ones have.
	ErrPolicy error = kafka.PolicyViolation
	// ErrTooFewBrokers means that the cluster has fewer brokers, up or down, than a topic's replicas.
	ErrTooFewBrokers error = kafka.InvalidReplicationFactor
)

// TopicSettings is a topic's shape and configuration.
type TopicSettings struct {
	Partitions, Replicas int
	// Config uses Kafka's names, such as retention.ms.
	Config map[string]string
}

// CountBrokers returns how many brokers are up.
func (c *Client) CountBrokers(ctx context.Context) (int, error) {
	response, err := c.metadata(ctx)
	if err != nil {
		return 0, err
	}
	return len(response.Brokers), nil
}

// controller returns a broker that takes administrative requests.
func (c *Client) controller(ctx context.Context) (string, error) {
	response, err := c.metadata(ctx)
	if err != nil {
		return "", err
	}
	address := brokerAddress(response, response.ControllerID)
	if address == "" {
		return "", errors.New("the Kafka cluster has no controller")
	}
	return address, nil
}

// CreateTopic returns once the cluster has accepted the topic, which is shortly before it is usable.
func (c *Client) CreateTopic(ctx context.Context, topic string, settings TopicSettings) error {
	if err := c.createTopic(ctx, topic, settings, false); err != nil {
		return fmt.Errorf("create topic %s: %w", topic, err)
	}
	return nil
}

// CheckTopic asks whether CreateTopic would succeed, and changes nothing.
func (c *Client) CheckTopic(ctx context.Context, topic string, settings TopicSettings) error {
	return c.createTopic(ctx, topic, settings, true)
}

func (c *Client) createTopic(ctx context.Context, topic string, settings TopicSettings, validateOnly bool) error {
	controller, err := c.controller(ctx)
	if err != nil {
		return err
	}
	asked := createtopics.RequestTopic{Name: topic, NumPartitions: int32(settings.Partitions), ReplicationFactor: int16(settings.Replicas)}
	for _, name := range slices.Sorted(maps.Keys(settings.Config)) {
		asked.Configs = append(asked.Configs, createtopics.RequestConfig{Name: name, Value: settings.Config[name]})
	}
	response, err := ask[*createtopics.Response](ctx, c.pool, controller, &createtopics.Request{
		Topics: []createtopics.RequestTopic{asked}, TimeoutMs: int32(requestTimeout.Milliseconds()), ValidateOnly: validateOnly,
	})
	if err != nil {
		return err
	}
	for _, t := range response.Topics {
		if err := codeError(t.ErrorCode, t.ErrorMessage); err != nil {
			return err
		}
	}
	return nil
}

// DeleteTopics returns once a broker no longer lists them, which is a little after the cluster has agreed.
func (c *Client) DeleteTopics(ctx context.Context, topics ...string) error {
	controller, err := c.controller(ctx)
	if err != nil {
		return err
	}
	response, err := ask[*deletetopics.Response](ctx, c.pool, controller,
		&deletetopics.Request{TopicNames: topics, TimeoutMs: int32(requestTimeout.Milliseconds())})
	if err != nil {
		return err
	}
	var failures []error
	for _, t := range response.Responses {
		c.forgetLayout(t.Name)
		err := codeError(t.ErrorCode, "")
		if err == nil {
			err = c.awaitGone(ctx, t.Name)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("delete topic %s: %w", t.Name, err))
		}
	}
	return errors.Join(failures...)
}

func (c *Client) awaitGone(ctx context.Context, topic string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for {
		if _, err := c.freshLayout(ctx, topic); errors.Is(err, stream.ErrNoTopic) {
			return nil
		}
		if err := (clock.System{}).Sleep(ctx, 10*time.Millisecond); err != nil {
			return err
		}
	}
}

// TopicSettings returns what is in force, the broker's defaults included.
func (c *Client) TopicSettings(ctx context.Context, topic string) (TopicSettings, error) {
	l, err := c.freshLayout(ctx, topic)
	if err != nil {
		return TopicSettings{}, err
	}
	controller, err := c.controller(ctx)
	if err != nil {
		return TopicSettings{}, err
	}
	response, err := ask[*describeconfigs.Response](ctx, c.pool, controller, &describeconfigs.Request{
		Resources: []describeconfigs.RequestResource{{ResourceType: int8(kafka.ResourceTypeTopic), ResourceName: topic}},
	})
	if err != nil {
		return TopicSettings{}, err
	}
	settings := TopicSettings{Partitions: len(l.leaders), Replicas: l.replicas, Config: map[string]string{}}
	for _, resource := range response.Resources {
		if err := codeError(resource.ErrorCode, resource.ErrorMessage); err != nil {
			return TopicSettings{}, fmt.Errorf("read the configuration of topic %s: %w", topic, err)
		}
		for _, entry := range resource.ConfigEntries {
			settings.Config[entry.ConfigName] = entry.ConfigValue
		}
	}
	return settings, nil
}

// ConfigureTopic sets the given entries and leaves the others as they are.
func (c *Client) ConfigureTopic(ctx context.Context, topic string, config map[string]string) error {
	controller, err := c.controller(ctx)
	if err != nil {
		return err
	}
	resource := incrementalalterconfigs.RequestResource{ResourceType: int8(kafka.ResourceTypeTopic), ResourceName: topic}
	for _, name := range slices.Sorted(maps.Keys(config)) {
		resource.Configs = append(resource.Configs, incrementalalterconfigs.RequestConfig{Name: name, Value: config[name]})
	}
	response, err := ask[*incrementalalterconfigs.Response](ctx, c.pool, controller,
		&incrementalalterconfigs.Request{Resources: []incrementalalterconfigs.RequestResource{resource}})
	if err != nil {
		return err
	}
	for _, r := range response.Responses {
		if err := codeError(r.ErrorCode, r.ErrorMessage); err != nil {
			return fmt.Errorf("configure topic %s: %w", topic, err)
		}
	}
	return nil
}
