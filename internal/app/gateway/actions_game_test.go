package gateway_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const (
	switchesRoute   = "/v1/switches"
	versionsRoute   = "/v1/catalog/versions"
	diffRoute       = "/v1/catalog/diff"
	broadcastsRoute = "/v1/broadcasts"
	planRoute       = "/v1/clawback/plan"
)

var gameRoutes = []string{switchesRoute, versionsRoute, diffRoute, broadcastsRoute, planRoute}

// incident is the console of someone with the economy role, and an admin who approves for them.
type incident struct {
	tab
	*office
	second visitor
	// cheap is a catalog in which a potion costs 12 gold in place of 30.
	cheap []byte
}

// checkGameActions plays an incident from its cause to its amends. It leaves the catalog as it was.
func checkGameActions(t *testing.T, o *office) {
	usual, err := os.ReadFile("../../core/catalog/default.yaml")
	require.NoError(t, err)
	i := incident{o.tabOf(t, "/game", "eve", "economy"), o, o.signIn(t, "ada", "admin"), bytes.Replace(usual, []byte("{gold: 30}"), []byte("{gold: 12}"), 1)}
	for _, player := range []string{"cheat", "fence", "007"} {
		o.do(t, player, commands.Grant(gold(2000)))
	}
	for _, step := range []struct {
		name string
		play func(incident)
	}{
		{"publish", incident.publish}, {"switch off", incident.switchOff}, {"schedule and roll back", incident.rollBack},
		{"claw back", incident.clawBack}, {"mail a list", incident.mailList}, {"broadcast", incident.broadcast},
		{"lower roles", incident.refuseLowerRoles}, {"tidy up", incident.tidyUp}, {"the log", incident.readLog}, {"escrows", incident.emptyEscrows},
	} {
		if !t.Run(step.name, func(t *testing.T) { i.t = t; step.play(i) }) {
			return
		}
	}
}

func (i incident) openTab(label string) {
	i.t.Helper()
	i.click(".tabs a", label)
	i.loaded(label)
}

// upload opens an action, chooses a file, and goes on as preview does.
func (i incident) upload(label string, saved []byte, shows string, pairs ...string) {
	i.t.Helper()
	path := filepath.Join(i.t.TempDir(), "upload.txt")
	require.NoError(i.t, os.WriteFile(path, saved, 0o600))
	i.click("button[aria-haspopup]", label)
	require.NoError(i.t, i.find("dialog [type=file]", "").SetFiles([]string{path}))
	i.look(shows, pairs...)
}

// askAndApprove confirms what is shown, has the second person approve it, and closes the dialog.
func (i incident) askAndApprove() desk.Job {
	i.t.Helper()
	i.find("dialog .effect", "needs a second person")
	i.click("dialog button", "Ask for approval")
	address := i.find("dialog a", "Open its page").MustAttribute("href")
	job := i.second.approve(i.t, strings.TrimPrefix(*address, "#/job?id="))
	require.Equal(i.t, desk.Done, job.State, job.Problem)
	i.closeDialog()
	i.loaded("")
	return job
}

func (i incident) reload() {
	i.t.Helper()
	require.NoError(i.t, i.Reload())
	i.loaded("")
}

func (i incident) buyPotions(player string, count int64) events.Result {
	i.t.Helper()
	return decode[events.Result](i.t, i.post(i.t, client.NewCommand(player, commands.ShopBuy{OfferID: "potion", Count: count})))
}

func (i incident) inbox(player string) []struct{ ID, Cause, MessageKey string } {
	return read[page[struct{ ID, Cause, MessageKey string }]](i.t, i.rig, "/v1/players/{playerId}/mail", "playerId", player).Items
}

func (i incident) statuses() []string {
	return each(read[page[liveops.Version]](i.t, i.rig, versionsRoute).Items, func(v liveops.Version) string { return v.Status })
}

func utf16(t *testing.T, text string) []byte {
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
	require.NoError(t, err)
	return saved
}

