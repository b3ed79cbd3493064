//go:build apache

// Package pgbouncer_test runs the programs through a real PgBouncer in transaction mode.
package pgbouncer_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/store/storetest"
)

// A small pool, taken in turn and wiped after every transaction, exposes whatever relies on a session.
const settings = `[databases]
postgres = host=%s port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
default_pool_size = 8
server_round_robin = 1
server_reset_query = DISCARD ALL
server_reset_query_always = 1
`

func startPgBouncer(t *testing.T) (uri string) {
	direct, err := pgx.ParseConfig(testenv.PostgresURI(t))
	require.NoError(t, err)
	port, err := servers.ClaimPort(0)
	require.NoError(t, err)
	dir := t.TempDir()
	users, config := filepath.Join(dir, "users"), filepath.Join(dir, "pgbouncer.ini")
	require.NoError(t, os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", direct.User, direct.Password), 0o600))
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, settings, direct.Host, direct.Port, port, users), 0o600))
	bouncer := &servers.Process{Path: "pgbouncer", Args: []string{config}, Log: filepath.Join(dir, "log")}
	if os.Geteuid() == 0 {
		bouncer.Args = append(bouncer.Args, "--user=nobody")
	}
	require.NoError(t, bouncer.Start())
	t.Cleanup(bouncer.Kill)
	uri = fmt.Sprintf("postgres://%s:%s@%s/postgres?sslmode=disable", direct.User, direct.Password, servers.Address(port))
	require.NoError(t, bouncer.Await(t.Context(), func(ctx context.Context) error {
		conn, err := pgx.Connect(ctx, uri)
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	}))
	return uri
}

func TestPostgresConformsThroughPgBouncer(t *testing.T) {
	uri := startPgBouncer(t)
	storetest.Run(t, testenv.NewOn(t, testenv.Brokers(t), uri, 1).State())
	storetest.RunReads(t, testenv.NewOn(t, testenv.Brokers(t), uri, 1).State())
}

func TestEveryProgramWorksOnPostgresThroughPgBouncer(t *testing.T) {
	r := rig.On(t, testenv.NewOn(t, testenv.Brokers(t), startPgBouncer(t), 4))
	satchel := func(args ...string) string {
		t.Helper()
		stdout, stderr, exit := r.CLI(t, "", args...)
		require.Zero(t, exit, stdout+stderr)
		return stdout
	}
	services := []*testenv.Process{r.Start(t, "processor"), r.Start(t, "projector")}
	first := r.Play(t, 1, 400)[0]
	satchel("replay", "--all")
	satchel("views", "rebuild", "audit", "--wait", "1m")
	r.Play(t, 2, 200)

	first.Result.Duplicate = true
	require.Equal(t, first.Result, r.Send(t, first.Command))
	require.Contains(t, satchel("history", first.Command.PlayerID, "--wait", "1m"), first.Command.RequestID)
	require.Contains(t, satchel("show", first.Command.PlayerID), "gold")
	satchel("verify")
	for _, p := range services {
		require.NoError(t, p.Signal(syscall.SIGTERM))
		require.NoError(t, p.Wait())
		// A service tries again after any error, so the answers alone would hide one.
		require.NotContains(t, p.Output(), "SQLSTATE")
	}
}
