package gateway_test

import (
	"net/http"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/gateway"
	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const staffLogRoute = "/v1/staff/log"

func checkPlayerActions(t *testing.T, o *office) {
	const player, home = "hero", "/player?id=hero"
	o.do(t, player, commands.Grant(gold(1000)))
	o.settle(t)
	viewer, support := o.tabOf(t, home, "vic", "viewer"), o.tabOf(t, home, "sam", "support")
	economy := o.tabOf(t, home, "eve", "economy")
	require.Empty(t, viewer.offered(player))
	require.Equal(t, []string{"Grant", "Send mail", "Revoke", "Restrict", "Export", "Close account", "Reverse"}, support.offered(player))
	require.Equal(t, []string{"Grant", "Send mail", "Revoke", "Restrict", "Reverse"}, economy.offered(player))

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
	support.find("button:focus", "Grant")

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
		found, err := b.Elements("main .card button:not(.copyable *)")
		require.NoError(t, err)
		require.Len(t, found, buttons)
	}
	economy.click("button", "Approve")
	economy.find("[aria-label=State]", "500,000 gold")

	visit := func(b tab, fragment string) {
		o.settle(t)
		require.NoError(t, b.Navigate(o.url+"/console/#"+fragment))
	}
	lobby := func() gateway.Lobby { return read[gateway.Lobby](t, o.rig, lobbyRoute, "playerId", player) }

	// A purchase is reversed from its row, once.
	o.do(t, player, commands.ShopBuy{OfferID: "potion", Count: 2})
	require.Less(t, o.goldOf(t, player), int64(1025))
	visit(economy, home+"&tab=history&type=shop.buy")
	economy.preview("Reverse", "sink:shop")
	economy.confirm("done")
	require.EqualValues(t, 1025, o.goldOf(t, player))
	economy.preview("Reverse", "already_used")
	economy.closeDialog()

	// On a phone: more than the player has is refused, unless it is to be a debt.
	gearID := o.do(t, player, grantItems(sword(10, 0))).Created.Instances[0]
	require.NoError(t, support.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: 360, Height: 740, DeviceScaleFactor: 1}))
	visit(support, home)
	support.preview("Revoke", "insufficient_funds", "asset", "currency:gold", "amount", "1030")
	support.click("dialog label", "Iron sword")
	support.fill("shortfall", "debt")
	support.click("dialog button", "Preview")
	support.find("dialog .effect", "source:debt")
	sideways, err := support.Eval(`() => Math.max(...[...document.querySelectorAll("html, dialog, dialog .scroll")].map((e) => e.scrollWidth - e.clientWidth))`)
	require.NoError(t, err)
	require.Zero(t, sideways.Value.Int())
	support.confirm("done")
	support.find("main", "Owes 5 gold")
	require.Equal(t, "sink:revoke", read[events.Instance](t, o.rig, "/v1/instances/{instanceId}", "instanceId", gearID).Owner)

	support.preview("Restrict", "Reject every command", "scope", "all", "until", "2099-01-01T00:00")
	support.confirm("done")
	support.find("main", "Restricted until")
	require.NotNil(t, lobby().Restriction)

	// An order is closed from its page, and a vault seized from.
	o.do(t, "dealer", commands.Grant(gold(100)), commands.Grant(client.Items("1001", 3)), commands.GuildCreate{GuildID: "ring"})
	order := o.do(t, "dealer", commands.MarketList{Goods: client.Items("1001", 3), Currency: "gold", Price: 30}).Created.Orders[0]
	o.do(t, "dealer", commands.GuildDeposit{GuildID: "ring", Goods: gold(20)})
	visit(economy, "/order?id="+order)
	economy.preview("Close order", "3 ")
	economy.confirm("done")
	require.NotEqual(t, "open", read[escrow](t, o.rig, "/v1/orders/{orderId}", "orderId", order).Status)
	visit(economy, "/guild?id=ring")
	economy.preview("Seize", "sink:seize", "asset", "currency:gold", "amount", "20")
	economy.confirm("done")
	economy.find("main", "The vault is empty")

	// The file is for the person who gave the reason.
	support.preview("Export", "whole history")
	support.click("dialog button.primary:not([hidden])", "Export")
	_, err = support.Eval(`() => { URL.createObjectURL = (file) => { file.text().then((text) => (document.body.dataset.saved = text)); return "#/player?id=hero"; };
		HTMLAnchorElement.prototype.click = () => {}; }`)
	require.NoError(t, err)
	support.click("dialog button", "Download")
	support.find(`body[data-saved*='"playerId": "hero"'][data-saved*='admin.revoke']`, "")
	support.closeDialog()
	admin := o.signIn(t, "ana", "admin")
	exported := decode[desk.Jobs](t, admin.call(t, "/v1/jobs", "", "over", "true")).Items[0]
	admin.call(t, "/v1/jobs/{jobId}/file", "", "jobId", exported.ID).is(t, http.StatusForbidden, "Only the person who asked")

	// Closing always takes two, and both must have its role.
	support.preview("Close account", "cannot be undone")
	support.confirm("waits for approval")
	closing := decode[desk.Jobs](t, admin.call(t, "/v1/jobs", "")).Items[0]
	for _, step := range []string{"preview", "decline", "resume"} {
		o.signIn(t, "eve", "economy").call(t, "/v1/jobs/{jobId}/"+step, "", "jobId", closing.ID).is(t, http.StatusForbidden, "role support")
	}
	o.signIn(t, "eve", "economy").call(t, "/v1/jobs/{jobId}/approve", `{"seen":""}`, "jobId", closing.ID).is(t, http.StatusForbidden, "role support")
	require.False(t, lobby().Restriction.Closed)
	require.Equal(t, desk.Done, admin.approve(t, closing.ID).State)
	require.True(t, lobby().Restriction.Closed)

	// The log comes from the events, so it has what was done from a shell too, and none of the game's own.
	_, complaints, exit := o.env.CLI(t, "", "switch", "off", "--offer", "potion", "--actor", "root", "--reason", "drill")
	require.Zero(t, exit, complaints)
	_, complaints, exit = o.env.CLI(t, "", "switch", "on", "--offer", "potion", "--actor", "root", "--reason", "drill")
	require.Zero(t, exit, complaints)
	visit(viewer, "/staff")
	for actor, deed := range map[string]string{"root": "potion", "approved by ana@studio.example": "player.close", "sam@studio.example": "admin.export"} {
		viewer.find("[aria-label=Log] tr", deed)
		viewer.find("[aria-label=Log] tr", actor)
	}
	o.call(t, staffLogRoute+".csv", readToken, "", "actor", "root").is(t, http.StatusOK, `""id"":""potion""`)
	o.call(t, staffLogRoute+".csv", readToken, "", "type", "player.close").is(t, http.StatusOK, ",ana@studio.example,")
	for _, entry := range list[query.Entry](t, o.rig, staffLogRoute) {
		require.Regexp(t, `^root$|@studio.example$`, entry.Actor)
	}
}
