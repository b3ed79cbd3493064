package liveops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Stage is the state on which a command is rehearsed.
type Stage interface {
	FormatReader
	store.DocumentReader
	store.Beginner
}

// Rehearse decides a command by the real rules on the present state, and commits nothing. A
// rejection is returned as its *events.Error. Rolls are made without the namespace's secret, so a
// rehearsal says nothing of the real ones.
func Rehearse(ctx context.Context, db Stage, namespace string, c *catalog.Catalog, command commands.Command) (*state.Event, error) {
	record, err := command.MarshalJSON()
	if err != nil {
		return nil, err
	}
	request, err := rules.Parse(record)
	if err != nil {
		return nil, &events.Error{Code: events.InvalidCommand, Message: err.Error()}
	}
	setting := rules.Setting{Namespace: namespace, Catalog: c, Secret: []byte("rehearsal"), Now: time.Now().UTC().Truncate(time.Millisecond)}
	setting.SentAt = setting.Now
	if setting.Format, err = db.Format(ctx); err != nil {
		return nil, err
	}
	if setting.Format == 0 {
		return nil, &events.Error{Code: events.NotAllowed, Message: "no processor has run in this namespace yet"}
	}
	if setting.Controls, err = store.ReadControls(ctx, db); err != nil {
		return nil, err
	}

	var event *state.Event
	err = store.Transact(ctx, db, func(tx store.Tx) error {
		event, err = decide(ctx, tx, request, setting)
		return err
	})
	return event, err
}

func decide(ctx context.Context, tx store.Tx, request *intake.Request, setting rules.Setting) (*state.Event, error) {
	stored, err := tx.Players(ctx, []string{request.PlayerID})
	if err != nil {
		return nil, err
	}
	world, player := state.NewWorld(), state.NewPlayer(request.PlayerID, 0)
	if len(stored) > 0 {
		player = state.LoadPlayer(stored[0])
	}
	world.AddPlayer(player)
	for needs := world.Unmet(rules.Needs(world, request, setting.Catalog)); ; {
		if err := load(ctx, tx, world, needs); err != nil {
			return nil, err
		}
		switch decision, err := rules.Decide(world, request, setting); {
		case err != nil:
			return nil, fmt.Errorf("deciding %s: %w", request.Type, err)
		case decision.Event == nil:
			if needs = world.Unmet(decision.Missing); needs.Empty() {
				return nil, errors.New("the rules ask for what they have")
			}
		case decision.Event.Data.Error != nil:
			return nil, decision.Event.Data.Error
		default:
			return decision.Event, nil
		}
	}
}

func load(ctx context.Context, tx store.Tx, world *state.World, needs state.Needs) error {
	found, err := tx.Shared(ctx, needs)
	if err != nil {
		return err
	}
	for _, request := range needs.Answers {
		entries, err := tx.Answers(ctx, []store.Request{request})
		var first *state.Event
		if err == nil && len(entries) > 0 {
			first, err = state.Decode(entries[0].Event)
		}
		if err != nil {
			return err
		}
		found.Answers = append(found.Answers, first)
	}
	world.Load(needs, found)
	return nil
}
