// Package upgrade raises a namespace to the latest format while it serves. No document is touched:
// each takes the new form when it is next written.
package upgrade

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
)

// settleWithin outlasts a rebalance that waits for a silent member at the default session timeout.
const settleWithin = 30 * time.Second

// Store is the database as an upgrade sees it. store.Store gives the duties.
type Store interface {
	Format(ctx context.Context) (format.Format, error)
	RaiseFormat(ctx context.Context, to format.Format) error
	Partitions(ctx context.Context) ([]store.Partition, error)
}

// Groups lists a consumer group, or fails with stream.ErrRebalancing.
type Groups interface {
	Members(ctx context.Context, group string) ([]stream.Member, error)
}

// Namespace is what may be upgraded.
type Namespace struct {
	Name   stream.Namespace
	Store  Store
	Groups Groups
	Clock  clock.Clock
}

// Status is how a namespace stands.
type Status struct {
	// Active is 0 if no processor has made the database yet.
	Active format.Format
	// Obstacles are what must be dealt with before the format is raised.
	Obstacles []string
}

// Due reports whether there is a format to raise.
func (s Status) Due() bool { return s.Active != 0 && s.Active < format.Latest }

// Check changes nothing.
func (n Namespace) Check(ctx context.Context) (Status, error) {
	active, err := n.Store.Format(ctx)
	status := Status{Active: active}
	if err != nil || !status.Due() {
		return status, err
	}
	stored, err := n.Store.Partitions(ctx)
	if err != nil {
		return status, err
	}
	var replaying []int
	for _, p := range stored {
		if p.Replaying {
			replaying = append(replaying, p.Number)
		}
	}
	if replaying != nil {
		status.Obstacles = append(status.Obstacles,
			fmt.Sprintf("partitions %v are being replayed: let that finish, or run it again if it was interrupted", replaying))
	}
	members, err := n.settledMembers(ctx)
	if err != nil {
		status.Obstacles = append(status.Obstacles, fmt.Sprintf("the processors in %s cannot be listed: %v", n.Name.Processors(), err))
	}
	for _, member := range members {
		if member.Format < format.Latest {
			status.Obstacles = append(status.Obstacles, fmt.Sprintf("an old processor is in the group %s: %s at %s reads up to format %d; "+
				"replace it, or wait out its session if it has ended", n.Name.Processors(), member.ID, member.Host, member.Format))
		}
	}
	return status, ctx.Err()
}

func (n Namespace) settledMembers(ctx context.Context) ([]stream.Member, error) {
	deadline := n.Clock.Now().Add(settleWithin)
	for {
		members, err := n.Groups.Members(ctx, n.Name.Processors())
		if !errors.Is(err, stream.ErrRebalancing) || n.Clock.Now().After(deadline) {
			return members, err
		}
		if err := n.Clock.Sleep(ctx, 250*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// Run raises the format unless there are obstacles, and returns the status that it found. Safety
// rests on the store's fence alone: the obstacles only spare the operator a surprise.
func (n Namespace) Run(ctx context.Context) (Status, error) {
	status, err := n.Check(ctx)
	if err != nil || status.Active == 0 || len(status.Obstacles) > 0 {
		return status, err
	}
	// At the latest format, this finishes a run that was interrupted.
	if err := n.Store.RaiseFormat(ctx, format.Latest); err != nil {
		return status, fmt.Errorf("the upgrade may be unfinished, so run it again: %w", err)
	}
	return status, nil
}
