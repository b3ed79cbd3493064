package clawback_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/satchel/satchel/internal/liveops/clawback"
)

const heading = `plan {"player":"eve","requestId":"r1","selection":{"offers":["x"]}}` + "\n"

func TestAPlanReadsAsEditorsSaveIt(t *testing.T) {
	clean := heading + "take player:엘 1 item:sword s1\n\n# a note\ngive player:ann 20 currency:gold\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, text := range []string{
		clean, wide, "\ufeff" + clean, strings.TrimSpace(clean), strings.ReplaceAll(clean, "\n", " \r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, " ", "\t"), strings.Replace(clean, "give", "  Give", 1), strings.Replace(clean, "s1", "s1 # worn", 1),
	} {
		plan, err := clawback.Read(strings.NewReader(text))
		require.NoError(t, err, "%q", text)
		require.Equal(t, []clawback.Line{
			{Verb: clawback.Take, Account: "player:엘", Amount: 1, Asset: "item:sword", InstanceID: "s1", Number: 2},
			{Verb: clawback.Give, Account: "player:ann", Amount: 20, Asset: "currency:gold", Number: 5},
		}, plan.Lines)
	}
}

func TestAnyIDSurvivesThePlansText(t *testing.T) {
	g := newGame(t, 1)
	const player = "a \"b\" #c\\ \u202e\u2028"
	g.grant(player, stuff{"gold": 1})
	var text strings.Builder
	plan := g.undo(clawback.Selection{Players: []string{player}})
	require.NoError(t, plan.Write(&text))
	require.NotContains(t, text.String(), "\u202e")
	require.Empty(t, g.estates())
}

func TestABadPlanNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                     "there is no line",
		"take player:a 1 item:x":                               "line 1: a plan starts with",
		heading + heading:                                      "line 2: a second plan",
		heading[:40]:                                           "line 1: the heading has been changed",
		heading + "steal player:a 1 item:x":                    `line 2: "steal" is not`,
		heading + "take/x player:a 1 item:x":                   `line 2: "take/x" is not`,
		heading + "take a 1 item:x":                            `line 2: the account "a"`,
		heading + "take player: 1 item:x":                      `line 2: the id in "player:" is empty`,
		heading + "give order:o 1 item:x":                      "line 2: give needs a player's account",
		heading + "give player:a 1,000 item:x":                 `line 2: the amount "1,000"`,
		heading + "give player:a 1 000 item:x":                 `line 2: the asset "000"`,
		heading + "give player:a 0 item:x":                     "line 2: the amount 0",
		heading + "give player:a 5 gold":                       `line 2: the asset "gold"`,
		heading + "give player:a 5":                            "line 2: it has 3 words",
		heading + "give player:a 5 item:x please":              `line 2: "please" would be an instance`,
		heading + `give "player:a 5 item:x`:                    "line 2: a quotation is not closed",
		heading + "give player:\xe9 5 item:x":                  "line 2: the id in",
		heading + strings.Repeat("x", 1<<20):                   "line 2: it is longer than",
		heading + "take mail:m 1 item:x\ntake mail:m 2 item:x": "line 3: line 2 has the same",
	} {
		_, err := clawback.Read(strings.NewReader(text))
		require.ErrorContains(t, err, want)
	}
}

func TestOnlyAChangeOfItsLinesEditsAPlan(t *testing.T) {
	plan := resold(t).plan(cheap())
	slices.Reverse(plan.Lines)
	require.False(t, plan.Edited())
	plan.Lines[0].Amount++
	require.True(t, plan.Edited())
}
