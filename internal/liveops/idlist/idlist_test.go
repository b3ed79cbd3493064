package idlist_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/satchel/satchel/internal/liveops/idlist"
)

func idsOf(list idlist.List) (ids []string) {
	for _, id := range list.IDs {
		ids = append(ids, id.PlayerID)
	}
	return ids
}

func TestEveryWayOfSavingAListGivesItsIDs(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Name\tPlayer ID\r\nAnn\t007\r\nBo, Jr.\t용사\r\n\tauth0|7\r\n")
	require.NoError(t, err)
	for name, c := range map[string]struct{ text, column string }{
		"bare":               {text: "007\n용사\nauth0|7"},
		"BOM and CRLF":       {text: "\ufeffplayerId\r\n007\r\n용사\r\nauth0|7\r\n"},
		"CR":                 {text: "id\r007\r용사\rauth0|7\r"},
		"UTF-16 with tabs":   {text: wide},
		"quotes and spaces":  {text: " \"007\"\n\u00a0용사\u200b \n\n\"auth0|7\"\n"},
		"semicolons":         {text: "id;player_id;gold\n1;007;1,5\n;;\n2;용사;2,5\n3;auth0|7;\n"},
		"bars":               {text: "playerId|gold\n007|1\n용사|2\n\"auth0|7\"|3\n"},
		"empty columns":      {text: "007;;\n용사;;\nauth0|7;;\n"},
		"declared separator": {text: "sep=:\nUser:note\n007:a,b;c\n용사:\nauth0|7:\n"},
		"a title":            {text: "Outage of 3 May,,\n\nPlayer,Note\n007,\"two\nlines\"\n용사,\nauth0|7,a\n"},
		"formulas":           {text: "playerId,n\n=\"007\",1\n\"=\"\"용사\"\"\",2\nauth0|7,3\n"},
		"joined files":       {text: "playerId\n007\n용사\n\ufeffplayerId\n007\nauth0|7\n"},
		"a named column":     {text: "id,계정\n1,007\n2,용사\n3,auth0|7\n", column: "계정"},
		"a numbered column":  {text: "1,007\n2,용사\n3,auth0|7\n", column: "2"},
	} {
		list, err := idlist.Read(strings.NewReader(c.text), c.column)
		assert.NoError(t, err, name)
		assert.Equal(t, []string{"007", "용사", "auth0|7"}, idsOf(list), name)
	}
}

func TestWhatGivesNoIDIsAccountedFor(t *testing.T) {
	list, err := idlist.Read(strings.NewReader("Title\nplayerId,note\np1,a\n,lost\n\np1,b\nuser,c\n"), "")
	require.NoError(t, err)
	require.Equal(t, idlist.List{IDs: []idlist.ID{{PlayerID: "p1", Line: 3}, {PlayerID: "user", Line: 7}}, Repeats: 1, Skipped: []int{1, 4}}, list)

	list, err = idlist.Read(strings.NewReader("p1\nuser\nid\n"), "")
	require.NoError(t, err)
	require.Equal(t, []string{"p1", "user", "id"}, idsOf(list))
}

func TestADoubtfulListIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"p1\n1.23E+17\n":                        `line 2 has "1.23E+17", which a spreadsheet has rounded`,
		"playerId;n\n1,23457E+17;a\n":           "line 2 has",
		"p1\n1,23E+17\n":                        "rounded",
		"1,p1\n2,p2\n":                          "line 1 has 2 columns",
		"playerId\np1,p2\n":                     "line 2 has 2 columns",
		"id,user\n1,p1\n":                       "line 1 has more than one heading",
		"playerId,note\np1,\"a\np2,b\n":         "line 2 opens a quote",
		"p1\nM\xfcller\n":                       "line 2 is not UTF-8",
		"p1\n\x1b[2J\n":                         "line 2 contains a control character",
		"PK\x03\x04\x00":                        "workbook",
		"playerId\n\n":                          "no ids",
		strings.Repeat("x", 129):                "129 bytes long",
		strings.Repeat("\n", 1+idlist.MaxBytes): "over 64 MiB",
	} {
		_, err := idlist.Read(strings.NewReader(text), "")
		assert.ErrorContains(t, err, want)
	}
	_, err := idlist.Read(strings.NewReader("playerId\np1\n"), "account")
	assert.ErrorContains(t, err, `heading "account"`)
}
