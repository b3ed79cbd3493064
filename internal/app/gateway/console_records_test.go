package gateway_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const recordsCatalog = `
equipmentSlots: [hand]
currencies: {gold: {}, gems: {}}
items:
  potion: {maxStack: 99}
  sword: {equipment: {slot: hand}}
offers:
  potion: {price: {currencies: {gold: 10}}, gives: {items: [{templateId: potion, quantity: 1}]}}
loot:
  chest:
    entries:
      - {weight: 1, gives: {currencies: {gems: 7}}, pity: 2}
      - {weight: 999999999, gives: {currencies: {gold: 1}}}
`

// helpdesk is a browser on a system of its own, which the last steps stop part by part.
type helpdesk struct {
	tab
	*rig
}

func (d helpdesk) in(t *testing.T) helpdesk {
	d.t = t
	return d
}

// open leaves nothing of the page before for a lookup to find.
func (d helpdesk) open(name string, pairs ...string) {
	d.t.Helper()
	_, err := d.Eval(`(hash) => {
		document.querySelector("main").replaceChildren();
		if (location.hash === hash) dispatchEvent(new HashChangeEvent("hashchange"));
		else location.hash = hash;
	}`, "#"+target("/"+name, pairs...))
	require.NoError(d.t, err)
}

// shows waits for the page to load, and requires each text in it.
func (d helpdesk) shows(texts ...string) string {
	d.t.Helper()
	for _, text := range texts {
		d.find("main", text)
	}
	require.NoError(d.t, d.Wait(rod.Eval(`() => !document.querySelector("[aria-busy]")`)))
	shown, err := d.Eval(`() => document.querySelector("main").textContent`)
	require.NoError(d.t, err)
	return shown.Value.Str()
}

func (d helpdesk) rows(card string, count int) {
	d.t.Helper()
	d.find(fmt.Sprintf("[aria-label=%s] tbody tr:nth-child(%d):last-child", card, count), "")
}

func (d helpdesk) refuse(command commands.Command, code events.Code) {
	d.t.Helper()
	require.ErrorIs(d.t, decode[events.Result](d.t, d.post(d.t, command)).Error, code)
}

func (d helpdesk) sword(player string) string {
	return d.do(d.t, player, commands.Grant(client.Items("sword", 1))).Created.Instances[0]
}

func TestTheConsoleStatesNothingFalse(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "catalog.yaml")
	require.NoError(t, os.WriteFile(path, []byte(recordsCatalog), 0o600))
	env := testenv.New(t, 2)
	processor, projector := env.Start(t, "processor", "--catalog", path), env.Start(t, "projector")
	d := helpdesk{openTab(t), startGateway(t, env, "--command-timeout=2m", "--query-timeout=2m")}
	// These take seconds, which pass while the first steps run.
	auction, cutOff := d.winAnAuction(), d.cutOffGateways()
	require.NoError(t, d.Navigate(d.gateway.URL+"/#token="+url.QueryEscape(readToken)))
	d.loaded("Find a player")

	t.Run("effects", func(t *testing.T) { d.in(t).checkEffects() })
	t.Run("filters", func(t *testing.T) { d.in(t).checkFilters() })
	t.Run("find", func(t *testing.T) { d.in(t).checkFind() })
	t.Run("transfers", func(t *testing.T) { d.in(t).checkTransfers() })
	t.Run("escrows", func(t *testing.T) { d.in(t).checkClosedEscrows(auction) })
	t.Run("no projector", func(t *testing.T) { d.in(t).checkWithout(projector) })
	t.Run("no processor", func(t *testing.T) { d.in(t).checkNoProcessor(processor) })
	t.Run("no servers", func(t *testing.T) { d.in(t).checkOutages(cutOff) })
}

