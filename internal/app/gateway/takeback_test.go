package gateway_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// checkTakingBack follows a refund and a debt through the lobby and the views.
func checkTakingBack(t *testing.T, r *rig) {
	const player = "refunded"
	tap, reads := newTap(t, r)
	staff, err := r.env.NewClient()
	require.NoError(t, err)
	defer staff.Close()
	reverse := func(original events.Result) {
		_, err := staff.Do(t.Context(), client.Reverse(player, original.RequestID, commands.ShortfallDebt, "gm:1", "refund"))
		require.NoError(t, err)
	}
	paid := r.do(t, player, commands.Grant(client.Currency("gem", 130)))
	bought := r.do(t, player, commands.ShopBuy{OfferID: "starter", Count: 1})
	sword := bought.Created.Instances[0]
	reverse(r.do(t, player, commands.ShopSell{Instances: []string{sword}}))
	reverse(paid)
	lobby, err := reads.Lobby(t.Context(), player)
	tap.whole(lobby, err)
	require.Equal(t, map[string]int64{"currency:gem": 100}, lobby.Debts)
	reverse(bought)
	lobby, err = reads.Lobby(t.Context(), player)
	tap.whole(lobby, err)
	require.Empty(t, lobby.Debts, "the refund paid it")
	require.Empty(t, lobby.Currencies)
	r.settle(t)

	life, err := reads.Provenance(sword).Page(t.Context(), client.Paging{})
	require.NoError(t, err)
	require.Equal(t, []string{"player:" + player, "sink:shop", "player:" + player, "source:shop"},
		each(life.Items, func(step client.ProvenanceStep) string { return step.Instance.Owner }))
	history, err := reads.History(player, client.HistoryFilter{Actor: "gm:1", Asset: "currency:gem"}).Page(t.Context(), client.Paging{})
	require.NoError(t, err)
	require.Len(t, history.Items, 2)
	sales, err := reads.Sales("starter", client.Period{}).Page(t.Context(), client.Paging{})
	tap.whole(sales, err)
	latest := sales.Items[len(sales.Items)-1]
	require.Equal(t, []json.Number{"1", "100"}, []json.Number{latest.Refunds, latest.Spent[0].Refunded})
}
