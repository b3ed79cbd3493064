// Package kafkalog implements stream.Log and stream.Group on Kafka 2.8 or later.
//
// It uses kafka-go's protocol layer rather than its Reader, Writer and Transport, which deliver
// aborted records, reorder after a failure and route by a cache that cannot be refreshed.
package kafkalog

import (
	"cmp"
	"context"
	"crypto/tls"
	"sync"
	"time"

	"github.com/segmentio/kafka-go/sasl"
	"golang.org/x/sync/singleflight"

	"github.com/satchel/satchel/internal/log/stream"
)

// requestTimeout covers connecting, sending and the answer, beyond any wait asked of the broker.
const requestTimeout = 10 * time.Second

// Isolation levels.
const (
	readUncommitted int8 = iota
	readCommitted
)

// Config says how to reach a cluster.
type Config struct {
	// Brokers are host:port addresses. One that answers is enough.
	Brokers []string
	// TLS is nil for plain TCP.
	TLS *tls.Config
	// SASL is nil for no login.
	SASL sasl.Mechanism
	// ClientID names the program in the brokers' quotas and logs. It is "satchel" if empty.
	ClientID string
}

// Client is a stream.Log on Kafka.
type Client struct {
	config Config
	pool   *pool
	// life ends at Close, and with it the work that outlasts a call.
	life context.Context
	end  context.CancelFunc

	lookups singleflight.Group
	mu      sync.Mutex
	layouts map[string]*layout
	// contacts are the brokers to ask for metadata, the last to answer first.
	contacts []string
}

var _ stream.Log = (*Client)(nil)

// New returns a client that connects when it is first used.
func New(config Config) *Client {
	config.ClientID = cmp.Or(config.ClientID, "satchel")
	life, end := context.WithCancel(context.Background())
	return &Client{
		config:   config,
		pool:     &pool{config: config, life: life, idle: map[string][]*conn{}, throttles: throttles{until: map[route]time.Time{}}},
		life:     life,
		end:      end,
		layouts:  map[string]*layout{},
		contacts: config.Brokers,
	}
}

// Close drops the connections. Later calls fail.
func (c *Client) Close() {
	c.end()
	c.pool.close()
}