func (i incident) publish() {
	i.openTab("Catalog")
	i.find("[aria-label=Versions]", "No catalog has been published")
	i.upload("Publish", bytes.Replace(i.cheap, []byte("{gold: 12}"), []byte("{glod: 12}"), 1), `line 36: `)
	i.closeDialog()
	i.upload("Publish", utf16(i.t, string(i.cheap)), "1 change")
	i.find("dialog tr", "offers.potion.price30 gold12 gold")
	require.Empty(i.t, i.statuses())
	require.Contains(i.t, i.askAndApprove().Outcome.Summary, "version 2")
	i.click("a", "Changes")
	i.find("[aria-label=Changes] tr", "offers.potion.price price30 gold12 gold")
	require.Len(i.t, read[struct{ Changes []struct{} }](i.t, i.rig, diffRoute, "from", "2", "to", "1").Changes, 1)
	i.refused(i.t, http.StatusNotFound, "no version 3", diffRoute, "to", "3")

	require.Nil(i.t, i.buyPotions("cheat", 120).Error)
	require.EqualValues(i.t, 560, i.goldOf(i.t, "cheat"))
	i.do(i.t, "cheat", commands.MailSend{To: "fence", Goods: client.Items("1001", 20)})
}

func (i incident) switchOff() {
	i.openTab("Switches")
	i.preview("Switch off", "unknown_definition", "id", "potoin")
	i.closeDialog()

	// By keyboard alone, from the button to which the dialog gave the focus back.
	keys := func(keys ...input.Key) { require.NoError(i.t, i.Keyboard.Type(keys...)) }
	keys(input.Enter, input.Tab, ' ', 'p', 'o', 't', 'i', 'o', 'n', input.Tab, input.Tab, 'b', 'u', 'g', input.Enter)
	i.find("dialog .effect", "Nobody can buy it")
	require.Empty(i.t, read[page[struct{}]](i.t, i.rig, switchesRoute).Items)
	keys(input.Tab, input.Tab, input.Enter)
	i.find("dialog .badge", "done")
	i.closeDialog()
	i.find("tr", "eve@studio.example")
	require.ErrorIs(i.t, i.buyPotions("007", 1).Error, events.Disabled)
	require.NoError(i.t, i.Navigate(i.url+"/console/#/player?id=007&tab=progress"))
	i.click("[aria-label=Offers] a", "switched off")
	i.loaded("Switches")
	listed := read[struct{ Commands []string }](i.t, i.rig, switchesRoute).Commands
	require.Contains(i.t, listed, "shop.buy")
	require.NotContains(i.t, listed, "admin.switch")
}

func (i incident) rollBack() {
	i.openTab("Catalog")
	dear := bytes.Replace(i.cheap, []byte("{gold: 12}"), []byte("{gold: 45}"), 1)
	i.upload("Publish", dear, "has passed", "at", "2001-01-01T00:00")
	i.look("Schedule catalog", "at", "2099-06-15T12:00")
	i.askAndApprove()

	// What a second person was shown cannot be approved once another catalog is in force.
	upload, err := json.Marshal(map[string][]byte{"file": dear})
	require.NoError(i.t, err)
	waiting := i.signIn(i.t, "ed", "economy").act(i.t, "publish", string(upload))
	seen := decode[desk.Preview](i.t, i.second.call(i.t, "/v1/jobs/{jobId}/preview", "", "jobId", waiting.ID)).Seen
	i.submit("#top input[type=search]", waiting.ID)
	i.find("[aria-label=State]", "waits for approval")
	i.click("#top nav a", "Game")
	i.openTab("Catalog")

	i.preview("Roll back", "Version 3 is still scheduled")
	i.find("dialog tr", "12 gold30 gold")
	i.askAndApprove()
	i.second.call(i.t, "/v1/jobs/{jobId}/approve", `{"seen":"`+seen+`"}`, "jobId", waiting.ID).is(i.t, http.StatusConflict, "no longer the one shown")
	require.Equal(i.t, []string{liveops.Scheduled, liveops.Replaced, liveops.InForce}, i.statuses())
}

