package gateway_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/gateway"
	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// call holds the answer to the route's description.
func (v visitor) call(t *testing.T, route, body string, pairs ...string) reply {
	t.Helper()
	got := v.send(t, v.office.routes[route], target(route, pairs...), body)
	if got.status == http.StatusOK {
		v.office.validate(t, route, got.body, "responses", "200", "content", "application/json")
	}
	return got
}

func (v visitor) preview(t *testing.T, action, input string) reply {
	t.Helper()
	return v.call(t, "/v1/actions/"+action+"/preview", `{"input":`+input+`}`)
}

func (v visitor) confirm(t *testing.T, action, input string, seen desk.Preview, reason string) reply {
	t.Helper()
	return v.call(t, "/v1/actions/"+action, fmt.Sprintf(`{"id":%q,"seen":%q,"reason":%q,"input":%s}`, seen.ID, seen.Seen, reason, input))
}

// act previews and confirms an action, and returns its job once that is not running.
func (v visitor) act(t *testing.T, action, input string) desk.Job {
	t.Helper()
	return v.await(t, v.confirm(t, action, input, decode[desk.Preview](t, v.preview(t, action, input)), "ticket:1"))
}

// approve looks at a job, approves it, and returns it once it is not running.
func (v visitor) approve(t *testing.T, id string) desk.Job {
	t.Helper()
	seen := decode[desk.Preview](t, v.call(t, "/v1/jobs/{jobId}/preview", "", "jobId", id)).Seen
	return v.await(t, v.call(t, "/v1/jobs/{jobId}/approve", `{"seen":"`+seen+`"}`, "jobId", id))
}

func (v visitor) await(t *testing.T, started reply) (job desk.Job) {
	t.Helper()
	id := decode[desk.Job](t, started).ID
	testenv.Eventually(t, "the job stops running", func() bool {
		job = decode[desk.Job](t, v.call(t, "/v1/jobs/{jobId}", "", "jobId", id))
		return job.State != desk.Running
	})
	return job
}

func (r reply) is(t *testing.T, status int, cause string) {
	t.Helper()
	require.Equal(t, status, r.status, "%s", r.body)
	require.Contains(t, string(r.body), cause)
}

func (o *office) goldOf(t *testing.T, player string) int64 {
	t.Helper()
	return read[gateway.Lobby](t, o.rig, lobbyRoute, "playerId", player).Currencies["gold"]
}

// eventOf reads a request's event from the ledger.
func (o *office) eventOf(t *testing.T, player, requestID string) (event events.Event) {
	t.Helper()
	entry, err := o.env.State().Answer(t.Context(), store.Request{PlayerID: player, ID: requestID})
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(entry.Event, &event))
	return event
}

func goldFor(player string, amount int) string {
	return fmt.Sprintf(`{"playerId":%q,"goods":{"currencies":{"gold":%d}}}`, player, amount)
}

