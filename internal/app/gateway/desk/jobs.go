package desk

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/app/gateway/access"
	"github.com/satchel/satchel/internal/store/staffstore"
)

const (
	// approvalLife is how long a job waits for its second person, and jobLife how long any other is kept.
	approvalLife = 24 * time.Hour
	jobLife      = 30 * 24 * time.Hour
	maxListed    = 200
)

// State is how far a job has come.
type State string

const (
	Pending State = "pending"
	Running State = "running"
	// Interrupted may have applied in part or whole. Resuming it applies the rest.
	Interrupted State = "interrupted"
	Done        State = "done"
	Refused     State = "refused"
	Declined    State = "declined"
	// Abandoned was interrupted, and then declined.
	Abandoned State = "abandoned"
)

// Job is an action that someone has confirmed.
type Job struct {
	ID      string        `json:"id" doc:"Also the request id of its command, if it sends only one."`
	Action  string        `json:"action"`
	Roles   []access.Role `json:"roles" doc:"Who may approve, decline or resume it, besides admin."`
	State   State         `json:"state" enum:"pending,running,interrupted,done,refused,declined,abandoned"`
	Reason  string        `json:"reason"`
	AskedBy access.Person `json:"askedBy"`
	AskedAt time.Time     `json:"askedAt"`
	// NeedsApproval says why, or is empty.
	NeedsApproval string `json:"needsApproval,omitempty"`
	ApprovedBy    string `json:"approvedBy,omitempty"`
	DeclinedBy    string `json:"declinedBy,omitempty"`
	Effect        Effect `json:"effect" doc:"What was last confirmed or approved. A list has only its summary."`
	Outcome       Effect `json:"outcome,omitzero" doc:"What it did."`
	Problem       string `json:"problem,omitempty" doc:"Why it was refused or interrupted."`
	HasFile       bool   `json:"hasFile,omitzero" doc:"Once it is done, its asker may download a file for an hour."`
	StepsDone     int    `json:"stepsDone,omitzero"`
	Steps         int    `json:"steps,omitzero"`
}

// job is a Job as it is stored. Its input, which may be large, is a record of its own under Content.
type job struct {
	Job
	// Content is the digest of the action's name and input.
	Content string `json:"content"`
	// Pin is Effect's, which its JSON leaves out.
	Pin string `json:"pin,omitempty"`
	// Runner is the one run that may report on it, and has until Lease to do so again.
	Runner string    `json:"runner,omitempty"`
	Lease  time.Time `json:"lease,omitzero"`

	version int64
}

func jobKey(id string) string { return "job/" + id }

func inputKey(id, content string) string { return "input/" + id + "/" + content }

func decodeJob(record staffstore.Record) (*job, error) {
	j := &job{version: record.Version}
	if err := json.Unmarshal(record.Body, j); err != nil {
		return nil, err
	}
	if j.State == Running && time.Now().After(j.Lease) {
		j.State, j.Problem = Interrupted, "The gateway that was running it stopped."
	}
	return j, nil
}

// find returns nil if there is no such job.
func (d *Desk) find(ctx context.Context, id string) (*job, error) {
	record, err := d.Records.Get(ctx, jobKey(id))
	if err != nil || record.Version == 0 {
		return nil, err
	}
	return decodeJob(record)
}

func (d *Desk) get(ctx context.Context, id string) (*job, error) {
	j, err := d.find(ctx, id)
	if j == nil && err == nil {
		err = huma.Error404NotFound(fmt.Sprintf("There is no job %q. One that nobody approves is dropped after a day.", id))
	}
	return j, err
}

func listOf(open bool) string { return map[bool]string{true: "open", false: "closed"}[open] }

func (d *Desk) put(ctx context.Context, j *job) error {
	body, err := json.Marshal(j)
	if err != nil {
		return err
	}
	life := jobLife
	if j.State == Pending {
		life = approvalLife
	}
	return d.Records.Put(ctx, staffstore.Record{
		ID: jobKey(j.ID), Version: j.version, ExpiresAt: j.AskedAt.Add(life), Body: body,
		List: listOf(j.State == Pending || j.State == Running || j.State == Interrupted),
	})
}

// errLeave is how an edit says that the job is to stay as it is.
var errLeave = errors.New("the job needs no change")

// change stores an edit, made anew whenever someone else got there first.
func (d *Desk) change(ctx context.Context, id string, edit func(*job) error) (*job, error) {
	for {
		j, err := d.get(ctx, id)
		if err != nil {
			return nil, err
		}
		if err := edit(j); errors.Is(err, errLeave) {
			return j, nil
		} else if err != nil {
			return nil, err
		}
		if err := d.put(ctx, j); !errors.Is(err, staffstore.ErrChanged) {
			return j, err
		}
	}
}

func (d *Desk) input(ctx context.Context, j *job) ([]byte, error) {
	record, err := d.Records.Get(ctx, inputKey(j.ID, j.Content))
	return record.Body, err
}

// Job returns one job.
func (d *Desk) Job(ctx context.Context, id string) (Job, error) { return public(d.get(ctx, id)) }

func public(j *job, err error) (Job, error) {
	if err != nil {
		return Job{}, err
	}
	return j.Job, nil
}

// Jobs is the latest of the jobs that are open, or of those that are over.
type Jobs struct {
	Items     []Job `json:"items"`
	Truncated bool  `json:"truncated" doc:"There are older ones."`
}

// List returns the jobs that wait or run, or else those that are over.
func (d *Desk) List(ctx context.Context, open bool) (Jobs, error) {
	records, err := d.Records.List(ctx, listOf(open), maxListed+1)
	if err != nil {
		return Jobs{}, err
	}
	jobs := Jobs{Truncated: len(records) > maxListed}
	for _, record := range records[:min(len(records), maxListed)] {
		j, err := decodeJob(record)
		if err != nil {
			return Jobs{}, err
		}
		j.Effect, j.Outcome = Effect{Summary: j.Effect.Summary}, Effect{Summary: j.Outcome.Summary}
		jobs.Items = append(jobs.Items, j.Job)
	}
	return jobs, nil
}