func (i incident) readLog() {
	// A mark of direction in a label must not turn round what follows it.
	_, complaints, exit := i.env.CLI(i.t, "", "switch", "on", "--offer", "starter", "--actor", "root\u202e", "--reason", "drill")
	require.Zero(i.t, exit, complaints)
	i.settle(i.t)
	for _, address := range []string{"/staff", "/player?tab=history&id=" + commands.NamespacePlayerID} {
		require.NoError(i.t, i.Navigate(i.url+"/console/#"+address))
		for _, deed := range []string{
			"Switched off the offer potion", "Published catalog version 2", "Scheduled catalog version 3 for",
			"Rolled back to catalog version 1", "Unscheduled catalog version 3", `root\u202e`,
		} {
			i.find("tr", deed)
		}
		sent := read[page[struct{ ID string }]](i.t, i.rig, broadcastsRoute).Items[0].ID
		i.find("tr", "Sent broadcast "+sent)
		i.find("tr", "Withdrew broadcast "+sent)
	}
}

func (i incident) clawBack() {
	i.openTab("Clawback")
	i.click("button", "Make a plan")
	i.find("[role=status]", "nothing is selected")
	i.openTab("Switches")
	i.click("a", "Claw back")
	require.NoError(i.t, i.find("[name=players]", "").Input("cheat\n007"))
	i.click("button", "Make a plan")
	i.find("[aria-label=Found] tr", "item:100112000")

	edit := func(old, text string) {
		_, err := i.Eval(`(old, text) => {
			const plan = document.querySelector("[name=plan]");
			plan.value = plan.value.replace(old, text);
			plan.dispatchEvent(new Event("input"));
		}`, old, text)
		require.NoError(i.t, err)
	}
	edit("player:cheat 1440 currency:gold", "player:cheat 1.5 currency:gold")
	i.preview("Run the plan", `the amount "1.5" is not a whole number`)
	i.closeDialog()
	edit("1.5", "50")
	i.reload()
	i.find("[role=status]", "Edited")
	i.preview("Run the plan", "120 items")
	i.find("dialog tr", "currency:gold0050")

	// The goods move before the run, whose report says so.
	i.do(i.t, "fence", commands.MailClaim{MailID: i.inbox("fence")[0].ID})
	job := i.askAndApprove()
	require.Equal(i.t, job.Steps, job.StepsDone)
	i.click("[aria-label=Runs] tr a", "3 lines")
	i.find("[aria-label=State]", "2 lines applied, 0 had been already, and 1 fell short")
	i.find("[aria-label=State] tr", "is closed: claimed")

	i.click("#top nav a", "Game")
	i.openTab("Clawback")
	i.preview("Run the plan", "asked for the same")
	require.NotContains(i.t, i.find("dialog .effect", "").MustText(), "a second time")
	require.Contains(i.t, i.askAndApprove().Outcome.Summary, "0 lines applied, 2 had been already")
	require.Len(i.t, i.inbox("cheat"), 1)
	i.do(i.t, "cheat", commands.MailClaim{MailID: i.inbox("cheat")[0].ID})
	require.EqualValues(i.t, 610, i.goldOf(i.t, "cheat"))

	// The next plan follows them. Its answer is lost, and a reload still finds its report.
	planned := decode[struct{ Plan string }](i.t, i.second.call(i.t, planRoute, `{"offers":["potion"],"players":["007","cheat"]}`)).Plan
	require.Contains(i.t, planned, "player:fence 20 item:1001")
	edit(i.find("[name=plan]", "").MustProperty("value").Str(), planned)
	i.preview("Run the plan", "player:fence")
	i.loseAnswer(i.t, "/v1/actions/clawback")
	i.click("dialog button", "Run the plan")
	i.find("dialog [role=alert]", "may have applied")
	i.reload()
	i.find("[aria-label=Runs] tr", "0 had been already, and 0 fell short")
	require.Contains(i.t, string(i.second.call(i.t, planRoute, `{"offers":["potion"],"players":["007","cheat"]}`).body), "Nothing is left to do")
}

