// Package access says who is calling the gateway, and what they may do. People sign in and have
// roles. Programs send a token, which has a scope.
package access

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// Role is what a person may do. Every role includes Viewer, and Admin includes all.
type Role string

const (
	Viewer  Role = "viewer"
	Support Role = "support"
	Economy Role = "economy"
	Admin   Role = "admin"
)

// Roles lists every role.
var Roles = []Role{Viewer, Support, Economy, Admin}

// Audience is who may use a route. The zero value admits nobody.
type Audience struct {
	roles           []Role
	reads, commands bool
}

var (
	// Readers is all staff, and the tokens whose scope has the route.
	Readers = Audience{roles: []Role{Viewer}, reads: true}
	// Senders is the tokens that may send some command. It has no people: they act through the
	// routes that show an effect and ask a second person.
	Senders = Audience{commands: true}
)

// Staff is the people who have one of the roles, and no token.
func Staff(roles ...Role) Audience { return Audience{roles: roles} }

// Security describes the audience as OpenAPI does.
func (a Audience) Security() (alternatives []map[string][]string) {
	switch {
	case a.reads:
		alternatives = []map[string][]string{{"readToken": {}}, {"serviceToken": {}}}
	case a.commands:
		alternatives = []map[string][]string{{"writeToken": {}}, {"serviceToken": {}}}
	}
	for _, role := range a.roles {
		alternatives = append(alternatives, map[string][]string{"signIn": {string(role)}})
	}
	return alternatives
}

// Person is a member of staff.
type Person struct {
	// Subject is the provider's id for them. Names may change and repeat, so it alone tells two people apart.
	Subject string `json:"subject"`
	// Name is the actor of what they do.
	Name  string `json:"name"`
	Roles []Role `json:"roles"`
}

// Has reports whether the person may act in one of the roles.
func (p *Person) Has(roles ...Role) bool {
	return slices.ContainsFunc(roles, func(role Role) bool {
		return slices.Contains(p.Roles, role) || slices.Contains(p.Roles, Admin) || role == Viewer && len(p.Roles) > 0
	})
}

// Caller is a person or, if Person is nil, a token.
type Caller struct {
	Person *Person
	// Service is the name of a service token. Read and write tokens have none.
	Service   string
	scope     scope
	expiresAt time.Time
}

// Admit returns why the caller may not use a route, or nil.
func (c Caller) Admit(who Audience, route string) huma.StatusError {
	refuse := func(why string) huma.StatusError { return huma.Error403Forbidden(why) }
	switch {
	case c.Person != nil && c.Person.Has(who.roles...),
		who.reads && c.scope.hasRoute(route),
		who.commands && len(c.scope.Commands) > 0:
		return nil
	case c.Person != nil && who.commands:
		return refuse("This needs a token. People act through /v1/actions.")
	case c.Person != nil:
		return refuse(fmt.Sprintf("This needs %s.", oneOf(who.roles)))
	case !who.reads && !who.commands:
		return refuse("This needs a person who has signed in, not a token.")
	case c.Service != "":
		return refuse(fmt.Sprintf("The scope of the token %q lacks %s.", c.Service, route))
	case who.reads:
		return refuse("This needs a read token.")
	}
	return refuse("This needs a write token.")
}

func oneOf(roles []Role) string {
	text := "the role "
	for _, role := range roles {
		if role != Admin {
			text += string(role) + " or "
		}
	}
	return text + string(Admin)
}

type callerKey struct{}

// WithCaller returns a context from which CallerOf gives the caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns who sent the request that ctx belongs to.
func CallerOf(ctx context.Context) Caller { return ctx.Value(callerKey{}).(Caller) }
