package gateway_test

import (
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/pkg/commands"
)

func checkPlayerActions(t *testing.T, o *office) {
	const player, home = "hero", "/player?id=hero"
	o.do(t, player, commands.Grant(gold(1000)))
	viewer, support := o.tabOf(t, home, "vic", "viewer"), o.tabOf(t, home, "sam", "support")
	economy := o.tabOf(t, home, "eve", "economy")
	require.Empty(t, viewer.offered(player))
	require.Equal(t, []string{"Grant", "Send mail"}, support.offered(player))
	require.Equal(t, []string{"Grant", "Send mail"}, economy.offered(player))

	// By keyboard alone. A second Enter confirms nothing, and a lost answer is retried as the same request.
	keys := func(keys ...input.Key) { require.NoError(t, support.Keyboard.Type(keys...)) }
	require.NoError(t, support.find("button", "Grant").Focus())
	keys(input.Enter, 'g', 'o', input.Tab, '2', '5', input.Tab, input.Tab, input.Tab, 'b', 'u', 'g', input.Enter)
	support.find("dialog .effect", "25 gold")
	support.loseAnswer(t, "/v1/actions/grant")
	keys(input.Enter)
	require.EqualValues(t, 1000, o.goldOf(t, player))
	keys(input.Tab, input.Tab, input.Tab, input.Enter)
	support.find("dialog [role=alert]", "may have applied")
	keys(input.Enter)
	support.find("dialog .badge", "done")
	support.closeDialog()
	support.find(".stats", "1,025")

	// An edit takes the effect away, and a large action waits for someone else.
	support.preview("Send mail", "5 gold", "asset", "currency:gold", "amount", "5", "days", "3")
	support.fill("amount", "500000")
	support.click("dialog button:not([hidden])", "Preview")
	support.find("dialog .effect", "needs a second person")
	support.confirm("waits for approval")
	for _, b := range []tab{viewer, support, economy} {
		b.click("#top nav a", "Staff")
		b.click("[aria-label^=Waiting] a", "Mail goods to hero")
		b.loaded("mail")
	}
	for b, buttons := range map[tab]int{viewer: 0, support: 1, economy: 2} {
		found, err := b.Elements("main .card button")
		require.NoError(t, err)
		require.Len(t, found, buttons)
	}
	economy.click("button", "Approve")
	economy.find("[aria-label=State]", "500,000 gold")
}
