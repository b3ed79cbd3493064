package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"

	"github.com/google/uuid"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/pkg/client"
)

// StaffFlags label what a command sends, for the audit.
type StaffFlags struct {
	Actor  string `placeholder:"NAME" help:"Who acts (default: cli: and your user name)."`
	Reason string `placeholder:"TEXT" help:"Why (default: the name of this command)."`
}

// action has a new request id. command is the default reason, as in "switch off".
func (f StaffFlags) action(command string) (liveops.Action, error) {
	action := liveops.Action{RequestID: uuid.NewString(), Actor: cmp.Or(f.Actor, "cli:"+userName()), Reason: cmp.Or(f.Reason, "satchel "+command)}
	if err := intake.CheckID(action.Actor); err != nil {
		return action, fmt.Errorf("--actor %w", err)
	}
	if err := intake.CheckID(action.Reason); err != nil {
		return action, fmt.Errorf("--reason %w", err)
	}
	return action, nil
}

// userName is a number for a user with no name, as in many containers.
func userName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return fmt.Sprint(os.Getuid())
}

// connect returns a client, which the caller closes.
func connect(ctx context.Context, env *service.Env) (*client.Client, error) {
	// The client would wait out its whole timeout for a broker that is not there.
	if err := env.ReachKafka(ctx); err != nil {
		return nil, err
	}
	return env.NewClient()
}

// act gives do a client and a new action.
func (f StaffFlags) act(ctx context.Context, env *service.Env, command string, do func(liveops.Sender, liveops.Action) error) error {
	action, err := f.action(command)
	if err != nil {
		return err
	}
	sender, err := connect(ctx, env)
	if err != nil {
		return err
	}
	defer sender.Close()
	return do(sender, action)
}
