package servers_test

import (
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
