package views_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
	"github.com/satchel/satchel/pkg/projection/views"
)

// direct hands batches of the test's own choosing to views, with no broker in between.
type direct struct {
	*query.Reader
	t      testing.TB
	db     *mongo.Database
	views  []projection.View
	copies []projection.Copy
}

func allViews() []projection.View {
	return []projection.View{views.Audit(0), views.Provenance(), views.Transfers(), views.Economy(0)}
}

func newDirect(t testing.TB, chosen ...projection.View) direct {
	db := testenv.Mongo(t)
	d := direct{Reader: query.NewReader(db), t: t, db: db, views: chosen}
	for _, view := range chosen {
		require.NoError(t, copies.Registry{DB: db}.Register(t.Context(), view.Name))
		serving, err := projection.Serving(t.Context(), db, view.Name)
		require.NoError(t, err)
		if view.Prepare != nil {
			require.NoError(t, view.Prepare(t.Context(), serving))
		}
		d.copies = append(d.copies, serving)
	}
	return d
}

func (d direct) apply(batch []*events.Event) {
	for i, view := range d.views {
		require.NoError(d.t, copies.Registry{DB: d.db}.Transact(d.t.Context(), func(ctx context.Context) error {
			return view.Apply(ctx, d.copies[i], batch)
		}))
	}
}

// script makes up the events of one partition, a step of time apart.
type script struct {
	now    time.Time
	step   time.Duration
	events []*events.Event
}

func newScript(step time.Duration) *script {
	return &script{now: time.Date(2031, 5, 6, 7, 0, 0, 0, time.UTC), step: step}
}

func (s *script) add(player string, postings ...events.Posting) *events.Event {
	s.now = s.now.Add(s.step)
	position := int64(len(s.events) + 1)
	e := &events.Event{
		Envelope: events.Envelope{Type: events.TypeGoodsGranted, Subject: player, Time: s.now},
		Data: events.Data{
			Position: position, RequestID: fmt.Sprint("r", position), Command: "grant", Status: events.Applied,
			Postings: postings, Replay: []byte("{}"),
		},
	}
	s.events = append(s.events, e)
	return e
}

func (s *script) grant(player, asset string, amount int64) *events.Event {
	return s.add(player, events.Posting{Asset: asset, Amount: amount, From: "source:grant", To: "player:" + player})
}

func (s *script) consume(player, asset string, amount int64) *events.Event {
	return s.add(player, events.Posting{Asset: asset, Amount: amount, From: "player:" + player, To: "sink:consume"})
}

func withPatience(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	return ctx
}
