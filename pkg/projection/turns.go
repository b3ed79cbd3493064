package projection

import (
	"context"
	"sync"
	"time"

	"github.com/satchel/satchel/internal/clock"
)

const (
	// commitInterval gathers a trickle of events into fewer transactions. The first event after a
	// quiet spell is committed at once.
	commitInterval = 200 * time.Millisecond
	// longestTurn keeps a view that is stuck from holding up the others.
	longestTurn = time.Second
	// A view rests for restFactor times as long as it worked, within longestRest.
	restFactor  = 3
	longestRest = time.Second
)

// turns has the views that keep up commit one at a time, and then rest. All at once they would take
// a small database's every core from the commands, which players wait for. Each wait also makes the
// view's next batch larger, and so cheaper for each event.
type turns chan struct{}

func (t turns) take(ctx context.Context, commit func() error) error {
	select {
	case t <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	began, pass := time.Now(), sync.OnceFunc(func() { <-t })
	overrun := time.AfterFunc(longestTurn, pass)
	err := commit()
	overrun.Stop()
	if pass(); err != nil {
		return err
	}
	took := time.Since(began)
	return clock.System{}.Sleep(ctx, max(commitInterval-took, min(restFactor*took, longestRest)))
}
