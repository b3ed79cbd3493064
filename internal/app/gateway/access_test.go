package gateway_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const (
	allStaff   = "viewer support economy admin"
	allReaders = allStaff + " read tools"
)

// admitted says who may use each route. Any other GET is for allReaders, and any other POST fails the test.
var admitted = map[string]string{
	lobbyRoute:     allReaders + " shop",
	"/v1/commands": "write shop tools",

	"/v1/clawback/plan":      "economy admin",
	"/v1/actions/switch":     "economy admin",
	"/v1/actions/publish":    "economy admin",
	"/v1/actions/rollback":   "economy admin",
	"/v1/actions/unschedule": "economy admin",
	"/v1/actions/broadcast":  "economy admin",
	"/v1/actions/withdraw":   "economy admin",
	"/v1/actions/mailing":    "economy admin",
	"/v1/actions/clawback":   "economy admin",

	"/v1/jobs":                 allStaff,
	"/v1/jobs/{jobId}":         allStaff,
	"/v1/jobs/{jobId}/preview": "support economy admin",
	"/v1/jobs/{jobId}/approve": "support economy admin",
	"/v1/jobs/{jobId}/decline": "support economy admin",
	"/v1/jobs/{jobId}/file":    "support economy admin",
	"/v1/jobs/{jobId}/resume":  "support economy admin",

	// An action's line is also its preview's.
	"/v1/actions/revoke":   "support economy admin",
	"/v1/actions/reverse":  "support economy admin",
	"/v1/actions/restrict": "support economy admin",
	"/v1/actions/export":   "support admin",
	"/v1/actions/close":    "support admin",
	"/v1/actions/shut":     "economy admin",
	"/v1/actions/seize":    "economy admin",
	"/v1/actions/grant":    "support economy admin",
	"/v1/actions/mail":     "support economy admin",
}

func checkAudiences(t *testing.T, o *office) {
	callers := map[string]visitor{
		"nobody": o.visitor(t, nil), "stranger": o.bearer(t, "stranger"), "roleless": o.signIn(t, "chef", "kitchen"),
		"read": o.bearer(t, readToken), "write": o.bearer(t, writeToken), "shop": o.bearer(t, shopToken), "tools": o.bearer(t, toolsToken),
	}
	for role := range strings.FieldsSeq(allStaff) {
		callers[role] = o.signIn(t, role, role)
	}
	require.Greater(t, len(o.routes), 40)
	for route, method := range o.routes {
		allowed, listed := admitted[route]
		if strings.HasPrefix(route, "/v1/actions/") {
			allowed, listed = admitted[strings.TrimSuffix(route, "/preview")]
		}
		if !listed {
			require.Equal(t, http.MethodGet, method, "say who may use %s", route)
			allowed = allReaders
		}
		for name, caller := range callers {
			// The guard finds fault with this query once it has let the caller in, so no route runs.
			want := http.StatusBadRequest
			if slices.Contains([]string{"nobody", "stranger", "roleless"}, name) {
				want = http.StatusUnauthorized
			} else if !slices.Contains(strings.Fields(allowed), name) {
				want = http.StatusForbidden
			}
			got := caller.send(t, method, placeholder.ReplaceAllString(route, "x")+"?x=1&x=2", "")
			require.Equal(t, want, got.status, "%s on %s: %s", name, route, got.body)
		}
	}
}

func checkServiceTokens(t *testing.T, o *office) {
	const ids, grant = `{"playerId":"customer","requestId":"order-1",`, `"type":"grant","payload":{"currencies":{"gold":5}}`
	shop := o.bearer(t, shopToken)
	got := shop.send(t, http.MethodPost, "/v1/commands", ids+`"type":"batch","payload":{"commands":[{`+grant+`},{"type":"mail.claim"}]}}`)
	require.Equal(t, http.StatusForbidden, got.status)
	require.Contains(t, string(got.body), "mail.claim")
	require.Equal(t, http.StatusForbidden, o.bearer(t, writeToken).send(t, http.MethodPost, "/v1/commands", ids+`"type":"player.close"}`).status)

	// The refused commands were never sent, so their request id is free.
	require.Equal(t, events.Applied, decode[events.Result](t, shop.send(t, http.MethodPost, "/v1/commands", ids+grant+"}")).Status)
	testenv.Eventually(t, "the grant shows under the token's name", func() bool {
		got := o.raw(t, http.MethodGet, target(historyRoute, "playerId", "customer", "actor", "service:shop"), readToken, "")
		return strings.Contains(string(got.body), "order-1")
	})
}

func (v visitor) signedIn(t *testing.T) bool {
	return v.send(t, http.MethodGet, "/v1/orders", "").status == http.StatusOK
}

