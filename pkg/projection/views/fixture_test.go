package views_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/mongoviews"
	"github.com/satchel/satchel/internal/views/pgviews"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
	"github.com/satchel/satchel/pkg/projection/views"
)

// direct hands batches of the test's own choosing to views, with no broker in between.
type direct struct {
	*query.Reader
	t     testing.TB
	env   *testenv.Env
	views []projection.View
}

func allViews() []projection.View {
	return []projection.View{views.Audit(0), views.Provenance(), views.Transfers(), views.Economy(0), views.Sales(0), views.IDs()}
}

func newDirect(t testing.TB, chosen ...projection.View) direct {
	return newDirectIn(t, testenv.Database(t), chosen...)
}

func newDirectIn(t testing.TB, env *testenv.Env, chosen ...projection.View) direct {
	d := direct{Reader: query.NewReader(env.Views()), t: t, env: env, views: chosen}
	for _, view := range chosen {
		require.NoError(t, copies.Registry{Store: env.Views()}.Register(t.Context(), view.Name))
		d.prepare(view)
	}
	return d
}

func (d direct) mongoCopy(view string) projection.Copy {
	serving, err := projection.Serving(d.t.Context(), d.env.ViewsDB(), view)
	require.NoError(d.t, err)
	return serving
}

func (d direct) postgresCopy(view string) projection.PostgresCopy {
	serving, err := projection.ServingPostgres(d.t.Context(), d.env.Postgres, d.env.ViewsName(), view)
	require.NoError(d.t, err)
	return serving
}

func (d direct) collection(view string, table query.Table) *mongo.Collection {
	return d.mongoCopy(view).Collection(table.Name)
}

func (d direct) prepare(view projection.View) {
	if d.env.Postgres != nil {
		require.NoError(d.t, view.Postgres.Prepare(d.t.Context(), d.env.Postgres, d.postgresCopy(view.Name)))
	} else {
		require.NoError(d.t, view.Prepare(d.t.Context(), d.mongoCopy(view.Name)))
	}
}

func (d direct) apply(batch []*events.Event) {
	ctx := d.t.Context()
	for _, view := range d.views {
		stored, err := copies.FindServing(ctx, d.env.Views(), view.Name)
		require.NoError(d.t, err)
		switch store := d.env.Views().(type) {
		case pgviews.Store:
			c := d.postgresCopy(view.Name)
			err = store.Advance(ctx, stored, stored.Progress, func(tx pgx.Tx) error { return view.Postgres.Apply(ctx, tx, c, batch) })
		case mongoviews.Store:
			c := d.mongoCopy(view.Name)
			err = store.Advance(ctx, stored, stored.Progress, func(ctx context.Context) error { return view.Apply(ctx, c, batch) })
		}
		require.NoError(d.t, err)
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
