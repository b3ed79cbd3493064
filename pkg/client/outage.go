package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/log/stream"
)

// troubleMemory is how long a failure to reach Kafka is offered as the reason for an unanswered call.
const troubleMemory = 15 * time.Second

var errMissingTopic = errors.New("does not exist: check the namespace, or run `satchel topics apply`")

// isFinal reports whether trying again cannot help.
func isFinal(err error) bool {
	return errors.Is(err, errMissingTopic) || errors.Is(err, stream.ErrRefused)
}

// persist calls try until it succeeds, fails for good or ctx ends.
func (c *Client) persist(ctx context.Context, try func() error) error {
	for failures := 0; ; failures++ {
		err := try()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return c.explain(ctx)
		case isFinal(err):
			return err
		}
		c.note(err)
		if !pause(ctx, failures) {
			return c.explain(ctx)
		}
	}
}

// pause backs off after a run of failures, and reports whether ctx is still live.
func pause(ctx context.Context, failures int) bool {
	const first, longest = 25 * time.Millisecond, time.Second
	wait := min(first<<min(failures, 6), longest)
	return clock.System{}.Sleep(ctx, wait/2+rand.N(wait/2)) == nil
}

func (c *Client) note(trouble error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trouble, c.troubleAt = trouble, time.Now()
}

// explain says why ctx ended, and what has lately gone wrong with Kafka.
func (c *Client) explain(ctx context.Context) error {
	err := ctx.Err()
	if cause := context.Cause(ctx); !errors.Is(cause, err) {
		err = endedBy{cause, err}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.troubleAt) < troubleMemory {
		return fmt.Errorf("%w; the last error from Kafka was: %w", err, c.trouble)
	}
	return err
}

// endedBy reads as a context's cause, and matches the context's error too.
type endedBy struct{ cause, err error }

func (e endedBy) Error() string   { return e.cause.Error() }
func (e endedBy) Unwrap() []error { return []error{e.cause, e.err} }

func unknownOutcome(cause error) error {
	return fmt.Errorf("%w (%w)", ErrOutcomeUnknown, cause)
}
