package access

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"time"

	"github.com/satchel/satchel/internal/store/staffstore"
)

// jar names cookies by namespace, since a browser shares them among all the ports of a host.
type jar struct {
	namespace string
	secure    bool
}

func (j jar) name(purpose string) string {
	name := "satchel." + j.namespace + "." + purpose
	if j.secure {
		// With this prefix, no other host of the domain can plant the cookie.
		return "__Host-" + name
	}
	return name
}

func (j jar) get(r *http.Request, purpose string) string {
	cookie, err := r.Cookie(j.name(purpose))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// set removes the cookie if life is negative.
func (j jar) set(w http.ResponseWriter, purpose, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: j.name(purpose), Value: value, Path: "/", MaxAge: int(life / time.Second),
		HttpOnly: true, Secure: j.secure, SameSite: http.SameSiteLaxMode,
	})
}

const (
	sessionCookie = "session"
	// leftCookie marks a browser whose user signed out, so that the provider asks the next one who they are.
	leftCookie = "left"
	leftLife   = 30 * 24 * time.Hour

	lookupTimeout = 10 * time.Second
)

// sessions are stored under a digest of their id, so that reading the database signs nobody in.
type sessions struct {
	records  staffstore.Store
	lifetime time.Duration
	jar      jar
}

func (s *sessions) id(r *http.Request) string { return s.jar.get(r, sessionCookie) }

func sessionKey(id string) string { return "session/" + digest(id) }

// begin also ends the session that the browser had.
func (s *sessions) begin(w http.ResponseWriter, r *http.Request, person *Person) error {
	body, err := json.Marshal(person)
	if err != nil {
		return err
	}
	if err := s.records.Delete(r.Context(), sessionKey(s.id(r))); err != nil {
		return err
	}
	id := rand.Text()
	if err := s.records.Put(r.Context(), staffstore.Record{ID: sessionKey(id), ExpiresAt: time.Now().Add(s.lifetime), Body: body}); err != nil {
		return err
	}
	s.jar.set(w, sessionCookie, id, s.lifetime)
	s.jar.set(w, leftCookie, "", -time.Second)
	return nil
}

// find returns a caller with no person if the session has ended.
func (s *sessions) find(r *http.Request) (Caller, error) {
	ctx, cancel := context.WithTimeout(r.Context(), lookupTimeout)
	defer cancel()
	record, err := s.records.Get(ctx, sessionKey(s.id(r)))
	if err != nil || record.Version == 0 {
		return Caller{}, err
	}
	caller := Caller{expiresAt: record.ExpiresAt}
	err = json.Unmarshal(record.Body, &caller.Person)
	return caller, err
}

// end takes the cookie away even if the database is down: the person at the browser is leaving.
func (s *sessions) end(w http.ResponseWriter, r *http.Request) error {
	if s.id(r) == "" {
		return nil
	}
	s.jar.set(w, sessionCookie, "", -time.Second)
	s.jar.set(w, leftCookie, "1", leftLife)
	return s.records.Delete(r.Context(), sessionKey(s.id(r)))
}
