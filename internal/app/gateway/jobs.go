package gateway

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/satchel/satchel/internal/app/gateway/access"
	"github.com/satchel/satchel/internal/app/gateway/desk"
)

// OfJob names the job of a route under /v1/jobs.
type OfJob struct {
	JobID string `path:"jobId" format:"uuid"`
}

type jobsInput struct {
	Over bool `query:"over" doc:"Lists those that are over, in place of those that wait or run."`
}

type approval struct {
	Seen string `json:"seen" doc:"That of the job's preview."`
}

type approvalInput struct {
	OfJob
	Body approval
}

// addJobRoutes lets in all who have any action. The desk then holds them to the job's own roles.
func (g *gateway) addJobRoutes() {
	const job = "/v1/jobs/{jobId}"
	watchers, actors := access.Staff(access.Viewer), access.Staff(access.Support, access.Economy)
	byID := func(step func(context.Context, string) (desk.Job, error)) func(context.Context, *OfJob) (desk.Job, error) {
		return func(ctx context.Context, in *OfJob) (desk.Job, error) { return step(ctx, in.JobID) }
	}
	serve(g, g.operation(watchers, http.MethodGet, "/v1/jobs", "listJobs", "The actions that staff have confirmed"),
		func(ctx context.Context, in *jobsInput) (desk.Jobs, error) { return g.desk.List(ctx, !in.Over) })
	serve(g, g.operation(watchers, http.MethodGet, job, "getJob", "A job, with its effect and outcome"), byID(g.desk.Job))
	// A POST, since a preview may take longer than a read.
	serve(g, g.operation(actors, http.MethodPost, job+"/preview", "previewJob", "What a pending job would do now"),
		func(ctx context.Context, in *OfJob) (desk.Preview, error) { return g.desk.Review(ctx, in.JobID) })
	serve(g, g.operation(actors, http.MethodPost, job+"/approve", "approveJob", "Run another person's pending job"),
		func(ctx context.Context, in *approvalInput) (desk.Job, error) {
			return g.desk.Approve(ctx, in.JobID, in.Body.Seen)
		})
	serve(g, g.operation(actors, http.MethodPost, job+"/decline", "declineJob", "End a pending or interrupted job"), byID(g.desk.Decline))
	serve(g, g.operation(actors, http.MethodPost, job+"/resume", "resumeJob", "Finish an interrupted job"), byID(g.desk.Resume))

	file := g.operation(actors, http.MethodPost, job+"/file", "downloadJobFile", "The file of one's own job, such as an export")
	file.Responses = map[string]*huma.Response{
		"200": {Content: map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{Type: huma.TypeObject}}}},
	}
	huma.Register(g.api, file, func(ctx context.Context, in *OfJob) (*fileResponse, error) {
		body, err := g.desk.File(ctx, in.JobID)
		if err != nil {
			return nil, g.problem(file.OperationID, err)
		}
		return &fileResponse{"application/json", fmt.Sprintf(`attachment; filename="satchel-%s.json"`, in.JobID), body}, nil
	})
}
