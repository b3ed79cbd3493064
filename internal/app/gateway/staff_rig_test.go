package gateway_test

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
)

const (
	shopToken  = "shop-41aa"
	toolsToken = "tools-77b0"
	services   = `
- {name: shop, token: ` + shopToken + `, commands: [grant], routes: ["/v1/players/{playerId}/lobby"]}
- {name: tools, token: ` + toolsToken + `, commands: ["*"], routes: ["*"]}`
)

// office is where staff work: an OpenID Connect provider, and two gateways that take turns behind
// one address. Its rig is the first of them.
type office struct {
	*rig
	url      string
	provider *mockoidc.MockOIDC
	flags    []string
	gateways atomic.Pointer[[]*rig]
}

func openOffice(t *testing.T, env *testenv.Env, flags ...string) *office {
	t.Helper()
	provider, err := mockoidc.NewServer(nil)
	require.NoError(t, err)
	provider.CodeChallengeMethodsSupported = []string{"S256"}
	var oneAtATime sync.Mutex
	require.NoError(t, provider.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			oneAtATime.Lock()
			defer oneAtATime.Unlock()
			if r.URL.Path == mockoidc.AuthorizationEndpoint && r.FormValue("code_challenge") == "" {
				http.Error(w, "PKCE is required", http.StatusBadRequest)
				return
			}
			next.ServeHTTP(w, r)
		})
	}))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, provider.Start(listener, nil))
	t.Cleanup(func() { _ = provider.Server.Close() })

	o := &office{provider: provider}
	var turn atomic.Uint32
	balancer := httptest.NewServer(&httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		gateways := *o.gateways.Load()
		next, _ := url.Parse(gateways[int(turn.Add(1))%len(gateways)].gateway.URL)
		r.SetURL(next)
	}})
	t.Cleanup(balancer.Close)
	tokens := filepath.Join(t.TempDir(), "services.yaml")
	require.NoError(t, os.WriteFile(tokens, []byte(services), 0o600))
	o.url, o.flags = balancer.URL, append([]string{
		"--oidc-issuer", provider.Issuer(), "--oidc-client-id=" + provider.ClientID, "--oidc-client-secret", provider.ClientSecret,
		"--oidc-scopes=email,groups", "--oidc-roles-claim=groups", "--public-url", balancer.URL, "--service-token-file", tokens,
		"--command-timeout=2m", "--query-timeout=2m",
	}, flags...)
	o.rig = startGateway(t, env, o.flags...)
	o.gateways.Store(&[]*rig{o.rig, startGateway(t, env, o.flags...)})
	return o
}

// withNewGateway serves the rest of a test from one gateway that has seen nothing so far.
func (o *office) withNewGateway(t *testing.T, flags ...string) {
	before := o.gateways.Swap(&[]*rig{startGateway(t, o.env, append(flags, o.flags...)...)})
	t.Cleanup(func() { o.gateways.Store(before) })
}

// expect tells the provider who signs in next. Their actor is name@studio.example.
func (o *office) expect(name string, roles ...string) {
	o.provider.QueueUser(&mockoidc.MockUser{Subject: "id-" + name, Email: name + "@studio.example", EmailVerified: true, Groups: roles})
}

// visitor calls the office with a cookie jar, and any headers that they were given.
type visitor struct {
	*http.Client
	office *office
	header http.Header
}

func (o *office) visitor(t *testing.T, header http.Header) visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return visitor{&http.Client{Jar: jar}, o, header}
}

func (o *office) bearer(t *testing.T, token string) visitor {
	return o.visitor(t, http.Header{"Authorization": {"Bearer " + token}})
}

func (o *office) signIn(t *testing.T, name string, roles ...string) visitor {
	t.Helper()
	o.expect(name, roles...)
	v := o.visitor(t, nil)
	require.Equal(t, http.StatusOK, v.send(t, http.MethodGet, "/auth/login", "").status)
	return v
}

func (v visitor) send(t *testing.T, method, target, body string) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, v.office.url+strings.TrimPrefix(target, v.office.url), strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	for name, values := range v.header {
		request.Header[name] = values
	}
	response, err := v.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{response.StatusCode, response.Header, text}
}

// tabOf signs a person in through the provider, in a browser of their own, on the way to a page.
func (o *office) tabOf(t *testing.T, fragment, name string, roles ...string) tab {
	t.Helper()
	b := openTab(t)
	o.expect(name, roles...)
	require.NoError(t, b.Navigate(o.url+"/console/#"+fragment))
	b.click("a", "Sign in with your work account")
	b.find("#top .who", name)
	return b
}
