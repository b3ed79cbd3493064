package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"github.com/satchel/satchel/internal/app/gateway/access"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/store/staffstore"
)

// Config is what a desk works with.
type Config struct {
	Records staffstore.Store
	Sender  liveops.Sender
	Formats liveops.FormatReader
	// Limits is nil where there is only one person.
	Limits *Limits
	Logger zerolog.Logger
}

// Desk acts for the person whom access.CallerOf finds in each call's context.
type Desk struct {
	Config
	// life bounds the runs, which outlast the requests that start them.
	life    context.Context
	actions map[string]Action[[]byte]
	runs    sync.WaitGroup
}

// New returns a desk whose runs are interrupted when life ends.
func New(life context.Context, config Config) *Desk {
	return &Desk{Config: config, life: life, actions: map[string]Action[[]byte]{}}
}

// Wait returns once every run has recorded its end.
func (d *Desk) Wait() { d.runs.Wait() }

// Preview is an effect, with what it takes to confirm it.
type Preview struct {
	ID            string `json:"id" doc:"Confirming with this id applies once, however often it is sent."`
	Seen          string `json:"seen" doc:"Confirming or approving with this fails with 409 if the effect has changed."`
	NeedsApproval string `json:"needsApproval,omitempty" doc:"Why it will wait for a second person."`
	Effect        Effect `json:"effect"`
}

var errMoved = huma.Error409Conflict("The effect is no longer the one shown, and nothing was done. Look at it again.")

func personOf(ctx context.Context) *access.Person { return access.CallerOf(ctx).Person }

func (d *Desk) preview(ctx context.Context, name string, by liveops.Action, input []byte) (Preview, error) {
	effect, err := d.actions[name].Preview(ctx, by, input)
	if err != nil {
		return Preview{}, cmp.Or(refusal(err), err)
	}
	preview := Preview{ID: by.RequestID, Seen: effect.digest()}
	if d.Limits != nil {
		preview.NeedsApproval = d.Limits.passedBy(effect)
	}
	preview.Effect = effect.shortened()
	return preview, nil
}

// twinKey holds, for a day, the id of the last job with some content.
func twinKey(content string) string { return "twin/" + content }

// Preview changes nothing. It warns of a recent job that is the same, since starting again after a
// lost answer is the one retry that an id cannot catch.
func (d *Desk) Preview(ctx context.Context, name string, input []byte) (Preview, error) {
	preview, err := d.preview(ctx, name, liveops.Action{RequestID: uuid.NewString(), Actor: personOf(ctx).Name, Reason: "preview"}, input)
	if err != nil {
		return Preview{}, err
	}
	last, err := d.Records.Get(ctx, twinKey(digest(name, input)))
	if err != nil || last.Version == 0 {
		return preview, err
	}
	twin, err := d.find(ctx, string(last.Body))
	if twin != nil && twin.State != Declined && twin.State != Refused {
		warning := fmt.Sprintf("%s asked for the same %s ago, and that is %s.", twin.AskedBy.Name, time.Since(twin.AskedAt).Round(time.Second), twin.State)
		if !d.actions[name].Idempotent {
			warning += " This would do it a second time."
		}
		preview.Effect.Warnings = append(preview.Effect.Warnings, warning)
	}
	return preview, err
}

// Confirmation is a person's yes to a Preview.
type Confirmation struct {
	ID     string `json:"id" format:"uuid"`
	Seen   string `json:"seen"`
	Reason string `json:"reason" doc:"Up to 128 bytes."`
}

// Confirm makes a job, and runs it unless it needs a second person. A repeat returns the same job,
// and resumes it if it was interrupted.
func (d *Desk) Confirm(ctx context.Context, name string, input []byte, c Confirmation) (Job, error) {
	asked := &job{Content: digest(name, input), Job: Job{
		ID: intake.CanonicalID(c.ID), Action: name, Roles: d.actions[name].Roles, Reason: strings.TrimSpace(c.Reason),
		HasFile: d.actions[name].File != nil, AskedBy: *personOf(ctx), AskedAt: time.Now().UTC().Truncate(time.Millisecond),
	}}
	if err := intake.CheckID(asked.Reason); err != nil {
		return Job{}, Refuse("The reason %v.", err)
	}
	known, err := d.find(ctx, asked.ID)
	if err != nil {
		return Job{}, err
	}
	if known == nil {
		failure := d.file(ctx, asked, input, c.Seen)
		if failure == nil {
			return d.attend(ctx, asked)
		}
		// A second click may have filed it since, and changed the effect by running it.
		if known, err = d.find(ctx, asked.ID); known == nil {
			return Job{}, cmp.Or(err, failure)
		}
	}
	if known.Content != asked.Content || known.AskedBy.Subject != asked.AskedBy.Subject {
		return Job{}, huma.Error409Conflict("This id belongs to another job, and nothing was done. Preview again.")
	}
	return d.Resume(ctx, asked.ID)
}

