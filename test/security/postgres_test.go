//go:build apache

package security_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/servers"
)

var sqlBlock = regexp.MustCompile("(?s)```sql\n(.*?)```")

// startPostgres starts a server on which the services have what the manual's SQL gives, and nothing else.
func (s *secured) startPostgres(t *testing.T, server *identity) {
	postgres, err := servers.StartPostgres(t.Context(), servers.PostgresConfig{
		Dir: t.TempDir(), Settings: []string{"ssl=on", "ssl_cert_file=" + server.certFile, "ssl_key_file=" + server.keyFile},
	})
	require.NoError(t, err)
	t.Cleanup(postgres.Halt)
	s.database = postgres.Address

	block := sqlBlock.FindStringSubmatch(manual(t))
	require.NotNil(t, block)
	require.NoError(t, postgres.Exec(t.Context(), "REVOKE ALL ON DATABASE postgres FROM PUBLIC"))
	require.NoError(t, postgres.Exec(t.Context(), strings.NewReplacer("NS_", string(namespace)+"_", "DATABASE game", "DATABASE postgres").Replace(block[1])))
	for _, role := range append([]string{"archiver", "trimmer"}, services...) {
		require.NoError(t, postgres.Exec(t.Context(), "ALTER ROLE "+role+" PASSWORD '"+password(role)+"'"))
	}
}

func (s *secured) postgresURI(user *url.Userinfo) string {
	query := url.Values{"sslmode": {"verify-full"}, "sslrootcert": {s.authority.certFile}}
	return (&url.URL{Scheme: "postgres", User: user, Host: s.database, Path: "/postgres", RawQuery: query.Encode()}).String()
}
