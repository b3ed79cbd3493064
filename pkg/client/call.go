package client

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// call is a command that awaits its result.
type call struct {
	id     uint64
	ctx    context.Context
	record stream.Record
	lane   *lane
	done   func(events.Result, error)
	// unwatch stops watching ctx.
	unwatch func() bool

	// send numbers the call's latest send. sentAt is when Kafka took it, or zero while it is queued.
	send   uint64
	sentAt time.Time
	sends  int
}

// Do sends a command and waits for its result, resending it with the same request id as needed.
//
// A rejection is returned twice: as the result, and as its [*events.Error], which errors.Is matches
// with an [events.Code]. If ctx ends first, the error matches both [ErrOutcomeUnknown] and ctx's error.
func (c *Client) Do(ctx context.Context, command commands.Command) (events.Result, error) {
	return await(func(done func(events.Result, error)) error { return c.Submit(ctx, command, done) })
}

// DoJSON is [Client.Do] for a command that is already JSON. The record is sent unchanged.
func (c *Client) DoJSON(ctx context.Context, record []byte) (events.Result, error) {
	return await(func(done func(events.Result, error)) error { return c.SubmitJSON(ctx, record, done) })
}

func await(submit func(done func(events.Result, error)) error) (events.Result, error) {
	type answer struct {
		result events.Result
		err    error
	}
	answered := make(chan answer, 1)
	if err := submit(func(result events.Result, err error) { answered <- answer{result, err} }); err != nil {
		return events.Result{}, err
	}
	a := <-answered
	return a.result, a.err
}

// Submit is [Client.Do] without the wait: it blocks only while the client first connects. A player's
// commands apply in the order that they were submitted, except one that ends in [ErrOutcomeUnknown].
//
// Unless Submit returns an error, done is called exactly once, on another goroutine. It holds up other
// results, so it must not block, nor call Do or Close. The caller bounds the number of calls in flight.
func (c *Client) Submit(ctx context.Context, command commands.Command, done func(events.Result, error)) error {
	command.ReplyTo = cmp.Or(command.ReplyTo, c.replyTopic)
	record, err := command.MarshalJSON()
	if err == nil && !plainlyAnswerable(command, record) {
		_, err = intake.Envelope(record)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnanswerable, err)
	}
	return c.start(ctx, command, record, done)
}

// SubmitJSON is [Client.Submit] for a command that is already JSON. It keeps a copy of the record.
func (c *Client) SubmitJSON(ctx context.Context, record []byte, done func(events.Result, error)) error {
	command, err := intake.Envelope(record)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnanswerable, err)
	}
	return c.start(ctx, command, bytes.Clone(record), done)
}

// plainlyAnswerable spares most typed commands a full parse.
func plainlyAnswerable(command commands.Command, record []byte) bool {
	// Fewer brackets than this cannot nest too deeply.
	const fewBrackets = 32
	return intake.CheckID(command.PlayerID) == nil && intake.CheckID(command.RequestID) == nil &&
		len(record) <= intake.MaxRecordBytes &&
		bytes.Count(record, []byte("{"))+bytes.Count(record, []byte("[")) <= fewBrackets
}

func (c *Client) start(ctx context.Context, command commands.Command, record []byte, done func(events.Result, error)) error {
	if err := c.connect(ctx, command.ReplyTo); err != nil {
		return err
	}
	// The time is the intent's, not the send's: cooldowns are judged by it.
	call := &call{ctx: ctx, done: done, record: stream.Record{Time: time.Now(), Key: []byte(command.PlayerID), Value: record}}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return ErrClosed
	}
	c.counter++
	call.id = c.counter
	call.lane = c.lanes[stream.PartitionOf(command.PlayerID, len(c.lanes))]
	call.unwatch = context.AfterFunc(ctx, func() { c.abandon(call, c.explain(ctx)) })
	c.calls[call.id] = call
	c.enqueue(call)
	return nil
}

// abandon ends a call with no result, unless it has ended already.
func (c *Client) abandon(call *call, cause error) {
	c.mu.Lock()
	pending := c.calls[call.id] != nil
	delete(c.calls, call.id)
	c.mu.Unlock()
	if pending {
		call.unwatch()
		call.done(events.Result{}, unknownOutcome(cause))
	}
}

type traceparentKey struct{}

// WithTraceparent returns a context whose commands carry a W3C traceparent header.
// The processor copies it to their events and results.
func WithTraceparent(ctx context.Context, traceparent string) context.Context {
	return context.WithValue(ctx, traceparentKey{}, traceparent)
}
