package gateway_test

import (
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/pkg/commands"
)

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
	b.find("[role=alert]", "“Price from” must be a number")

	// A shared link opens once its reader has signed in.
	b.click("button", "Sign out")
	b.loaded("Sign in")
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