func (d helpdesk) checkEffects() {
	t := d.t
	blade := d.sword("ada")
	for _, payload := range []commands.Payload{
		commands.PlayerUpdate{Level: new(12), BagSlots: new(250)}, commands.ItemMove{From: 0, To: 5},
		commands.ItemLock{InstanceID: blade, Locked: true}, commands.ItemEquip{InstanceID: blade},
		commands.GuildCreate{GuildID: "owls"}, commands.GuildSetMember{GuildID: "owls", MemberID: "bo", Role: "officer"},
		commands.GuildDisband{GuildID: "owls"}, commands.CounterSet{Name: "pity:chest", Value: 1}, commands.LootRoll{LootID: "chest", Count: 1},
	} {
		d.do(t, "ada", payload)
	}
	// The sword is ada's only between two steps of one command.
	minted := d.do(t, "ada", commands.MailGrant{Goods: client.Items("sword", 1)}).Created
	d.do(t, "ada", commands.MailClaim{}, commands.MailSend{To: "bo", Goods: gear(minted.Instances...)})
	staff, err := d.env.NewClient()
	require.NoError(t, err)
	defer staff.Close()
	d.do(t, "bo", commands.Grant(gold(1)))
	for _, command := range []commands.Command{
		client.Restrict("ada", "transfers", time.Time{}), client.Restrict("ada", "none", time.Time{}), client.CloseAccount("bo"),
		client.NewCommand("ada", commands.AdminRevoke{Goods: gold(40), Shortfall: "debt"}),
	} {
		command.Actor, command.Reason = "gm:4", "ticket 9"
		_, err := staff.Do(t.Context(), command)
		require.NoError(t, err)
	}
	d.settle(t)

	d.open("player", "id", "ada", "tab", "history")
	d.shows("Level set to 12", "Bag size set to 250", "Slot 0 is empty", "Slot 5 holds 1 × sword", "sword is now +0, durability 100, locked",
		"Wears on hand", "ada is owner of guild owls", "bo is officer of guild owls", "bo is no longer in guild owls",
		"Counter pity:chest set to 1", "Drew 7 gems from chest pity", "Up to date", "by gm:4", "Restricted: transfers", "Restriction lifted", "Owes 40 gold")
	d.click("[aria-label=History] a", "guild owls")
	d.shows("This guild was disbanded")
	d.open("player", "id", "bo", "tab", "history")
	d.shows("bo is officer of guild owls", "Account closed")
	d.open("instance", "id", minted.Instances[0])
	d.shows("Passed: mail " + minted.Mail[0][:query.ShortID] + " → ada → mail")

	// Even a command that changes nothing that an entry lists is put into words.
	for _, definition := range rules.Definitions() {
		text, err := d.Eval(`async (type, command) => {
			const [{ effects }, { h }] = await Promise.all([import("/console/js/ui/effects.js"), import("/console/js/ui/dom.js")]);
			return h("div", {}, effects({ type, command }, "ada")).textContent;
		}`, definition.Event, definition.Type)
		require.NoError(t, err)
		require.Regexp(t, `^[A-Z][a-z]+( [a-z]+)+$`, text.Value.Str(), definition.Type)
	}
}

func (d helpdesk) checkFilters() {
	t, potion := d.t, commands.ShopBuy{OfferID: "potion", Count: 1}
	d.do(t, "cy", commands.Grant(gold(10)), potion)
	d.refuse(client.Batch("cy", commands.Grant(gold(1)), potion), events.InsufficientFunds)
	receipt := func() commands.Command {
		command := client.NewCommand("cy", commands.Grant(client.Currency("gems", 500)))
		command.OnceKey = "receipt-1"
		return command
	}
	d.post(t, receipt())
	d.refuse(receipt(), events.AlreadyUsed)
	order := d.do(t, "vendor", commands.MarketList{Goods: gear(d.sword("vendor")), Currency: "gold", Price: 99}).Created.Orders[0]
	d.refuse(client.NewCommand("cy", commands.MarketBuy{OrderID: order}), events.InsufficientFunds)
	d.settle(t)
	require.Equal(t, []entry{{"market.buy", "cy"}}, list[entry](t, d.rig, historyRoute, "playerId", "cy", "asset", "item:sword"))

	for _, filter := range [][2]string{{"type", "shop.buy"}, {"asset", "item:potion"}} {
		d.open("player", "id", "cy", "tab", "history", filter[0], filter[1])
		d.rows("History", 2)
		d.shows("shop.buy potion", "insufficient_funds")
	}
	d.open("player", "id", "cy", "tab", "history", "asset", "currency:gems")
	d.rows("History", 2)
	require.NotContains(t, d.shows("already_used", "once key receipt-1", "+500 gems"), "may match")
}

