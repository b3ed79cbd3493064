package kafkalog

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/segmentio/kafka-go/protocol/produce"

	"github.com/satchel/satchel/internal/clock"
)

var throttledTotal atomic.Int64

// Throttled is the time that quotas have told this process's clients to wait, summed over brokers
// and kinds of request.
func Throttled() time.Duration { return time.Duration(throttledTotal.Load()) }

// route is one kind of request to one broker. Each has its own quota, so a throttled writer still reads.
type route struct {
	address string
	api     protocol.ApiKey
}

// throttles has when each route may next be used. A broker answers a request that is over quota,
// and then ignores its connection for the time that the answer states. A request sent meanwhile
// would time out there, and sent on another connection would lengthen the wait.
type throttles struct {
	mu    sync.Mutex
	until map[route]time.Time
}

func (t *throttles) end(to route) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.until[to]
}

func (t *throttles) extend(to route, until time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if added := min(time.Until(until), until.Sub(t.until[to])); added > 0 {
		throttledTotal.Add(int64(added))
		t.until[to] = until
	}
}

// await returns when the route is free, ctx ends or closing does.
func (t *throttles) await(ctx, closing context.Context, to route) error {
	if time.Until(t.end(to)) <= 0 {
		return nil
	}
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(closing, cancel)()
	for left := time.Until(t.end(to)); left > 0; left = time.Until(t.end(to)) {
		if (clock.System{}).Sleep(waiting, left) == nil {
			continue
		}
		if ctx.Err() == nil {
			return errClosed
		}
		return fmt.Errorf("waiting out a quota of broker %s: %w", to.address, ctx.Err())
	}
	return nil
}

// throttleMillis covers those of kafka-go's requests that Satchel sends often.
func throttleMillis(response protocol.Message) int32 {
	switch response := response.(type) {
	case *produce.Response:
		return response.ThrottleTimeMs
	case *listoffsets.Response:
		return response.ThrottleTimeMs
	default:
		return 0
	}
}