func (i incident) mailList() {
	i.openTab("Mail")
	gift := []string{"asset", "currency:gold", "amount", "60000", "messageKey", "sorry"}
	i.upload("Mail a list", []byte("playerId\nfence\n1.23E+17\n"), "line 3", gift...)
	i.closeDialog()
	list := utf16(i.t, "Name\tplayerId\nFence\tfence\nBond\t007\nTypo\t<b>fenec\nAgain\tfence\n")
	i.upload("Mail a list", list, "60,000 gold each to 2 players", gift...)
	i.find("dialog tr", "4<b>fenecno such player")
	i.find("dialog .effect", "120,000 gold")
	require.Empty(i.t, i.inbox("007"))
	i.askAndApprove()
	i.find("[aria-label='Mail to lists'] tr", "Mailed 2 players")

	i.upload("Mail a list", append(list, utf16(i.t, "Cheat\tcheat\n")[2:]...), "each to 1 player", gift...)
	i.confirm("done")
	for _, player := range []string{"fence", "007"} {
		require.Len(i.t, i.inbox(player), 1)
	}
	require.Equal(i.t, "sorry", i.inbox("cheat")[len(i.inbox("cheat"))-1].MessageKey)
}

func (i incident) broadcast() {
	i.loaded("Mail")
	i.preview("Broadcast", "below minLevel", "asset", "item:1001", "amount", "2", "minLevel", "9", "maxLevel", "5")
	i.look("to every player of level 1 to 5", "minLevel", "", "days", "7")
	i.askAndApprove()
	i.find("[aria-label=Broadcasts] tr", "1 to 5")
	require.Equal(i.t, "broadcast", i.inbox("007")[0].Cause)
	require.Len(i.t, read[page[struct{}]](i.t, i.rig, broadcastsRoute).Items, 1)
}

// refuseLowerRoles comes while each tab has a row to act on.
func (i incident) refuseLowerRoles() {
	for _, role := range []string{"viewer", "support"} {
		b := i.tabOf(i.t, "/mail?id="+i.inbox("007")[1].ID, role, role)
		require.Empty(i.t, b.offered(""), role)
		b.click("#top nav a", "Game")
		for _, label := range []string{"Switches", "Catalog", "Mail", "Clawback"} {
			b.click(".tabs a", label)
			require.Empty(i.t, b.offered(label), role)
		}
		for route, allowed := range admitted {
			if allowed == "economy admin" {
				status, err := b.Eval(`async (route) => (await fetch(route, { method: "POST", body: "{}" })).status`, route)
				require.NoError(i.t, err)
				require.Equal(i.t, http.StatusForbidden, status.Value.Int(), "%s on %s", role, route)
			}
		}
	}
}

func (i incident) tidyUp() {
	i.preview("Withdraw", "2 × ")
	i.confirm("done")
	i.find("[aria-label=Broadcasts] .badge", "withdrawn")
	require.Len(i.t, i.inbox("007"), 1)

	i.openTab("Catalog")
	i.preview("Unschedule", "Cancel version 3")
	i.confirm("done")
	require.Equal(i.t, liveops.Cancelled, i.statuses()[0])

	i.openTab("Switches")
	i.preview("Switch on", "for this reason: bug")
	i.confirm("done")
	i.find("main", "Nothing is switched off")
	require.Nil(i.t, i.buyPotions("007", 1).Error)
	require.EqualValues(i.t, 1970, i.goldOf(i.t, "007"))
}

func (i incident) emptyEscrows() {
	mail := i.do(i.t, "fence", commands.MailSend{To: "007", Goods: gold(300)}).Created.Mail[0]
	trade := i.do(i.t, "fence", commands.TradeOffer{To: "007", Give: gold(100), Want: gold(1)}).Created.Trades[0]

	require.NoError(i.t, i.Navigate(i.url+"/console/#/mail?id="+mail))
	i.preview("Seize", "sink:seize", "asset", "currency:gold", "amount", "200")
	i.confirm("done")
	i.preview("Close mail", "100 gold")
	i.confirm("done")
	require.NoError(i.t, i.Navigate(i.url+"/console/#/trade?id="+trade))
	i.preview("Close trade", "100 gold")
	i.confirm("done")

	// The inbox also holds the mailing.
	i.do(i.t, "fence", commands.MailClaim{})
	require.EqualValues(i.t, 2000-200+60000, i.goldOf(i.t, "fence"))
}