func (d helpdesk) checkFind() {
	t := d.t
	order := client.Batch("dee", commands.Grant(client.Items("sword", 1)), commands.GuildCreate{GuildID: "foxes"}, commands.PlayerUpdate{AccountID: new("steam/77")})
	order.OnceKey = "welcome-dee"
	blade := decode[events.Result](t, d.post(t, order)).Created.Instances[0]
	d.do(t, "moved", commands.PlayerUpdate{AccountID: new("steam/77")})
	d.do(t, "moved", commands.PlayerUpdate{AccountID: new("steam/78")})
	d.settle(t)

	d.open("player", "id", "dee", "tab", "history")
	d.shows("request "+order.RequestID, "neither charged nor listed")
	d.click(".copyable button", "Copy")
	require.NoError(t, d.Wait(rod.Eval(`(id) => String(getSelection()) === id && /Copied|Selected/.test(document.body.textContent)`, order.RequestID)))

	for _, c := range [][2]string{
		{order.RequestID, "+1 sword"}, {strings.ToUpper(order.RequestID), "+1 sword"}, {"welcome-dee", "request " + order.RequestID},
		{" foxes ", "The vault is empty"}, {"guild:foxes", "The vault is empty"}, {"player:dee", "Recent activity"},
		{blade[:query.ShortID], "Provenance"}, {"instance " + blade[:query.ShortID], "Provenance"}, {blade, "Provenance"},
		{"Dee", "Nothing has the id Dee"}, {"mail:" + blade, "Not found"}, {blade[:query.ShortID] + "x", "Not found"},
	} {
		d.open("find", "id", c[0])
		d.shows(c[1])
	}
	d.submit("#top input[type=search]", "steam/77")
	d.rows("Matches", 1)
	d.find("[aria-label=Matches] a", "dee")
}

func (d helpdesk) checkTransfers() {
	t := d.t
	d.do(t, "whale", commands.Grant(gold(10_000_000)), commands.MailSend{To: "mule", Goods: gold(9_000_000)})
	d.do(t, "mule", commands.MailClaim{}, commands.MailSend{To: "fence", Goods: gold(8_000_000)})
	d.do(t, "whale", commands.MailSend{To: "sleeper", Goods: gold(500)}, commands.TradeOffer{To: "sleeper", Give: gold(400)})
	// Vaults are the cheapest way to have more counterparties than a page of the API can hold.
	const small = 1020
	var gifts []commands.Payload
	for i := range small {
		guild := fmt.Sprint("g", i)
		gifts = append(gifts, commands.GuildCreate{GuildID: guild}, commands.GuildDeposit{GuildID: guild, Goods: gold(1)})
	}
	for batch := range slices.Chunk(gifts, 100) {
		d.do(t, "whale", batch...)
	}
	d.settle(t)

	d.open("transfers", "id", "whale")
	d.find("[aria-label=Transfers] tbody tr:nth-child(1)", "9,000,000")
	d.find("[aria-label=Transfers] tbody tr:nth-child(2)", "mail pending")
	d.find("[aria-label=Transfers] tbody tr:nth-child(3)", "trade pending")
	d.shows("draws only 25")
	d.click("button", "Load more")
	d.rows("Transfers", 300)
	d.click("[aria-label=Transfers] tbody tr:last-child a", "whale")
	d.shows("Recent activity")
	require.NoError(t, d.NavigateBack())
	d.rows("Transfers", 300)
	require.NoError(t, d.Wait(rod.Eval(`() => scrollY > 5000`)))

	d.open("transfers", "id", "whale", "hops", "2", "minAmount", "450")
	d.rows("Transfers", 3)
	d.find("[aria-label=Transfers] tbody tr:nth-child(2)", "fence")

	walk := []string{"account", "player:whale", "order", "largest", "pending", "true"}
	var paged []string
	for cursor := ""; ; {
		graph := read[query.TransferGraph](t, d.rig, "/v1/transfers", append(walk, "limit", "400", "cursor", cursor)...)
		paged = append(paged, each(graph.Transfers, func(e query.Transfer) string { return e.To + e.Via })...)
		if cursor = graph.Next; cursor == "" {
			break
		}
	}
	export := d.call(t, "/v1/transfers.csv", readToken, "", walk...)
	require.Equal(t, http.StatusOK, export.status, "%s", export.body)
	table, err := csv.NewReader(strings.NewReader(string(export.body))).ReadAll()
	require.NoError(t, err)
	require.Len(t, paged, small+4)
	require.Equal(t, paged, each(table[1:], func(row []string) string { return row[2] + row[5] }))
	require.Equal(t, []string{"received", "pending"}, each(table[1:3], func(row []string) string { return row[9] }))
}

