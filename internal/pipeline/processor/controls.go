package processor

import (
	"context"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// ControlsMaxAge is the age at which a lane reads the controls again before it starts a transaction.
const ControlsMaxAge = 500 * time.Millisecond

// refreshControls keeps the lane's copy young. A takeover voids the copy, so a partition's new owner
// never knows less than its last did.
func (l *Lane) refreshControls(ctx context.Context) error {
	now := l.Clock.Now()
	if age := now.Sub(l.controlsReadAt); l.world.Format < format.Two || age >= 0 && age < ControlsMaxAge {
		return nil
	}
	controls, err := store.ReadControls(ctx, l.Store)
	if err != nil {
		return fmt.Errorf("reading the controls: %w", err)
	}
	l.controls, l.controlsReadAt = controls, now
	return nil
}

func (l *Lane) forgetControls() { l.controls, l.controlsReadAt = state.Controls{}, time.Time{} }
