package replay_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/recovery/verify"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func TestReversalsAndDebtsOutliveTheDatabase(t *testing.T) {
	t.Parallel()
	r := rig.New(t, 1)
	empty := r.Backup(t)
	lane := r.Serve(t)
	chargeBack := func(grant events.Result) events.Result {
		return r.Send(t, client.Reverse("ann", grant.RequestID, commands.ShortfallDebt, "store", "chargeback"))
	}
	first := r.Apply(t, "ann", commands.Grant(client.Currency("gem", 500)))
	r.Apply(t, "ann", commands.Consume(client.Currency("gem", 300)))
	require.Nil(t, chargeBack(first).Error)
	second := r.Apply(t, "ann", commands.Grant(client.Currency("gem", 100)))
	lane.Stop()
	before := r.State(t)

	r.Restore(t, empty)
	r.MustReplay(t, 0)
	require.Equal(t, before, r.State(t))
	report := r.Verify(t)
	require.NoError(t, report.Err())
	require.Equal(t, []verify.Supply{{Asset: "currency:gem", Minted: "900", Burned: "900", Held: "0", Owed: "200"}}, report.Assets)

	r.Serve(t)
	require.ErrorIs(t, chargeBack(first).Error, events.AlreadyUsed)
	require.Equal(t, []events.Posting{{Asset: "currency:gem", Amount: 100, From: events.SourceDebt, To: "source:grant"}}, chargeBack(second).Postings)
}
