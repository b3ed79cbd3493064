package replay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/recovery/eventlog"
	"github.com/satchel/satchel/internal/store"
)

// A catch-up trusts what an earlier replay wrote, and applies only the events since to it. Its
// time depends on those and not on the whole history, which keeps a change of database short.

// catchUpBatch is how many events are applied to the stored players at a time.
const catchUpBatch = 500

// checkCatchUp accepts only a database that is as a finished replay left it.
func (r *run) checkCatchUp(stored []store.Partition) error {
	if r.Copy || !r.whole() {
		return errors.New("--catch-up needs --all, and takes no --into")
	}
	untrusted := func(p store.Partition) bool {
		inPlace, copied := strings.HasPrefix(p.Token, jobWhole), strings.HasPrefix(p.Token, jobCopy)
		return p.Replaying || !inPlace && !copied || p.Published.Position != p.Position
	}
	if len(stored) == 0 || slices.ContainsFunc(stored, untrusted) {
		return errors.New("--catch-up follows a `replay --all` that finished, in a database that no processor has served since: replay without it")
	}
	return nil
}

// resumeSurveys starts each survey at the database's last event, and checks that the topic has that very one.
func (r *run) resumeSurveys(ctx context.Context, stored []store.Partition) error {
	for _, p := range stored {
		if p.Position == 0 {
			continue
		}
		r.surveys[p.Number] = r.topic.SurveyFrom(p.Number, p.Position, p.Published.Offset)
		last, err := r.Store.Ledger(ctx, p.Number, p.Position-1, 1)
		if err != nil {
			return err
		}
		record, err := r.topic.Record(ctx, p.Number, p.Published.Offset)
		if err != nil {
			return err
		}
		if len(last) == 0 || !bytes.Equal(last[0].Event, record.Value) {
			return &eventlog.DamageError{Partition: p.Number, Problem: fmt.Sprintf(
				"does not have the database's last event at offset %d: replay without --catch-up", p.Published.Offset)}
		}
	}
	return nil
}

func (r *run) catchUpPartition(ctx context.Context, partition int) error {
	var pending []*state.Event
	size := 0
	err := r.readAndRestore(ctx, partition, func(event *state.Event, record stream.Record) error {
		if pending, size = append(pending, event), size+len(record.Value); len(pending) < catchUpBatch && size < ledgerBatchBytes {
			return nil
		}
		defer func() { pending, size = pending[:0], 0 }()
		return r.applyToStored(ctx, partition, pending)
	})
	if err != nil || len(pending) == 0 {
		return err
	}
	return r.applyToStored(ctx, partition, pending)
}

func (r *run) applyToStored(ctx context.Context, partition int, events []*state.Event) error {
	players := map[string]*state.Player{}
	for _, event := range events {
		players[event.Subject] = state.NewPlayer(event.Subject, partition)
	}
	ids := slices.Sorted(maps.Keys(players))
	tx, err := r.Store.Begin(ctx)
	if err != nil {
		return err
	}
	stored, err := tx.Players(ctx, ids)
	if tx.Abort(ctx); err != nil {
		return err
	}
	for _, owned := range stored {
		players[owned.Profile.PlayerID] = state.LoadPlayer(owned)
	}
	world := state.NewWorld()
	for _, player := range players {
		world.AddPlayer(player)
	}
	for _, event := range events {
		world.Apply(event)
	}
	var changed []state.Owned
	for _, profile := range world.Changes().Profiles {
		changed = append(changed, players[profile.Image.PlayerID].Owned())
	}
	r.explain(changed)
	return r.Store.RestorePlayers(ctx, partition, r.token, changed)
}
