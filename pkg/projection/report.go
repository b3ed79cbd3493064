package projection

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/views/copies"
)

// leaveTimeout keeps a database that is down from holding up a shutdown.
const leaveTimeout = time.Second

// report tells the console that this runner is there, until ctx ends. No view depends on it.
func (r *Runner) report(ctx context.Context) {
	self := copies.Runner{ID: rand.Text()}
	for _, view := range r.views {
		self.Views = append(self.Views, view.Name)
	}
	for ctx.Err() == nil {
		problem := r.Ready()
		self.Failing = problem != nil && !errors.Is(problem, errStarting)
		call, cancel := context.WithTimeout(ctx, copies.Silence)
		if err := r.database.Report(call, self); err != nil {
			r.logger.Debug().Err(err).Msg("could not report that this runner is there")
		}
		cancel()
		_ = clock.System{}.Sleep(ctx, copies.ReportEvery)
	}
	call, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	_ = r.database.Leave(call, self.ID) // it falls silent in any case
}
