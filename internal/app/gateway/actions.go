package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/app/gateway/access"
	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// maxActionBytes leaves room for an uploaded list or plan within one of MongoDB's documents.
const maxActionBytes = 8 << 20

type withBody[T any] struct{ Body T }

type previewOf[In any] struct {
	Input In `json:"input"`
}

type confirmationOf[In any] struct {
	desk.Confirmation
	Input In `json:"input"`
}

// addAction gives an action its two routes, which only its roles may use.
func addAction[In any](g *gateway, a desk.Action[In]) {
	desk.Add(g.desk, a)
	who, path := access.Staff(a.Roles...), "/v1/actions/"+a.Name
	serve(g, g.operation(who, http.MethodPost, path+"/preview", "preview-"+a.Name, "Preview: "+a.About),
		func(ctx context.Context, in *withBody[previewOf[In]]) (desk.Preview, error) {
			input, err := json.Marshal(in.Body.Input, json.Deterministic(true))
			if err != nil {
				return desk.Preview{}, err
			}
			return g.desk.Preview(ctx, a.Name, input)
		})
	serve(g, g.operation(who, http.MethodPost, path, "confirm-"+a.Name, a.About),
		func(ctx context.Context, in *withBody[confirmationOf[In]]) (desk.Job, error) {
			input, err := json.Marshal(in.Body.Input, json.Deterministic(true))
			if err != nil {
				return desk.Job{}, err
			}
			return g.desk.Confirm(ctx, a.Name, input, in.Body.Confirmation)
		})
}

// commandAction is an action that is one command.
type commandAction[In any] struct {
	name, about string
	roles       []access.Role
	command     func(In) (playerID string, payload commands.Payload)
	// describe adds a summary, and anything else, to the postings that the rules decided on.
	describe func(In, *desk.Effect)
}

// addCommandAction previews by rehearsing the command, and reports the postings of its real event.
func addCommandAction[In any](g *gateway, a commandAction[In]) {
	addAction(g, desk.Action[In]{
		Name: a.name, About: a.about, Roles: a.roles,
		Preview: func(ctx context.Context, by liveops.Action, in In) (desk.Effect, error) {
			postings, err := g.rehearse(ctx, by.Command(a.command(in)))
			effect := desk.Effect{Postings: postings}
			if err == nil {
				a.describe(in, &effect)
			}
			return effect, err
		},
		Run: func(ctx context.Context, order desk.Order, in In) (desk.Effect, error) {
			playerID, payload := a.command(in)
			if _, err := order.Send(ctx, order.Sender, playerID, payload); err != nil {
				return desk.Effect{}, err
			}
			postings, err := g.postingsOf(ctx, playerID, order.RequestID)
			return desk.Effect{Summary: "Applied.", Postings: postings}, err
		},
	})
}

// rehearse refuses a player who does not exist, so that a mistyped id swallows nothing.
func (g *gateway) rehearse(ctx context.Context, command commands.Command) ([]events.Posting, error) {
	if err := g.replays.check(ctx, command.PlayerID); err != nil {
		return nil, err
	}
	if command.PlayerID != commands.NamespacePlayerID {
		held, err := g.players.Lobby(ctx, command.PlayerID, 0)
		if err != nil {
			return nil, err
		}
		if held.Profile.Version == 0 {
			return nil, desk.Refuse("No command has applied to the player %q. Check the id.", command.PlayerID)
		}
	}
	latest, err := g.catalogs.latest(ctx)
	if err != nil {
		return nil, err
	}
	event, err := liveops.Rehearse(ctx, g.db, string(g.namespace), latest, command)
	if err != nil {
		return nil, err
	}
	return event.Data.Postings, nil
}

func (g *gateway) postingsOf(ctx context.Context, playerID, requestID string) ([]events.Posting, error) {
	entry, err := g.players.Answer(ctx, store.Request{PlayerID: playerID, ID: requestID})
	if err != nil || entry == nil {
		return nil, cmp.Or(err, errors.New("the ledger lacks a request that was answered"))
	}
	event, err := state.Decode(entry.Event)
	if err != nil {
		return nil, err
	}
	return event.Data.Postings, nil
}