func checkActions(t *testing.T, o *office) {
	o.do(t, "owed", commands.Grant(gold(1)))
	sam, input := o.signIn(t, "sam", "support"), goldFor("owed", 50)
	for bad, cause := range map[string]string{
		goldFor("owde", 50): "No command has applied",
		goldFor("owed", -1): "invalid_command",
		goldFor("", 1):      "playerId",
		`{"playerId":"owed","goods":{"currencies":{"glod":1}}}`:             "unknown_definition",
		`{"playerId":"owed","actor":"x","goods":{"currencies":{"gold":1}}}`: "actor",
	} {
		sam.preview(t, "grant", bad).is(t, http.StatusUnprocessableEntity, cause)
	}

	sam.preview(t, "grant", `{"playerId":"owed","goods":{"items":[{"templateId":"3001","quantity":1,"attributes":{"upgradeLevel":2}}]}}`).
		is(t, http.StatusOK, "upgradeLevel")

	seen := decode[desk.Preview](t, sam.preview(t, "grant", input))
	require.Equal(t, []events.Posting{{Asset: "currency:gold", Amount: 50, From: "source:grant", To: "player:owed"}}, seen.Effect.Postings)
	sam.confirm(t, "grant", input, seen, "  ").is(t, http.StatusUnprocessableEntity, "reason is empty")
	sam.confirm(t, "grant", goldFor("owed", 51), seen, "ticket:1").is(t, http.StatusConflict, "no longer the one shown")
	require.EqualValues(t, 1, o.goldOf(t, "owed"))

	var clicks [6]reply
	var clicking sync.WaitGroup
	for i := range clicks {
		clicking.Go(func() { clicks[i] = sam.confirm(t, "grant", input, seen, "ticket:1") })
	}
	clicking.Wait()
	for _, click := range clicks {
		job := sam.await(t, click)
		require.Equal(t, desk.Done, job.State)
		require.Equal(t, seen.Effect.Postings, job.Outcome.Postings)
	}
	require.Equal(t, desk.Done, decode[desk.Job](t, sam.call(t, "/v1/jobs/{jobId}/resume", "", "jobId", seen.ID)).State)
	require.EqualValues(t, 51, o.goldOf(t, "owed"))
	event := o.eventOf(t, "owed", seen.ID).Data
	require.Equal(t, "sam@studio.example ticket:1", event.Actor+" "+event.Reason)

	sam.confirm(t, "grant", goldFor("owed", 51), seen, "ticket:1").is(t, http.StatusConflict, "another job")
	sam.preview(t, "grant", input).is(t, http.StatusOK, "would do it a second time")
}

func checkApprovals(t *testing.T, o *office) {
	const approve, decline = "/v1/jobs/{jobId}/approve", "/v1/jobs/{jobId}/decline"
	o.do(t, "whale", commands.Grant(gold(1)))
	ana, eve := o.signIn(t, "ana", "admin"), o.signIn(t, "eve", "economy")
	require.Equal(t, desk.Done, ana.act(t, "grant", goldFor("whale", 100_000)).State)
	large, unwanted := ana.act(t, "grant", goldFor("whale", 100_001)), ana.act(t, "mail", goldFor("whale", 100_001))
	require.Equal(t, desk.Pending, large.State)
	require.Len(t, decode[desk.Jobs](t, eve.call(t, "/v1/jobs", "")).Items, 2)

	seen := decode[desk.Preview](t, ana.call(t, "/v1/jobs/{jobId}/preview", "", "jobId", large.ID))
	o.signIn(t, "ana", "admin").call(t, approve, `{"seen":"`+seen.Seen+`"}`, "jobId", large.ID).is(t, http.StatusForbidden, "someone else")
	ana.call(t, "/v1/jobs/{jobId}/resume", "", "jobId", large.ID).is(t, http.StatusOK, `"pending"`)
	ana.confirm(t, "grant", goldFor("whale", 100_001), seen, "again").is(t, http.StatusOK, `"pending"`)
	ana.call(t, "/v1/commands", `{"playerId":"whale","requestId":"r","type":"grant","payload":{"currencies":{"gold":100001}}}`).is(t, http.StatusForbidden, "/v1/actions")
	eve.call(t, approve, `{"seen":"something else"}`, "jobId", large.ID).is(t, http.StatusConflict, "no longer")
	eve.call(t, decline, "", "jobId", unwanted.ID).is(t, http.StatusOK, `"declined"`)
	eve.call(t, approve, `{"seen":""}`, "jobId", unwanted.ID).is(t, http.StatusConflict, "already declined")
	require.EqualValues(t, 100_001, o.goldOf(t, "whale"))

	t.Run("a queue outlives its gateways", func(t *testing.T) {
		o.withNewGateway(t)
		require.Equal(t, desk.Done, eve.approve(t, large.ID).State)
	})
	eve.call(t, approve, `{"seen":"`+seen.Seen+`"}`, "jobId", large.ID).is(t, http.StatusOK, `"done"`)
	eve.call(t, decline, "", "jobId", large.ID).is(t, http.StatusConflict, "already done")
	require.EqualValues(t, 200_002, o.goldOf(t, "whale"))
	event := o.eventOf(t, "whale", large.ID).Data
	require.Equal(t, "ana@studio.example eve@studio.example", event.Actor+" "+event.Metadata["approvedBy"])
}