func checkSigningIn(t *testing.T, o *office) {
	// begin stops at the provider's answer, which it returns. It may first change the question.
	begin := func(change func(url.Values)) (visitor, string) {
		v := o.visitor(t, nil)
		v.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		question, err := url.Parse(v.send(t, http.MethodGet, "/auth/login?page=/market", "").header.Get("Location"))
		require.NoError(t, err)
		query := question.Query()
		change(query)
		question.RawQuery = query.Encode()
		o.expect("ana", "admin")
		answer, err := v.Get(question.String())
		require.NoError(t, err)
		require.NoError(t, answer.Body.Close())
		return v, answer.Header.Get("Location")
	}
	landing := func(v visitor, callback string) string {
		return strings.TrimPrefix(v.send(t, http.MethodGet, callback, "").header.Get("Location"), o.url+"/console/")
	}

	ana, callback := begin(func(url.Values) {})
	other, _ := begin(func(url.Values) {})
	require.Equal(t, "#refused=stale", landing(other, callback), "an answer serves only the browser that asked")
	require.False(t, other.signedIn(t))
	require.Equal(t, "#/market", landing(ana, callback))
	require.True(t, ana.signedIn(t))
	require.Equal(t, "#refused=stale", landing(ana, callback), "and only once")

	for _, parameter := range []string{"nonce", "code_challenge"} {
		v, callback := begin(func(query url.Values) { query.Set(parameter, "another") })
		require.Equal(t, "#refused=provider", landing(v, callback), parameter)
		require.False(t, v.signedIn(t))
	}
	v, callback := begin(func(url.Values) {})
	require.Equal(t, "#refused=denied", landing(v, callback+"&error=access_denied"))
	require.NotContains(t, o.gateway.Output(), o.provider.ClientSecret)
}

func checkSessions(t *testing.T, o *office) {
	ana := o.signIn(t, "ana", "admin")
	for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"http://127.0.0.1"}}} {
		for route, method := range o.routes {
			if method == http.MethodPost {
				require.Contains(t, string(visitor{ana.Client, o, header}.send(t, method, placeholder.ReplaceAllString(route, "x"), "{}").body), "another site")
			}
		}
		require.Equal(t, http.StatusForbidden, visitor{ana.Client, o, header}.send(t, http.MethodPost, "/auth/logout", "").status)
	}

	o.withNewGateway(t, "--session-lifetime=1s")
	copyOf := func(v visitor) visitor {
		address, err := url.Parse(o.url)
		require.NoError(t, err)
		return o.visitor(t, http.Header{"Cookie": {v.Jar.Cookies(address)[0].String()}})
	}
	kept := copyOf(ana)
	require.True(t, kept.signedIn(t), "a sign-in outlives its gateway")
	require.Equal(t, http.StatusNoContent, ana.send(t, http.MethodPost, "/auth/logout", "").status)
	require.False(t, kept.signedIn(t), "a copy of the cookie ends with the sign-out")
	ana.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	require.Contains(t, ana.send(t, http.MethodGet, "/auth/login", "").header.Get("Location"), "prompt=login")

	brief := o.visitor(t, nil)
	var cookies []*http.Cookie
	brief.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		cookies = next.Response.Cookies()
		return nil
	}
	o.expect("bo", "viewer")
	brief.send(t, http.MethodGet, "/auth/login", "")
	session := cookies[slices.IndexFunc(cookies, func(c *http.Cookie) bool { return strings.HasSuffix(c.Name, ".session") })]
	require.True(t, session.HttpOnly)
	kept = o.visitor(t, http.Header{"Cookie": {session.Name + "=" + session.Value}})
	testenv.Eventually(t, "the sign-in expires, whatever the browser keeps", func() bool { return !kept.signedIn(t) })
}

func checkSigningOut(t *testing.T, o *office) {
	o.do(t, "private", commands.Grant(gold(4321)))
	const wallet = "/player?id=private"
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<h1>Elsewhere</h1>")) }))
	defer elsewhere.Close()
	holds := func(b tab, condition string) bool {
		result, err := b.Eval("() => " + condition)
		require.NoError(t, err)
		return result.Value.Bool()
	}
	closed := func(b tab) {
		b.find("h1", "Sign in")
		require.False(t, holds(b, `/4,321|private/.test(document.documentElement.textContent)`))
	}
	signOutBeside := func(away tab) {
		away.find(".stats", "4,321")
		holds(away, `addEventListener("pageshow", (e) => (window.thawed = e.persisted && document.body.textContent))`)
		require.NoError(t, away.Navigate(strings.Replace(elsewhere.URL, "127.0.0.1", "localhost", 1)))
		away.find("h1", "Elsewhere")
		idle, leaving := away.another(), away.another()
		for _, b := range []tab{idle, leaving} {
			require.NoError(t, b.Navigate(o.url+"/console/#"+wallet))
			b.find(".stats", "4,321")
		}
		leaving.click("button", "Sign out")
		closed(leaving)
		closed(idle)
		_, err := away.Activate()
		require.NoError(t, err)
		require.NoError(t, away.NavigateBack())
		require.NoError(t, away.Wait(rod.Eval(`() => location.pathname === "/console/"`)))
		closed(away)
		require.True(t, holds(away, `typeof thawed === "string" && !thawed.includes("4,321")`), "the page comes from the back/forward cache, empty")
	}
	signOutBeside(o.tabOf(t, wallet, "ana", "viewer"))

	b := openTab(t)
	follow := func(fragment string) { require.NoError(t, b.Navigate(o.url+"/console/#"+fragment)) }
	for _, malformed := range []struct{ link, says string }{{"%E0%A4%A", "does not know"}, {"", "not a token"}, {"%0A한", "does not know"}} {
		follow("token=" + malformed.link)
		b.find("[role=alert]", malformed.says)
	}
	follow("token=" + readToken)
	b.find("button", "Sign out")
	follow(`/\[`)
	b.find("main", "no such page")
	follow(wallet)
	signOutBeside(b)
	follow("token=" + readToken)
	b.find("[role=alert]", "This link has been used")
	follow(wallet)
	closed(b)

	o.expect("chef", "kitchen")
	b.click("a", "Sign in with your work account")
	b.find("[role=alert]", "no role")
}
