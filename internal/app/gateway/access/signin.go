package access

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/oauth2"
)

const (
	attemptLife = 10 * time.Minute
	// maxPageBytes keeps an attempt within what a cookie holds.
	maxPageBytes = 1500
)

// attempt is a sign-in that has begun. It waits in a cookie named by its state, so that any gateway
// can finish it, only for the browser that began it, and two tabs do not collide.
type attempt struct {
	Nonce, Verifier string
	// Page is the console's fragment to return to.
	Page string
}

func attemptCookie(state string) string { return "login." + state }

func (d *Door) beginSignIn(w http.ResponseWriter, r *http.Request) huma.StatusError {
	config, _, err := d.provider.discover(r.Context())
	if err != nil {
		return d.turnAway(w, r, "provider", err)
	}
	state, began := rand.Text(), attempt{Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	if page := r.URL.Query().Get("page"); strings.HasPrefix(page, "/") && len(page) <= maxPageBytes {
		began.Page = page
	}
	text, _ := json.Marshal(began) // it holds only strings
	d.sessions.jar.set(w, attemptCookie(state), base64.RawURLEncoding.EncodeToString(text), attemptLife)
	options := []oauth2.AuthCodeOption{oidc.Nonce(began.Nonce), oauth2.S256ChallengeOption(began.Verifier)}
	if d.sessions.jar.get(r, leftCookie) != "" {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	http.Redirect(w, r, config.AuthCodeURL(state, options...), http.StatusFound)
	return nil
}

func (d *Door) finishSignIn(w http.ResponseWriter, r *http.Request) huma.StatusError {
	answer := r.URL.Query()
	cookie := attemptCookie(answer.Get("state"))
	var began attempt
	text, err := base64.RawURLEncoding.DecodeString(d.sessions.jar.get(r, cookie))
	if err != nil || json.Unmarshal(text, &began) != nil {
		return d.turnAway(w, r, "stale", errors.New("this browser began no such sign-in"))
	}
	d.sessions.jar.set(w, cookie, "", -time.Second)
	if answer.Has("error") {
		return d.turnAway(w, r, "denied", errors.New(answer.Get("error")+": "+answer.Get("error_description")))
	}
	person, err := d.provider.redeem(r.Context(), answer.Get("code"), began)
	if err != nil {
		return d.turnAway(w, r, "provider", err)
	}
	if len(person.Roles) == 0 {
		return d.turnAway(w, r, "roles", errors.New("the claim "+d.provider.RolesClaim+" gives "+person.Name+" no role"))
	}
	if err := d.sessions.begin(w, r, person); err != nil {
		return d.turnAway(w, r, "database", err)
	}
	d.logger.Info().Str("name", person.Name).Interface("roles", person.Roles).Msg("signed in")
	d.toConsole(w, r, began.Page)
	return nil
}

// turnAway sends the browser a code and not a sentence, which a link could forge.
func (d *Door) turnAway(w http.ResponseWriter, r *http.Request, code string, cause error) huma.StatusError {
	d.logger.Warn().Err(cause).Msg("a sign-in failed")
	d.toConsole(w, r, "refused="+code)
	return nil
}

func (d *Door) toConsole(w http.ResponseWriter, r *http.Request, fragment string) {
	http.Redirect(w, r, d.provider.public.JoinPath("/console/").String()+"#"+fragment, http.StatusFound)
}
