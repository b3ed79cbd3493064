package gateway_test

import (
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/launcher/flags"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/pkg/commands"
)

// tab is a page in headless Chromium. Each of its lookups waits for what it asks for.
type tab struct {
	*rod.Page
	t *testing.T
}

func openTab(t *testing.T) tab {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		var found bool
		program, found = launcher.LookPath()
		require.True(t, found, "the console's test needs Chromium or Chrome on PATH")
	}
	chromium := launcher.New().Context(t.Context()).Bin(program).Leakless(false).Headless(true).NoSandbox(os.Geteuid() == 0)
	for _, flag := range []string{"disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync"} {
		chromium.Set(flags.Flag(flag))
	}
	control, err := chromium.Launch()
	require.NoError(t, err)
	// Cleanup waits for the browser to end, and removes the fresh profile.
	t.Cleanup(chromium.Cleanup)
	t.Cleanup(chromium.Kill)
	browser := rod.New().ControlURL(control).Timeout(3 * time.Minute)
	require.NoError(t, browser.Connect())
	page, err := browser.Page(proto.TargetCreateTarget{})
	require.NoError(t, err)
	return tab{page, t}
}

// find returns the first element that matches a selector and holds a text.
func (b tab) find(selector, text string) *rod.Element {
	b.t.Helper()
	element, err := b.Timeout(time.Minute).ElementByJS(rod.Eval(
		`(selector, text) => [...document.querySelectorAll(selector)].find((e) => e.textContent.includes(text)) ?? null`, selector, text))
	if err != nil {
		shown, _ := b.Eval(`() => location.href + "\n" + document.body.innerText`)
		require.NoError(b.t, err, "no %s holds %q on %v", selector, text, shown)
	}
	return element
}

func (b tab) click(selector, text string) {
	b.t.Helper()
	require.NoError(b.t, b.find(selector, text).Click(proto.InputMouseButtonLeft, 1))
}

func (b tab) submit(selector, text string) {
	b.t.Helper()
	field := b.find(selector, "")
	require.NoError(b.t, field.Input(text))
	require.NoError(b.t, field.Type(input.Enter))
}

// loaded waits for every part of the page, and fails if one could not be loaded.
func (b tab) loaded(title string) {
	b.t.Helper()
	b.find("h1", title)
	require.NoError(b.t, b.Wait(rod.Eval(`() => !document.querySelector("[aria-busy]")`)))
	failed, err := b.Eval(`() => document.querySelector("[role=alert]")?.innerText ?? ""`)
	require.NoError(b.t, err)
	require.Empty(b.t, failed.Value.Str())
}

func checkConsole(t *testing.T, r *rig, sold sale) {
	b := openTab(t)
	var mu sync.Mutex
	var faults []string
	fault := func(text string) {
		mu.Lock()
		defer mu.Unlock()
		faults = append(faults, text)
	}
	go b.EachEvent(
		func(e *proto.RuntimeExceptionThrown) { fault(e.ExceptionDetails.Exception.Description) },
		func(e *proto.LogEntryAdded) {
			if e.Entry.Source == proto.LogLogEntrySourceSecurity {
				fault(e.Entry.Text)
			}
		},
		func(e *proto.NetworkRequestWillBeSent) {
			// The browser draws its own controls from data: addresses.
			local := strings.HasPrefix(e.Request.URL, r.gateway.URL+"/") || strings.HasPrefix(e.Request.URL, "data:")
			if !local || strings.Contains(e.Request.URL, readToken) {
				fault("requested " + e.Request.URL)
			}
		})()
	visit := func(fragment string) { require.NoError(t, b.Navigate(r.gateway.URL+"/console/#"+fragment)) }

	// The link that `satchel dev` prints signs in, and leaves no token in the address.
	require.NoError(t, b.Navigate(r.gateway.URL+"/#token="+readToken))
	b.loaded("Find a player")
	info, err := b.Info()
	require.NoError(t, err)
	require.Equal(t, r.gateway.URL+"/console/#/", info.URL)
	require.Contains(t, r.raw(t, "GET", "/console/", "", "").header.Get("Content-Security-Policy"), "default-src 'none'")

	// "Where did my sword go?"
	b.submit("main input[type=search]", "smith")
	b.loaded("smith")
	b.click(".tabs a", "History")
	b.click(`[aria-label=History] a`, "Iron sword")
	b.loaded("Iron sword +1")
	b.find(".timeline li:last-child", "market.buy by "+buyer)
	b.click(`[aria-label=Now] a`, buyer)
	b.loaded(buyer)
	b.find(".stats div", "834")
	b.find(`.bag a[href$="`+sold.sword+`"]`, "Iron sword")
	b.click("a", "Follow transfers")
	b.find(".graph text", "smith")

	// "Why is gold inflating?"
	b.click("nav a", "Economy")
	b.loaded("gold")
	b.find(`[aria-label=Sources] figcaption`, "grant 1,234")
	b.find(`[aria-label=Sinks] figcaption`, "fee 20")
	b.find(`[aria-label^="Iron sword"] figcaption`, "close 400")
	b.find(`[aria-label=Supply] figcaption`, "supply 1,214")
	r.do(t, "latecomer", commands.Grant(gold(6)))
	b.find(`[aria-label=Supply] figcaption`, "supply 1,220")
	// A period with an end is never redrawn under the pointer.
	visit("/economy?period=15m&until=" + time.Now().UTC().Format(time.RFC3339))
	b.find("option[selected]", "15 minutes")
	require.NoError(t, b.find(`[aria-label=Supply] .bucket`, "").Hover())
	b.find(`[aria-label=Supply] figcaption`, "supply 0")

	for _, id := range []string{"..", "a/b", "%", "<img src=x>"} {
		visit("/player?id=" + url.QueryEscape(id))
		b.find(`[aria-label=Profile] a`, id)
	}
	for _, page := range []struct{ fragment, title, text string }{
		{"/guild?id=..", "..", "The vault is empty"},
		{"/player?id=smith&tab=mail", "smith", "380 gold"},
		{"/player?id=nobody&tab=trading", "nobody", "No command has applied"},
		{"/order?id=" + sold.order, "Order", "sold"},
		{"/market", "Open orders", "No open order matches"},
		{"/pipeline", "Lag and dead letters", "No dead letters"},
	} {
		visit(page.fragment)
		b.loaded(page.title)
		b.find("main", page.text)
	}
	visit("/instance?id=missing")
	b.find(".state", `There is no instance "missing"`)
	visit("/market?minPrice=x")
	b.find("[role=alert]", "minPrice")

	// A shared link opens once its reader has signed in.
	b.click("button", "Sign out")
	visit("/player?id=smith")
	b.loaded("Sign in")
	b.submit("input[type=password]", writeToken)
	b.find("[role=alert]", "needs a read token")
	b.submit("input[type=password]", readToken)
	b.loaded("smith")

	mu.Lock()
	defer mu.Unlock()
	require.Empty(t, faults)
}
