// Package desk takes every action of staff through the same steps: it shows the effect, asks for a
// reason, holds a large one for a second person, and runs it once. Its jobs are in the database, so
// any gateway can take the next step.
package desk

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/app/gateway/access"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/pkg/events"
)

// Action defines one thing that staff can do. In is what they fill in.
type Action[In any] struct {
	// Name is its place under /v1/actions, and About one line for /openapi.json.
	Name, About string
	// Roles may ask for it, and approve it.
	Roles []access.Role
	// Idempotent says that a second job with the same input would add nothing to the first.
	Idempotent bool
	// Preview says what Run would do now, and changes nothing.
	Preview func(ctx context.Context, by liveops.Action, in In) (Effect, error)
	// Run does it and says what it did. It may take long. It is called again with the same order
	// after a crash or an outage, so every request id that it sends must follow from the order's.
	Run func(ctx context.Context, order Order, in In) (Effect, error)
	// File, if set, writes JSON that the asker may download once the job is done. It is never stored.
	File func(ctx context.Context, out io.Writer, in In) error
}

// Order is an action that has been cleared to run.
type Order struct {
	liveops.Action
	// Sender adds the approver, if there was one, to each command's metadata.
	Sender liveops.Sender
	// Pin is that of the effect which was confirmed or approved.
	Pin string
	// Progress is shown to whoever watches the job.
	Progress func(done, total int)
}

// Refuse is the error, of a Preview or a Run, for what trying again would not mend. A command's
// rejection counts as one too. Any other error is taken for an outage.
func Refuse(format string, args ...any) error {
	return huma.Error422UnprocessableEntity(fmt.Sprintf(format, args...))
}

// refusal returns nil for an outage.
func refusal(err error) error {
	if rejection, ok := errors.AsType[*events.Error](err); ok {
		return Refuse("%s (%s)", rejection.Message, rejection.Code)
	}
	if known, ok := errors.AsType[huma.StatusError](err); ok && known.GetStatus() < 500 {
		return known
	}
	return nil
}

// Add makes an action known to a desk, before the desk is used.
func Add[In any](d *Desk, a Action[In]) {
	erased := Action[[]byte]{Name: a.Name, Roles: a.Roles, Idempotent: a.Idempotent, Preview: decoding(a.Preview), Run: decoding(a.Run)}
	if a.File != nil {
		erased.File = func(ctx context.Context, out io.Writer, input []byte) error {
			var in In
			if err := json.Unmarshal(input, &in); err != nil {
				return err
			}
			return a.File(ctx, out, in)
		}
	}
	d.actions[a.Name] = erased
}

func decoding[By, In any](step func(context.Context, By, In) (Effect, error)) func(context.Context, By, []byte) (Effect, error) {
	return func(ctx context.Context, by By, input []byte) (Effect, error) {
		var in In
		if err := json.Unmarshal(input, &in, json.RejectUnknownMembers(true)); err != nil {
			return Effect{}, fmt.Errorf("reading a job's input: %w", err)
		}
		return step(ctx, by, in)
	}
}
