package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/views/query"
)

func TestHistoryAndViews(t *testing.T) {
	t.Parallel()
	env := testenv.New(t, 2)
	run := func(args ...string) (stdout, stderr string) {
		t.Helper()
		stdout, stderr, exit := env.CLI(t, "", args...)
		require.Zero(t, exit, stderr)
		return stdout, stderr
	}
	fail := func(complaint string, args ...string) {
		t.Helper()
		_, stderr, exit := env.CLI(t, "", args...)
		require.NotZero(t, exit)
		require.Contains(t, stderr, complaint)
	}
	requests := func(args ...string) (ids []string) {
		t.Helper()
		stdout, stderr := run(append([]string{"history", "p1", "--json", "--wait=2m"}, args...)...)
		require.Empty(t, stderr)
		var entries []query.Entry
		require.NoError(t, json.Unmarshal([]byte(stdout), &entries))
		for _, entry := range entries {
			ids = append(ids, entry.RequestID)
		}
		return ids
	}
	grant := func(id string) string {
		return fmt.Sprintf(`{"requestId":%q,"playerId":"p1","type":"grant","payload":{"currencies":{"gold":1}}}`+"\n", id)
	}

	fail(`view "audit": no projector has built it yet`, "history", "p1", "--wait=0")
	env.Start(t, "processor")
	projector := env.Start(t, "projector")
	var lines strings.Builder
	const grants = query.MaxPageSize + 1
	for i := range grants {
		lines.WriteString(grant(fmt.Sprint("grant-", i)))
	}
	lines.WriteString(`{"requestId":"buy","playerId":"p1","type":"shop.buy","payload":{"offerId":"potion"},"actor":"gm:17","reason":"help"}
{"requestId":"dear","playerId":"p1","type":"shop.buy","payload":{"offerId":"potion","count":99}}
{"requestId":"odd","playerId":"p1","type":"\u001b[2J","payload":{}}
{"requestId":"mail","playerId":"p1","type":"mail.send","payload":{"to":"p2","goods":{"currencies":{"gold":5}}}}
`)
	env.CLI(t, lines.String(), "send")

	require.Len(t, requests(), grants+4)
	require.Equal(t, []string{"mail", "odd"}, requests("--limit=2"))
	require.Equal(t, []string{"dear", "buy"}, requests("--type=shop.buy"))
	require.Equal(t, []string{"buy"}, requests("--asset=item:1001", "--actor=gm:17", "--reason=help", "--since=2001-01-01T00:00:00Z"))
	require.Empty(t, requests("--until=2001-01-01T00:00:00Z"))
	fail("as in currency:gold", "history", "p1", "--asset=gold")

	table, _ := run("history", "p1", "--limit=4")
	require.Contains(t, table, "-30 currency:gold to sink:shop, +1 item:1001 from source:shop")
	require.Contains(t, table, "insufficient_funds: ")
	require.NotContains(t, table, "\x1b")
	table, _ = run("history", "p2")
	require.Contains(t, table, "5 currency:gold from player:p1 to mail:")
	table, _ = run("history", "nobody")
	require.Contains(t, table, "No history")

	stdout, _ := run("views", "rebuild", "audit", "--wait=2m")
	require.Contains(t, stdout, "generation 2 of audit now serves")
	require.Len(t, requests(), grants+4)
	fail(`view "audits": no projector has built it yet`, "views", "rebuild", "audits")

	require.NoError(t, projector.Signal(syscall.SIGTERM))
	require.NoError(t, projector.Wait())
	env.CLI(t, grant("late"), "send")
	table, warning := run("history", "p1", "--limit=1")
	require.Contains(t, table, "mail.send")
	require.Contains(t, warning, "this history may be incomplete")
	fail("the rebuild has not moved", "views", "rebuild", "audit", "--wait=1ms")
	table, _ = run("views", "list")
	require.Regexp(t, fmt.Sprintf(`audit +2 +serving +%d +1 *\naudit +3 +building +0 `, grants+4), table)
}
