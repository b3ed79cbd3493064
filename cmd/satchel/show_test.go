package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/events"
)

func TestShow(t *testing.T) {
	t.Parallel()
	env := testenv.New(t, 1)
	run := func(stdin string, args ...string) string {
		t.Helper()
		stdout, stderr, exit := env.CLI(t, stdin, args...)
		require.Zero(t, exit, stderr)
		return stdout
	}
	_, warning, _ := env.CLI(t, "", "show", "p1")
	require.Contains(t, warning, "no processor has run")

	env.Start(t, "processor")
	var granted events.Result
	require.NoError(t, json.Unmarshal([]byte(run(`{"requestId":"1","playerId":"용사","type":"grant","payload":{"currencies":{"gold":7},`+
		`"items":[{"templateId":"1001","quantity":14850},{"templateId":"3001","quantity":1}]}}`, "send")), &granted))
	sword := granted.Created.Instances[0]
	run(`{"requestId":"2","playerId":"용사","type":"item.equip","payload":{"instanceId":"`+sword+`"}}`, "send")

	var shown inventory
	require.NoError(t, json.Unmarshal([]byte(run("", "show", "용사", "--json")), &shown))
	require.EqualValues(t, 2, shown.Version)
	require.Equal(t, map[string]int64{"gold": 7}, shown.Currencies)
	require.Equal(t, map[string]string{"weapon": sword}, shown.Equipment)
	require.Len(t, shown.Slots, 150)
	require.Len(t, shown.Instances, 1)

	table := run("", "show", "용사")
	require.Contains(t, table, "Player 용사: version 2, level 1, 150 of 200 bag slots filled")
	require.Regexp(t, `(?m)^gold +7$`, table)
	require.Regexp(t, `(?m)^weapon +3001 +Iron sword +1 +`+sword+` \(\+0, durability 100, attack `, table)
	require.Regexp(t, `(?m)^149 +1001 +Healing potion +99 `, table)

	run(`{"requestId":"3","playerId":"용사","type":"admin.revoke","payload":{"goods":{"currencies":{"gold":9}},"shortfall":"debt"},"actor":"gm","reason":"x"}`, "send")
	require.Regexp(t, `(?m)^DEBT +OWED\ncurrency:gold +2$`, run("", "show", "용사"))

	require.JSONEq(t, `{"playerId":"p1","version":0,"level":1,"bagSlots":200,"currencies":{},"equipment":{},"slots":[],"instances":[]}`,
		run("", "show", "p1", "--json"))
	_, complaint, exit := env.CLI(t, "", "show", "\x1b[2J")
	require.NotZero(t, exit)
	require.Contains(t, complaint, "control character")
}
