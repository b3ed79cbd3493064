package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/satchel/satchel/internal/app/gateway/access"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/events"
)

// command only describes the body. The record goes to Kafka as it came, but for a service's actor,
// so that the processor judges it exactly as it would any other.
type command struct {
	RequestID       string            `json:"requestId" doc:"Names the command for ever: a retry with the same id gets the first answer."`
	PlayerID        string            `json:"playerId"`
	Type            commandType       `json:"type"`
	Payload         commandPayload    `json:"payload,omitzero"`
	ExpectedVersion int64             `json:"expectedVersion,omitzero" doc:"Rejects the command unless the player is at this version."`
	OnceKey         string            `json:"onceKey,omitzero" doc:"Succeeds once in the namespace, whoever sends it."`
	MustExist       bool              `json:"mustExist,omitzero" doc:"Rejects the command if the player is at version 0."`
	Reason          string            `json:"reason,omitzero" doc:"A label for analytics."`
	Actor           string            `json:"actor,omitzero" doc:"A label for audit."`
	ReplyTo         string            `json:"replyTo,omitzero" doc:"A topic starting NS.results. to carry the result."`
	Metadata        map[string]string `json:"metadata,omitzero" doc:"Up to 1 KiB of pairs, copied to the event."`
}

type commandType string

func (commandType) Schema(huma.Registry) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, name := range slices.DeleteFunc(rules.Types(), func(name string) bool { return strings.HasPrefix(name, "system.") }) {
		schema.Enum = append(schema.Enum, name)
	}
	return schema
}

type commandPayload struct{}

func (commandPayload) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true, Description: "As on the command topic, for the type."}
}

type commandInput struct {
	Traceparent string `header:"traceparent" maxLength:"256" doc:"Passed on to the command's event and result."`
	RawBody     []byte `contentType:"application/json"`
}

func (g *gateway) addCommandRoute() {
	const path = "/v1/commands"
	op := g.operation(access.Senders, http.MethodPost, path, "sendCommand", "Send a command through Kafka and wait for its result")
	op.Description = "A rejection is a result too, and comes with status 200. After a 503, a 504 or no response, " +
		"send the same command with the same requestId: it applies at most once."
	// huma refuses a body that reaches its limit.
	op.MaxBodyBytes = intake.MaxRecordBytes + 1
	op.BodyReadTimeout = transferTimeout
	op.SkipValidateBody = true
	huma.Register(g.api, op, g.sendCommand)

	described := g.api.OpenAPI()
	described.Paths[path].Post.RequestBody.Content["application/json"].Schema =
		described.Components.Schemas.Schema(reflect.TypeFor[command](), true, "")
}

func (g *gateway) sendCommand(ctx context.Context, in *commandInput) (*response[events.Result], error) {
	if in.Traceparent != "" {
		ctx = client.WithTraceparent(ctx, in.Traceparent)
	}
	record, err := access.CallerOf(ctx).Vouch(in.RawBody)
	if err != nil {
		return nil, err
	}
	result, err := g.client.DoJSON(ctx, record)
	switch {
	case err == nil || result.Status == events.Rejected:
		return &response[events.Result]{result}, nil
	case errors.Is(err, client.ErrUnanswerable):
		return nil, huma.Error400BadRequest(fmt.Sprintf("Nothing was sent: %v.", err))
	case errors.Is(err, client.ErrOutcomeUnknown):
		g.logger.Warn().Err(err).Msg("a command got no result")
		return nil, huma.Error504GatewayTimeout("No result came in time, and the command may still apply. Retry with the same requestId: it applies at most once.")
	}
	g.logger.Error().Err(err).Msg("cannot send a command")
	return nil, huma.Error503ServiceUnavailable("Kafka did not take the command; the gateway's log has the cause. Retry with the same requestId.")
}