// winAnAuction returns an order that will settle within seconds. A slow machine may need a longer one to bid in time.
func (d helpdesk) winAnAuction() string {
	d.do(d.t, "bidder", commands.Grant(gold(5000)))
	for seconds := int64(2); ; seconds *= 2 {
		order := d.do(d.t, "seller", commands.MarketList{Goods: gear(d.sword("seller")), Currency: "gold", Price: 20, Auction: true, ExpiresInSeconds: seconds}).Created.Orders[0]
		bid := decode[events.Result](d.t, d.post(d.t, client.NewCommand("bidder", commands.MarketBid{OrderID: order, Amount: 5000})))
		if bid.Error == nil {
			return order
		}
		require.ErrorIs(d.t, bid.Error, events.Closed)
	}
}

func (d helpdesk) checkClosedEscrows(auction string) {
	t := d.t
	mail := d.do(t, "eve", commands.Grant(gold(321)), commands.MailSend{To: "fay", Goods: gold(321)}).Created.Mail[0]
	d.do(t, "fay", commands.MailClaim{})
	wanted := d.sword("fay")
	trade := d.do(t, "eve", commands.TradeOffer{To: "fay", Want: gear(wanted)}).Created.Trades[0]
	d.open("trade", "id", trade)
	require.NotContains(t, d.shows("Statusopen"), "void")
	d.do(t, "fay", commands.ItemLock{InstanceID: wanted, Locked: true})
	testenv.Eventually(t, "the auction has settled", func() bool {
		return read[client.Order](t, d.rig, "/v1/orders/{orderId}", "orderId", auction).Status == "sold"
	})
	d.settle(t)

	d.open("mail", "id", mail)
	require.NotContains(t, d.shows("Carried321 gold", "mail.claim by fay", "−321 gold to fay", "Closed"), "nothing")
	d.open("trade", "id", trade)
	d.shows("Statusvoid")
	d.open("player", "id", "fay", "tab", "trading")
	d.find(`[aria-label="Trades received"] .badge`, "void")
	d.open("order", "id", auction)
	d.shows("Price paid5,000 gold", "Buyerbidder", "system.expire by the system")
	for _, player := range []string{"seller", "bidder"} {
		d.open("player", "id", player, "tab", "history", "type", "system.expire")
		require.NotContains(t, d.shows("by the system"), "by seller")
	}
	d.click("[aria-label=History] a", "sword")
	d.find(".timeline li:last-child", "system.expire by the system")
}
