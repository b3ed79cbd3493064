package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/recovery/verify"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

func TestVerifyNamesAnEditAndReplayRepairsIt(t *testing.T) {
	t.Parallel()
	r := rig.New(t, 2)
	ann := r.Player("ann", 1)
	r.Serve(t)
	r.Apply(t, ann, commands.Grant(client.Currency("gold", 100)))
	want := r.State(t)
	run := func(wantExit int, args ...string) string {
		t.Helper()
		stdout, stderr, exit := r.CLI(t, "", args...)
		require.Equal(t, wantExit, exit, stdout+stderr)
		return stdout
	}

	r.Change(t, rig.Update("players", `{}`, `{"$set":{"currencies":[{"k":"gold","v":105},{"k":"\u001b[2J","v":1}]}}`),
		`UPDATE player_documents SET body = body::jsonb || '{"currencies":{"gold":105,"\u001b[2J":1}}'`)
	text := run(1, "verify")
	require.Contains(t, text, "state: partition 1, player "+ann+", profile, field currencies.gold: stored 105, but the events give 100\n")
	require.NotContains(t, text, "\x1b")
	var report verify.Report
	require.NoError(t, json.Unmarshal([]byte(run(1, "verify", "--json")), &report))
	require.Contains(t, report.Findings, verify.Finding{
		Check: verify.CheckState, Partition: new(1), Player: ann, Document: "profile", Field: "currencies.gold",
		Expected: "100", Stored: "105", Message: "stored 105, but the events give 100",
	})

	require.Contains(t, run(0, "replay", "--partition", "1"), "partitions 1, events 1, players 1")
	require.Contains(t, run(0, "verify"), "ok: ")
	require.EqualValues(t, 99, r.Apply(t, ann, commands.Consume(client.Currency("gold", 1))).Changed.Currencies["gold"])

	occupied, empty := testenv.Database(t).StateName(), testenv.Database(t).StateName()
	if testenv.OnPostgres() {
		_, err := r.Postgres.Exec(t.Context(), "CREATE SCHEMA "+occupied+" CREATE TABLE invoices ()")
		require.NoError(t, err)
	} else {
		require.NoError(t, r.Mongo.Database(occupied).CreateCollection(t.Context(), "invoices"))
	}
	for message, args := range map[string][]string{
		"missing flags":          {},
		"can't be used together": {"--all", "--partition", "0"},
		"needs a database":       {"--all", "--into="},
		"not empty":              {"--all", "--into", occupied},
	} {
		_, stderr, exit := r.CLI(t, "", append([]string{"replay"}, args...)...)
		require.NotZero(t, exit)
		require.Contains(t, stderr, message)
	}

	first, err := r.Store.Ledger(t.Context(), 1, 0, 1)
	require.NoError(t, err)
	var granted struct{ Time string }
	require.NoError(t, json.Unmarshal(first[0].Event, &granted))
	run(0, "replay", "--all", "--into", empty, "--until", granted.Time)
	require.Equal(t, want, r.BackupOf(t, empty).State())
}
