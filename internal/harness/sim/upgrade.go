package sim

import (
	"context"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/recovery/upgrade"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/store/memstore"
)

// startOld gives the namespace the earliest format that its catalog allows.
func (s *simulation) startOld() {
	must(s.db.Prepare(context.Background(), store.Settings{Format: s.edition.Format(), Partitions: partitions, Secret: s.secret()}))
}

// noGroup lets an upgrade past every lane, so that only the fence protects it.
type noGroup struct{}

func (noGroup) Members(context.Context, string) ([]stream.Member, error) { return nil, nil }

// upgrade runs one again until it succeeds, as an operator would.
func (s *simulation) upgrade() {
	a := s.spawn("upgrade", func(ctx context.Context, a *actor) {
		for {
			found, err := upgrade.Namespace{Name: namespace, Store: faultyStore{a, s.db}, Groups: noGroup{}, Clock: a}.Run(ctx)
			if err == nil && found.Obstacles == nil {
				if found.Due() {
					s.note("upgraded")
				}
				return
			}
			if a.pause(s.delay()) != nil {
				return
			}
		}
	})
	a.restart = s.upgrade
	s.cluster.operators = append(s.cluster.operators, a)
}

// checkFormat follows a commit: whoever decided it under another format should have been fenced.
func (s *simulation) checkFormat(batch store.Batch) {
	active := must(s.db.Format(context.Background()))
	for _, entry := range batch.Entries {
		if written := format.OfEvent(entry.Event); written != active {
			s.failf("in format", "event %v has format %d and was committed at format %d", entry.Origin, written, active)
		}
	}
}

// checkRebuiltFormat holds a replayed database to the latest format among its events.
func (s *simulation) checkRebuiltFormat(rebuilt *memstore.Store) {
	want := format.One
	for _, published := range s.model.events {
		for _, event := range published {
			want = max(want, format.OfEvent(event))
		}
	}
	if got, live := must(rebuilt.Format(context.Background())), must(s.db.Format(context.Background())); got != want || live < want {
		s.failf("in format", "the events reach format %d, the database is at %d and a replay gives %d", want, live, got)
	}
}
