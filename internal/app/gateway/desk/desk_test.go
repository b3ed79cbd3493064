package desk

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/gateway/access"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/pkg/events"
)

func TestARunThatIsCutShortResumesAsTheSameRequest(t *testing.T) {
	t.Parallel()
	env := testenv.Database(t)
	require.NoError(t, env.Staff().Prepare(t.Context()))
	as := func(name string, role access.Role) context.Context {
		return access.WithCaller(t.Context(), access.Caller{Person: &access.Person{Subject: name, Name: name, Roles: []access.Role{role}}})
	}
	ana, sam := as("ana", access.Economy), as("sam", access.Support)
	orders, endings := make(chan liveops.Action, 9), make(chan error, 1)
	newDesk := func(life context.Context) *Desk {
		d := New(life, Config{Records: env.Staff(), Formats: env.State()})
		Add(d, Action[int]{
			Name: "long", Roles: []access.Role{access.Economy},
			Preview: func(context.Context, liveops.Action, int) (Effect, error) { return Effect{Pin: "as shown"}, nil },
			Run: func(ctx context.Context, order Order, steps int) (Effect, error) {
				orders <- order.Action
				assert.Equal(t, "as shown", order.Pin)
				order.Progress(1, steps)
				select {
				case err := <-endings:
					return Effect{}, err
				case <-ctx.Done():
					return Effect{}, ctx.Err()
				}
			},
		})
		return d
	}
	life, stop := context.WithCancel(t.Context())
	first, second := newDesk(life), newDesk(t.Context())
	seen, err := first.Preview(ana, "long", []byte("7"))
	require.NoError(t, err)
	reaches := func(state State) {
		t.Helper()
		testenv.Eventually(t, "the job is "+string(state), func() bool {
			job, err := second.Job(ana, seen.ID)
			return err == nil && job.State == state && job.Steps == 7
		})
	}
	resume := func(ending error, state State) {
		t.Helper()
		endings <- ending
		_, err := second.Resume(ana, seen.ID)
		require.NoError(t, err)
		reaches(state)
	}

	go func() { _, _ = first.Confirm(ana, "long", []byte("7"), Confirmation{seen.ID, seen.Seen, "why"}) }()
	reaches(Running)
	_, err = second.Resume(ana, seen.ID)
	require.NoError(t, err)
	require.Len(t, orders, 1, "a live run is left alone")
	stop()
	reaches(Interrupted)
	_, err = second.Resume(sam, seen.ID)
	require.ErrorContains(t, err, "role economy")
	resume(errors.New("an outage"), Interrupted)

	// This is what a killed gateway leaves.
	_, err = second.change(ana, seen.ID, func(j *job) error {
		j.State, j.Lease = Running, time.Now().Add(-time.Second)
		return nil
	})
	require.NoError(t, err)
	resume(&events.Error{Code: events.NotAllowed}, Refused)
	resume(nil, Refused)
	require.Len(t, orders, 3)
	for range 3 {
		require.Equal(t, liveops.Action{RequestID: seen.ID, Actor: "ana", Reason: "why"}, <-orders)
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	limits := Limits{Currency: 100, Items: 10, Players: 5, Asset: map[string]int64{"currency:gems": 1, "item:ore": 50}}
	move := func(asset string, amount int64, from, to string) events.Posting {
		return events.Posting{Asset: asset, Amount: amount, From: from, To: to}
	}
	postings := func(all ...events.Posting) Effect { return Effect{Postings: all} }
	for _, within := range []Effect{
		postings(move("currency:gold", 100, "source:a", "mail:m"), move("currency:gold", 100, "mail:m", "player:p")),
		postings(move("item:ore", 50, "source:a", "player:p"), move("item:axe", 10, "source:a", "player:p")),
		{Size: Size{Players: 5}},
	} {
		require.Empty(t, limits.passedBy(within))
	}
	for why, over := range map[string]Effect{
		"101 gold":  postings(move("currency:gold", 1, "player:p", "sink:a"), move("currency:gold", 100, "source:debt", "sink:a")),
		"2 gems":    {Size: Size{Amounts: map[string]float64{"currency:gems": 2}}},
		"11 items":  postings(move("item:axe", 6, "source:a", "player:p"), move("item:bow", 5, "source:a", "player:p")),
		"6 players": {Size: Size{Players: 6}},
		"For ever.": {Size: Size{Grave: "For ever."}},
	} {
		require.Contains(t, limits.passedBy(over), why)
	}
}
