package desk

import (
	"context"
	"crypto/rand"
	"maps"
	"sync/atomic"
	"time"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const (
	// A run reports every heartbeat, and counts as interrupted after a lease with no report.
	heartbeat = time.Second
	lease     = 15 * time.Second
	// attention is how long a request waits for the run that it started, and a run for its report.
	attention = 5 * time.Second
)

func (j *job) claim() {
	j.State, j.Problem, j.Runner, j.Lease = Running, "", rand.Text(), time.Now().Add(lease)
}

// attend runs a job that this gateway has claimed, and gives a short one the time to end.
func (d *Desk) attend(ctx context.Context, j *job) (Job, error) {
	if j.State != Running {
		return j.Job, nil
	}
	ended := make(chan struct{})
	d.runs.Go(func() {
		defer close(ended)
		d.run(j)
	})
	select {
	case <-ended:
		return d.Job(ctx, j.ID)
	case <-time.After(attention):
	case <-ctx.Done():
	}
	return j.Job, nil
}

func (d *Desk) run(claimed *job) {
	ctx, stop := context.WithCancel(d.life)
	defer stop()
	logger := d.Logger.With().Str("job", claimed.ID).Str("action", claimed.Action).
		Str("actor", claimed.AskedBy.Name).Str("approvedBy", claimed.ApprovedBy).Logger()
	var done, total atomic.Int64
	report := func(edit func(*job)) {
		// The last report is due even as the gateway stops.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), attention)
		defer cancel()
		_, err := d.change(ctx, claimed.ID, func(j *job) error {
			if j.Runner != claimed.Runner {
				stop()
				return errLeave
			}
			j.State, j.Problem, j.Lease = Running, "", time.Now().Add(lease)
			j.StepsDone, j.Steps = int(done.Load()), int(total.Load())
			edit(j)
			return nil
		})
		if err != nil {
			logger.Error().Err(err).Msg("cannot record how far a job has come")
		}
	}

	var (
		outcome Effect
		err     error
	)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		outcome, err = d.perform(ctx, claimed, func(d, t int) {
			done.Store(int64(d))
			total.Store(int64(t))
		})
	}()
	for running := true; running; {
		select {
		case <-ended:
			running = false
		case <-time.After(heartbeat):
			report(func(*job) {})
		}
	}
	logger.Err(err).Msg("a job ended")
	report(func(j *job) {
		j.State, j.Outcome = Done, outcome.shortened()
		if refused := refusal(err); refused != nil {
			j.State, j.Problem = Refused, refused.Error()
		} else if err != nil {
			j.State, j.Problem = Interrupted, "The gateway stopped, or got no answer from a processor, Kafka or the database. Its log has the cause."
		}
	})
}

func (d *Desk) perform(ctx context.Context, j *job, progress func(done, total int)) (Effect, error) {
	input, err := d.input(ctx, j)
	if err != nil {
		return Effect{}, err
	}
	active, err := d.Formats.Format(ctx)
	if err != nil {
		return Effect{}, err
	}
	order := Order{Action: j.labels(), Sender: d.Sender, Pin: j.Pin, Progress: progress}
	// Format 1 has no metadata, so there only the job names its approver.
	if j.ApprovedBy != "" && active >= format.Two {
		order.Sender = countersigned{d.Sender, j.ApprovedBy}
	}
	return d.actions[j.Action].Run(ctx, order, input)
}

type countersigned struct {
	liveops.Sender
	approver string
}

func (s countersigned) Do(ctx context.Context, command commands.Command) (events.Result, error) {
	metadata := commands.Metadata{"approvedBy": s.approver}
	if command.Metadata != nil {
		maps.Copy(metadata, *command.Metadata)
	}
	command.Metadata = &metadata
	return s.Sender.Do(ctx, command)
}
