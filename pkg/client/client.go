// Package client connects a Go game server to Satchel. It sends commands, matches results to them,
// retries what goes unanswered, and follows the events. A [Gateway] reads the state and the views.
package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/segmentio/kafka-go/sasl"

	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
)

var (
	// ErrOutcomeUnknown means that a call ended with no result. The command may have applied, or may
	// apply later. Sending it again with the same request id is safe, and gets the answer.
	ErrOutcomeUnknown = errors.New("the outcome is unknown: retry with the same request id")
	// ErrUnanswerable means that a command was not sent because it would become a dead letter:
	// it has no readable playerId and requestId, or is too large or too deeply nested.
	ErrUnanswerable = errors.New("the command cannot be answered")
	// ErrClosed means that [Client.Close] was called.
	ErrClosed = errors.New("the client is closed")
)

// Config says where Satchel is.
type Config struct {
	// Brokers lists at least one Kafka broker as host:port.
	Brokers []string
	// Namespace is "satchel" when empty.
	Namespace string
	// TLS is nil for plain text.
	TLS *tls.Config
	// SASL is nil for no authentication.
	SASL sasl.Mechanism
	// ReplyTopic is the default ReplyTo of typed commands: an existing topic, starting "NS.results.",
	// that the processor may write. Without one, the client downloads every sender's results.
	ReplyTopic string
	// ClientID names the program in Kafka's quotas and logs. It is "satchel-client" when empty.
	ClientID string
}

// Client is safe for concurrent use. One serves a whole process.
type Client struct {
	log        stream.Log
	closeLog   func()
	namespace  stream.Namespace
	replyTopic string
	// token starts the correlation header of this client's records.
	token string

	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
	// wake tells the sender that a queue has grown.
	wake chan struct{}
	// connecting is held by the one caller who is asking the brokers about a topic.
	connecting chan struct{}

	mu        sync.Mutex
	lanes     []*lane
	listening map[string]bool
	calls     map[uint64]*call
	// counter numbers both calls and sends.
	counter uint64
	// trouble is the latest failure to reach Kafka, to explain calls that end unanswered.
	trouble   error
	troubleAt time.Time
}

// New checks the configuration. The client connects on first use.
func New(config Config) (*Client, error) {
	if len(config.Brokers) == 0 {
		return nil, errors.New("no Kafka broker is configured")
	}
	namespace := stream.Namespace(cmp.Or(config.Namespace, "satchel"))
	if config.ReplyTopic != "" && !isReplyTopic(namespace, config.ReplyTopic) {
		return nil, fmt.Errorf("the reply topic %q does not start with %q", config.ReplyTopic, namespace.Results()+".")
	}
	log := kafkalog.New(kafkalog.Config{Brokers: config.Brokers, TLS: config.TLS, SASL: config.SASL, ClientID: cmp.Or(config.ClientID, "satchel-client")})
	return open(log, func() { log.Close() }, namespace, config.ReplyTopic), nil
}

func open(log stream.Log, closeLog func(), namespace stream.Namespace, replyTopic string) *Client {
	life, end := context.WithCancel(context.Background())
	c := &Client{
		log: log, closeLog: sync.OnceFunc(closeLog), namespace: namespace, replyTopic: replyTopic,
		token: rand.Text()[:16],
		life:  life, end: end,
		wake: make(chan struct{}, 1), connecting: make(chan struct{}, 1),
		listening: map[string]bool{}, calls: map[uint64]*call{},
	}
	c.workers.Go(c.send)
	c.workers.Go(c.retry)
	return c
}

func isReplyTopic(namespace stream.Namespace, topic string) bool {
	return strings.HasPrefix(topic, namespace.Results()+".")
}

// Close ends subscriptions with [ErrClosed], and calls in flight with [ErrOutcomeUnknown] as well.
func (c *Client) Close() {
	// Under the lock, so that no call or worker is added afterwards.
	c.mu.Lock()
	c.end()
	abandoned := make([]*call, 0, len(c.calls))
	for _, call := range c.calls {
		abandoned = append(abandoned, call)
	}
	c.mu.Unlock()
	for _, call := range abandoned {
		c.abandon(call, ErrClosed)
	}
	c.workers.Wait()
	c.closeLog()
}

// whileOpen returns a context that also ends with the client.
func (c *Client) whileOpen(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if c.life.Err() != nil {
		cancel(ErrClosed)
	}
	stop := context.AfterFunc(c.life, func() { cancel(ErrClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