func (d *Desk) file(ctx context.Context, j *job, input []byte, seen string) error {
	preview, err := d.preview(ctx, j.Action, j.labels(), input)
	if err != nil {
		return err
	}
	if preview.Seen != seen {
		return errMoved
	}
	j.Effect, j.Pin, j.NeedsApproval, j.State = preview.Effect, preview.Effect.Pin, preview.NeedsApproval, Pending
	if j.NeedsApproval == "" {
		j.claim()
	}
	twin, err := d.Records.Get(ctx, twinKey(j.Content))
	if err != nil {
		return err
	}
	twin.Body, twin.ExpiresAt = []byte(j.ID), j.AskedAt.Add(approvalLife)
	for _, record := range []staffstore.Record{{ID: inputKey(j.ID, j.Content), ExpiresAt: j.AskedAt.Add(jobLife), Body: input}, twin} {
		if err := d.Records.Put(ctx, record); err != nil && !errors.Is(err, staffstore.ErrChanged) {
			return err
		}
	}
	return d.put(ctx, j)
}

func (j *job) labels() liveops.Action {
	return liveops.Action{RequestID: j.ID, Actor: j.AskedBy.Name, Reason: j.Reason}
}

// admit holds the caller to the roles of the job's action.
func (d *Desk) admit(ctx context.Context, j *job) error {
	action, known := d.actions[j.Action]
	if !known {
		return huma.Error503ServiceUnavailable("This gateway's release does not know the job's action.")
	}
	if problem := access.CallerOf(ctx).Admit(access.Staff(action.Roles...), ""); problem != nil {
		return problem
	}
	return nil
}

// Review shows a second person what a job would do now.
func (d *Desk) Review(ctx context.Context, id string) (Preview, error) {
	j, err := d.get(ctx, id)
	if err != nil {
		return Preview{}, err
	}
	return d.review(ctx, j)
}

func (d *Desk) review(ctx context.Context, j *job) (Preview, error) {
	if err := d.admit(ctx, j); err != nil {
		return Preview{}, err
	}
	if j.State != Pending {
		return Preview{}, already(j)
	}
	input, err := d.input(ctx, j)
	if err != nil {
		return Preview{}, err
	}
	return d.preview(ctx, j.Action, j.labels(), input)
}

func already(j *job) error {
	return huma.Error409Conflict(fmt.Sprintf("This job is already %s.", j.State))
}

// Approve runs a pending job. Approving one that was approved changes nothing.
func (d *Desk) Approve(ctx context.Context, id, seen string) (Job, error) {
	approver := personOf(ctx)
	return d.start(ctx, id, func(j *job) error {
		if approver.Subject == j.AskedBy.Subject || approver.Name == j.AskedBy.Name {
			return huma.Error403Forbidden("You asked for this, so someone else must approve it.")
		}
		if j.ApprovedBy != "" {
			return errLeave
		}
		preview, err := d.review(ctx, j)
		if err == nil && preview.Seen == seen {
			j.ApprovedBy, j.Effect, j.Pin = approver.Name, preview.Effect, preview.Effect.Pin
			return nil
		}
		// Another approval may have come first, and changed the effect by running it.
		if latest, _ := d.find(ctx, id); latest != nil && latest.ApprovedBy != "" {
			*j = *latest
			return errLeave
		}
		return cmp.Or(err, error(errMoved))
	})
}

// Resume runs an interrupted job again, and leaves any other as it is.
func (d *Desk) Resume(ctx context.Context, id string) (Job, error) {
	return d.start(ctx, id, func(j *job) error {
		if j.State != Interrupted {
			return errLeave
		}
		return nil
	})
}

// start runs a job, if allow lets it.
func (d *Desk) start(ctx context.Context, id string, allow func(*job) error) (Job, error) {
	claimed := false
	j, err := d.change(ctx, id, func(j *job) (err error) {
		if err = d.admit(ctx, j); err == nil {
			err = allow(j)
		}
		if claimed = err == nil; claimed {
			j.claim()
		}
		return err
	})
	if err != nil || !claimed {
		return public(j, err)
	}
	return d.attend(ctx, j)
}

// Decline ends a job that is pending or interrupted. Whoever asked for it may do so too.
func (d *Desk) Decline(ctx context.Context, id string) (Job, error) {
	return public(d.change(ctx, id, func(j *job) error {
		if err := d.admit(ctx, j); err != nil {
			return err
		}
		switch j.State {
		case Pending:
			j.State = Declined
		case Interrupted:
			j.State, j.Runner = Abandoned, ""
		case Declined, Abandoned:
			return errLeave
		default:
			return already(j)
		}
		j.DeclinedBy = personOf(ctx).Name
		return nil
	}))
}
