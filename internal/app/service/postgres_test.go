package service_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/harness/testenv"
)

func TestPostgresReadsTextAsUTF8WhateverTheRolesDefault(t *testing.T) {
	t.Parallel()
	admin, role := testenv.Postgres(t)
	_, err := admin.Exec(t.Context(), "CREATE ROLE "+role+" LOGIN PASSWORD 'x'; ALTER ROLE "+role+" SET client_encoding = LATIN1")
	require.NoError(t, err)
	uri, err := url.Parse(testenv.PostgresURI(t))
	require.NoError(t, err)
	uri.User = url.UserPassword(role, "x")
	env, err := service.Flags{Namespace: "satchel", PostgresURI: uri.String()}.Open(t.Context())
	require.NoError(t, err)
	defer env.Postgres.Close()

	var stored []byte
	require.NoError(t, env.Postgres.QueryRow(t.Context(), "SELECT convert_to($1, 'UTF8')", "é😀").Scan(&stored))
	require.Equal(t, "é😀", string(stored))
	_, err = admin.Exec(t.Context(), "DROP ROLE "+role)
	require.NoError(t, err)
}
