package views_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection/views"
)

func TestAReversalChangesTheSupply(t *testing.T) {
	t.Parallel()
	const gold = "currency:gold"
	d, s := newDirect(t, views.Economy(0)), newScript(time.Millisecond)
	s.grant("ann", gold, 100)
	s.consume("ann", gold, 30)
	s.add("ann", events.Posting{Asset: gold, Amount: 30, From: "sink:consume", To: "player:ann"})
	s.add("ann", events.Posting{Asset: gold, Amount: 7, From: "player:ann", To: "source:grant"})
	d.apply(s.events)

	day := query.Range{Resolution: query.Day, From: s.events[0].Time, To: s.now.Add(1)}
	supply, err := d.Supply(t.Context(), gold, day)
	require.NoError(t, err)
	require.EqualValues(t, "93", supply.Current)
	page, err := d.Flows(t.Context(), query.FlowQuery{Asset: gold, Range: day})
	require.NoError(t, err)
	var flows []string
	for _, flow := range page.Flows {
		flows = append(flows, flow.Direction+":"+flow.Activity+" "+string(flow.Amount))
	}
	require.Equal(t, []string{"sink:consume 30", "sink:reversal 7", "source:grant 100", "source:reversal 30"}, flows)
}
