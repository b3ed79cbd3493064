// Package liveops is what staff do to a running game, for `satchel` and the gateway alike. Each
// operation reads through a small interface, acts by sending ordinary commands, and prints nothing.
package liveops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Sender sends a command and waits for its result, as *client.Client does.
type Sender interface {
	Do(ctx context.Context, command commands.Command) (events.Result, error)
}

// Action is one thing that a member of staff does.
type Action struct {
	// RequestID makes a retry apply once.
	RequestID string `json:"requestId"`
	Actor     string `json:"actor"`
	Reason    string `json:"reason"`
}

// Part names one of an action's several commands. Equal names give equal request ids.
func (a Action) Part(name string) Action {
	a.RequestID = uuid.NewSHA1(uuid.Nil, []byte(a.RequestID+"\x00"+name)).String()
	return a
}

// Command labels a payload as this action.
func (a Action) Command(playerID string, payload commands.Payload) commands.Command {
	return commands.Command{RequestID: a.RequestID, PlayerID: playerID, Payload: payload, Actor: a.Actor, Reason: a.Reason}
}

// answerPatience is how long Send waits for a result.
const answerPatience = 30 * time.Second

// Send waits for a command's result, and returns a rejection as its *events.Error too. With no
// result the error is the sender's, client.ErrOutcomeUnknown, and says that the command may still apply.
func (a Action) Send(ctx context.Context, sender Sender, playerID string, payload commands.Payload) (events.Result, error) {
	return send(ctx, sender, a.Command(playerID, payload))
}

func send(ctx context.Context, sender Sender, command commands.Command) (events.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	result, err := sender.Do(ctx, command)
	if _, rejected := errors.AsType[*events.Error](err); err != nil && !rejected && ctx.Err() != nil {
		err = fmt.Errorf("%s has no answer yet, and may still apply: no processor runs, or the partition of %q is behind or stopped (%w)",
			command.Payload.CommandType(), command.PlayerID, err)
	}
	return result, err
}

// FormatReader tells the active format, or 0 before any processor has run.
type FormatReader interface {
	Format(ctx context.Context) (format.Format, error)
}

// RequireFormat fails in a format 1 namespace, where a first release's processor would only say
// that it knows no such command. what names the operation, as in "publishing a catalog".
func RequireFormat(ctx context.Context, db FormatReader, what string) error {
	active, err := db.Format(ctx)
	if err != nil || active == 0 {
		return err
	}
	return active.Allow(what, format.Two)
}
