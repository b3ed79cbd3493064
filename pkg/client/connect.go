package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/satchel/satchel/internal/log/stream"
)

// connect makes sure, before a command is sent, that its result will be heard.
func (c *Client) connect(ctx context.Context, replyTo string) error {
	switch {
	case !isReplyTopic(c.namespace, replyTo):
		return c.listen(ctx, c.namespace.Results())
	case replyTo == c.replyTopic:
		return c.listen(ctx, replyTo)
	}
	// Nobody vouches for a topic that only the command names, so the result may go to either.
	if err := c.listen(ctx, c.namespace.Results()); err != nil {
		return err
	}
	if err := c.listen(ctx, replyTo); !isFinal(err) {
		return err
	}
	return nil
}

// listen starts reading a results topic from its end, unless that has been done.
func (c *Client) listen(ctx context.Context, topic string) error {
	if c.isListening(topic) {
		return nil
	}
	ctx, release := c.whileOpen(ctx)
	defer release()
	err := c.persist(ctx, func() error {
		select {
		case c.connecting <- struct{}{}:
			defer func() { <-c.connecting }()
		case <-ctx.Done():
			return ctx.Err()
		}
		if c.isListening(topic) {
			return nil
		}
		commands, err := c.log.Describe(ctx, c.namespace.Commands())
		if err != nil {
			return topicError(c.namespace.Commands(), err)
		}
		bounds, err := c.log.Bounds(ctx, topic)
		if err != nil {
			return topicError(topic, err)
		}
		return c.startListener(topic, commands.Partitions, bounds)
	})
	if err != nil && ctx.Err() != nil {
		// This call sent nothing, but an earlier one with the same id may have.
		return unknownOutcome(err)
	}
	return err
}

func (c *Client) isListening(topic string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.listening[topic]
}

func (c *Client) startListener(topic string, commandPartitions int, bounds []stream.Bounds) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return ErrClosed
	}
	if c.lanes == nil {
		for partition := range commandPartitions {
			c.lanes = append(c.lanes, &lane{partition: partition})
		}
	}
	next := make(map[int]int64, len(bounds))
	for partition, b := range bounds {
		next[partition] = b.End
	}
	c.listening[topic] = true
	c.workers.Go(func() { c.receive(topic, next) })
	return nil
}

// topicError makes a missing topic final. That suits first contact only: later, a broker that is
// restarting may deny a topic for a moment.
func topicError(topic string, err error) error {
	if errors.Is(err, stream.ErrNoTopic) {
		return fmt.Errorf("topic %s %w", topic, errMissingTopic)
	}
	return err
}
