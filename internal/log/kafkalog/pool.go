package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	maxIdleConns = 32
	// maxIdleTime is well under the time after which brokers and load balancers hang up.
	maxIdleTime = time.Minute
)

var errNoAnswer = errors.New("no answer in time")

// pool keeps idle connections by broker address.
type pool struct {
	config Config
	// life ends when the client closes.
	life      context.Context
	throttles throttles

	mu     sync.Mutex
	idle   map[string][]*conn // oldest first
	closed bool
}

// send runs talk once on a connection to a broker, after any throttle. wait is how long the broker
// may hold the request.
func (p *pool) send(ctx context.Context, to route, wait time.Duration, talk func(*conn) error) error {
	_, err := p.try(ctx, to, wait, talk)
	return err
}

// query is send for a request that is harmless to repeat, so that a connection left over from
// before a broker's restart costs the caller nothing.
func (p *pool) query(ctx context.Context, to route, wait time.Duration, talk func(*conn) error) error {
	stale, err := p.try(ctx, to, wait, talk)
	if stale {
		_, err = p.try(ctx, to, wait, talk)
	}
	return err
}

// ask is query for one of kafka-go's requests.
func ask[Response protocol.Message](ctx context.Context, p *pool, address string, request protocol.Message) (response Response, err error) {
	err = p.query(ctx, route{address, request.ApiKey()}, 0, func(c *conn) error {
		response, err = roundTrip[Response](c, request)
		return err
	})
	return response, err
}

// inquire is query for one of kmsg's requests.
func (p *pool) inquire(ctx context.Context, address string, wait time.Duration, request kmsg.Request, response kmsg.Response) error {
	return p.query(ctx, route{address, protocol.ApiKey(request.Key())}, wait, func(c *conn) error { return c.rawRoundTrip(request, response) })
}

func (p *pool) try(ctx context.Context, to route, wait time.Duration, talk func(*conn) error) (stale bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	if err := p.throttles.await(ctx, p.life, to); err != nil {
		return false, err
	}
	address := to.address
	limited, cancel := context.WithTimeoutCause(ctx, wait+requestTimeout, errNoAnswer)
	defer cancel()
	c, err := p.take(address)
	reused := c != nil
	if err == nil && !reused {
		c, err = dial(limited, p.config, address)
	}
	if err == nil {
		err = c.use(limited, talk)
	}
	switch {
	case err == nil:
		p.throttles.extend(to, c.mutedUntil)
		p.put(address, c)
		return false, nil
	case ctx.Err() != nil:
		return false, ctx.Err()
	case !reused && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)):
		// A broker that wants a login says nothing, so this cannot be told from one that is stopping.
		err = errors.New("it hung up: it is stopping, or needs other TLS or SASL settings")
	}
	p.dropIdle(address) // what broke this connection has probably broken the others
	return reused && limited.Err() == nil, fmt.Errorf("broker %s: %w", address, err)
}

// take returns nil if there is no idle connection that the broker would read from.
func (p *pool) take(address string) (*conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	idle := slices.DeleteFunc(p.idle[address], func(c *conn) bool {
		worn := c.worn()
		if worn {
			c.drop()
		}
		return worn
	})
	var c *conn
	for i, candidate := range slices.Backward(idle) {
		if time.Now().After(candidate.mutedUntil) {
			c, idle = candidate, slices.Delete(idle, i, i+1)
			break
		}
	}
	p.idle[address] = idle
	return c, nil
}

func (p *pool) put(address string, c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle[address]) >= maxIdleConns {
		c.drop()
		return
	}
	c.idleSince = time.Now()
	p.idle[address] = append(p.idle[address], c)
}

func (p *pool) dropIdle(address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle[address] {
		c.drop()
	}
	delete(p.idle, address)
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, idle := range p.idle {
		for _, c := range idle {
			c.drop()
		}
	}
	clear(p.idle)
}
