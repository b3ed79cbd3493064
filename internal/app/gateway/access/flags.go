package access

import "time"

// Flags say who may call a gateway. A token may be listed for both reading and writing.
type Flags struct {
	ReadTokens       []string `name:"read-token" placeholder:"TOKEN" help:"Bearer tokens that may read, the console included."`
	ReadTokenFile    string   `placeholder:"FILE" help:"A file of read tokens, one a line."`
	WriteTokens      []string `name:"write-token" placeholder:"TOKEN" help:"Bearer tokens that may send the game's commands, and not read."`
	WriteTokenFile   string   `placeholder:"FILE" help:"A file of write tokens, one a line."`
	ServiceTokenFile string   `placeholder:"FILE" help:"A YAML file of named tokens, each with its routes and command types."`

	OIDC            OIDCFlags     `embed:"" prefix:"oidc-"`
	PublicURL       string        `name:"public-url" placeholder:"URL" help:"The gateway's address as browsers see it. Sign-in needs it."`
	SessionLifetime time.Duration `default:"8h" help:"How long a sign-in lasts."`

	// Owner is set by `satchel dev` alone.
	Owner Owner `kong:"-"`
}

// OIDCFlags describe the OpenID Connect provider through which staff sign in.
type OIDCFlags struct {
	Issuer           string            `placeholder:"URL" help:"The OpenID Connect provider through which staff sign in."`
	ClientID         string            `name:"client-id" placeholder:"ID" help:"The gateway's client id there."`
	ClientSecret     string            `placeholder:"SECRET" help:"Its secret, unless it is a public client."`
	ClientSecretFile string            `placeholder:"FILE" help:"A file that holds the secret."`
	Scopes           []string          `default:"profile,email" help:"Scopes to ask for, besides openid."`
	NameClaim        string            `default:"email" help:"The claim that names a person, and becomes their actor."`
	RolesClaim       string            `default:"roles" help:"The claim that lists a person's roles. Dots lead into objects."`
	Roles            map[string]string `placeholder:"VALUE=ROLE;..." help:"The role that each value of that claim gives. Without it, the values are the roles."`
}

// Owner is the one person of an installation that has no provider. They are an admin, and sign in
// with a token.
type Owner interface {
	Token() string
	// Renew replaces the token, which ends every sign-in made with it.
	Renew() error
}
