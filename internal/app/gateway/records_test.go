package gateway_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// checkRecords holds the routes behind Find, an escrow's page and Pipeline to their description.
func checkRecords(t *testing.T, r *rig, sold sale) {
	made := r.do(t, "archivist", commands.Grant(gold(5)), commands.MailSend{To: "heir", Goods: gold(5)}, commands.TradeOffer{To: "heir", Want: gold(1)}).Created
	r.settle(t)
	type escrowEvent struct {
		Command  string
		Postings []events.Posting
	}
	history := func(route string, pairs ...string) []escrowEvent {
		return read[page[escrowEvent]](t, r, route, pairs...).Items
	}
	require.Equal(t, []escrowEvent{{"batch", []events.Posting{{Asset: "currency:gold", Amount: 5, From: "player:archivist", To: "mail:" + made.Mail[0]}}}},
		history("/v1/mail/{mailId}/history", "mailId", made.Mail[0]))
	require.Equal(t, []escrowEvent{{"batch", []events.Posting{}}}, history("/v1/trades/{tradeId}/history", "tradeId", made.Trades[0]))
	require.Equal(t, []string{"market.list", "market.buy"},
		each(history("/v1/orders/{orderId}/history", "orderId", sold.order), func(e escrowEvent) string { return e.Command }))
	require.Empty(t, history("/v1/mail/{mailId}/history", "mailId", made.Mail[0][:query.ShortID]+"-another"))

	type match struct{ Kind, ID string }
	require.Equal(t, []match{{"order", sold.order}}, read[page[match]](t, r, "/v1/find", "id", sold.order[:query.ShortID]).Items)

	type health struct {
		Database, Kafka bool
		Processors      int
	}
	require.Equal(t, health{true, true, 1}, read[health](t, r, "/v1/pipeline"))
}
