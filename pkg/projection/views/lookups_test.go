package views_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection/views"
)

func TestFiltersFindWhatFormat1LeavesUnsaid(t *testing.T) {
	t.Parallel()
	d, s := newDirect(t, views.Audit(0)), newScript(time.Second)
	add := func(request, command string, refusal *events.Error, postings ...events.Posting) {
		e := s.add("p", postings...)
		if e.Data.RequestID, e.Data.Command, e.Data.Error = request, command, refusal; refusal != nil {
			e.Type, e.Data.Status = events.TypeCommandRejected, events.Rejected
		}
	}
	add("bought", "batch", nil, events.Posting{Asset: "currency:gold", Amount: 1, From: "player:p", To: "sink:shop"})
	add("sold", "batch", nil, events.Posting{Asset: "currency:gold", Amount: 1, From: "source:shop", To: "player:p"})
	add("granted", "batch", nil, events.Posting{Asset: "currency:gems", Amount: 1, From: "source:grant", To: "player:p"})
	add("receipt", "grant", &events.Error{Code: events.AlreadyUsed})
	add("poor", "shop.buy", &events.Error{Code: events.InsufficientFunds, Details: events.Details{Asset: "currency:gold"}})
	add("refused", "batch", &events.Error{Code: events.NotFound})
	d.apply(s.events)
	for want, q := range map[string]query.AuditQuery{
		"[poor bought]":                {Type: "shop.buy"},
		"[refused? poor sold? bought]": {Type: "shop.buy", Maybe: true},
		"[granted]":                    {Asset: "currency:gems"},
		"[refused? receipt? granted]":  {Asset: "currency:gems", Maybe: true},
		"[refused?]":                   {Asset: "currency:gems", Type: "shop.buy", Maybe: true},
	} {
		q.Player, q.Limit = "p", 2
		var got []string
		for _, e := range readHistory(t, d.Reader, q) {
			got = append(got, e.RequestID+map[bool]string{true: "?"}[e.Maybe])
		}
		require.Equal(t, want, fmt.Sprint(got))
	}
}

func TestIDsLeadToTheirEventsAndAnAccountToItsPresentPlayers(t *testing.T) {
	t.Parallel()
	d, s := newDirect(t, views.IDs()), newScript(time.Millisecond)
	for i := range 1200 {
		if e := s.add(fmt.Sprint("p", i)); i%400 == 0 {
			e.Data.RequestID = "daily"
		}
	}
	for _, link := range [][2]string{{"stays", "a"}, {"moves", "a"}, {"closes", "a"}, {"moves", "b"}, {"closes", ""}} {
		s.add(link[0]).Data.Replay = fmt.Appendf(nil, `{"effects":{"accountId":%q}}`, link[1])
	}
	for batch := range slices.Chunk(s.events, 1203) {
		d.apply(batch)
	}
	for limit, want := range map[int][]state.Origin{2: {{Position: 1}, {Position: 401}}, 3: {{Position: 1}, {Position: 401}, {Position: 801}}} {
		got, more, err := d.Tagged(t.Context(), query.RequestTag("daily"), limit)
		require.NoError(t, err)
		require.Equal(t, want, got)
		require.Equal(t, limit == 2, more)
	}
	for account, want := range map[string][]string{"a": {"stays"}, "b": {"moves"}, "": nil} {
		got, _, err := d.AccountPlayers(t.Context(), account, 9)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}
