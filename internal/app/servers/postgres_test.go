package servers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/servers"
)

func TestPostgresKeepsItsDataInAPrivateFolderAndPassesOverAnOldServerOnPath(t *testing.T) {
	old, dir := t.TempDir(), filepath.Join(t.TempDir(), "private folder")
	require.NoError(t, os.WriteFile(filepath.Join(old, "postgres"), []byte("#!/bin/sh\necho 'postgres (PostgreSQL) 15.4'\n"), 0o700))
	t.Setenv("PATH", old+string(filepath.ListSeparator)+os.Getenv("PATH"))
	require.NoError(t, os.Mkdir(dir, 0o700))

	first, err := servers.StartPostgres(t.Context(), servers.PostgresConfig{Dir: dir})
	require.NoError(t, err)
	t.Cleanup(first.Halt)
	require.NoError(t, first.Exec(t.Context(), "CREATE TABLE kept AS SELECT 7 AS number"))
	first.Kill()

	second, err := servers.StartPostgres(t.Context(), servers.PostgresConfig{Dir: dir})
	require.NoError(t, err)
	t.Cleanup(second.Halt)
	standby, err := second.StartStandby(t.Context())
	require.NoError(t, err)
	t.Cleanup(standby.Halt)
	second.Stop()
	require.NoError(t, standby.Promote(t.Context()))
	var number int
	require.NoError(t, standby.Exec(t.Context(), "UPDATE kept SET number = number + 1 RETURNING number", &number))
	require.Equal(t, 8, number)

	require.NoError(t, os.WriteFile(filepath.Join(dir, "postgres", "PG_VERSION"), []byte("99\n"), 0o600))
	_, err = servers.StartPostgres(t.Context(), servers.PostgresConfig{Dir: dir})
	require.ErrorContains(t, err, "PostgreSQL 99, which made")
}

func TestPostgresStartsFromABuildWithoutICU(t *testing.T) {
	installed, err := servers.FindPostgres(t.Context(), t.TempDir())
	require.NoError(t, err)
	build := t.TempDir()
	for _, program := range []string{"postgres", "initdb"} {
		script := fmt.Sprintf("#!/bin/sh\ncase $* in *=icu*) exit 1;; esac\nexec '%s' \"$@\"\n", filepath.Join(installed, program))
		require.NoError(t, os.WriteFile(filepath.Join(build, program), []byte(script), 0o755))
	}
	t.Setenv("PATH", build+string(filepath.ListSeparator)+os.Getenv("PATH"))

	server, err := servers.StartPostgres(t.Context(), servers.PostgresConfig{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(server.Halt)
	var provider string
	require.NoError(t, server.Exec(t.Context(), "SELECT datlocprovider::text FROM pg_database WHERE datname = current_database()", &provider))
	require.Equal(t, "c", provider)
}
