package intake_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
)

type pinned struct{ fingerprint, form, record string }

func pinnedCommands(t testing.TB) (all []pinned) {
	t.Helper()
	file, err := os.ReadFile("testdata/commands.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(file)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fingerprint, form, _ := strings.Cut(strings.TrimSpace(line), " ")
		id := "r1"
		if strings.Contains(form, `"system.`) {
			id = intake.SweeperPrefix + id
		}
		all = append(all, pinned{fingerprint, form, `{"requestId":"` + id + `","playerId":"p1",` + form[1:]})
	}
	return all
}

func TestFingerprintsArePinnedForEveryType(t *testing.T) {
	types := map[string]bool{}
	for _, p := range pinnedCommands(t) {
		sum := sha256.Sum256([]byte(p.form))
		assert.Equal(t, p.fingerprint, base64.RawURLEncoding.EncodeToString(sum[:16]), p.form)
		request := valid(t, strings.TrimSuffix(p.record, "}")+`,"reason":"quest:12","actor":"gm:17"}`)
		assert.Equal(t, p.fingerprint, request.Fingerprint, p.form)
		types[request.Type] = true
	}
	assert.Equal(t, rules.Types(), slices.Sorted(maps.Keys(types)))
}

func TestEveryTypeMarshalsToTheRecordThatItWasParsedFrom(t *testing.T) {
	for _, p := range pinnedCommands(t) {
		record := strings.TrimSuffix(p.record, "}") + `,"reason":"quest:12","actor":"gm:17","replyTo":"satchel.results.a"}`
		marshalled, err := valid(t, record).MarshalJSON()
		require.NoError(t, err)
		assert.Equal(t, record, string(marshalled))

		marshalled, err = json.Marshal(valid(t, record).Command)
		require.NoError(t, err)
		assert.JSONEq(t, record, string(marshalled))
	}
}

func TestTheFingerprintOfAnInvalidCommandIsPinned(t *testing.T) {
	request := parse(t, envelope(`"type":"grant","payload":{"items":[{"templateId":"1001","quantity":-1}],"x":[true,0.5]}`))
	assert.Equal(t, "E7vBSKt8x4EvMEOps_syyg", request.Fingerprint)
}

func TestSameness(t *testing.T) {
	const buy = `"type":"shop.buy","payload":`
	gear := func(attributes string) string {
		return `"type":"grant","payload":{"items":[{"templateId":1,"quantity":1,"attributes":` + attributes + `}]}`
	}
	// Commands are the same within a group, and differ between groups.
	groups := [][]string{
		{
			buy + `{"offerId":"7"}`,
			buy + `{"offerId":7,"count":1}`,
			buy + `{ "COUNT" : "1.0", "offerid" : "\u0037", "expectedPrice" : null }`,
			`"payload":{"offerId":7},"Type":"shop.buy","onceKey":null`,
			buy + `{"offerId":7},"reason":"a","actor":"b","replyTo":"c"`,
			buy + `{"offerId":7},"reason":""`,
		},
		{buy + `{"offerId":7,"count":2}`},
		{buy + `{"offerId":7,"expectedPrice":{}}`, buy + `{"offerId":7,"expectedPrice":{"items":[],"currencies":{}}}`},
		{buy + `{"offerId":7},"expectedVersion":0`},
		{buy + `{"offerId":7},"onceKey":"k"`},
		{buy + `{"offerId":7},"onceKey":"K"`},
		{`"type":"craft","payload":{"recipeId":7}`},
		{`"type":"mail.claim"`, `"type":"mail.claim","payload":{}`, `"type":"mail.claim","payload":{"mailId":null}`},
		{`"type":"grant","payload":{"currencies":{"a":1,"b":2}}`, `"type":"grant","payload":{"currencies":{"b":2,"c":null,"a":1}}`},
		{gear(`null`), gear(`{}`), gear(`{"upgradeLevel":0,"bound":false}`)},
		{gear(`{"affixes":[]}`), gear(`{"affixes":{}}`)},
		{gear(`{"durability":0}`)},
		{gear(`{"affixes":{"b":-0.0,"a":"1.50"}}`), gear(`{"affixes":[{"stat":"a","value":1.5},{"stat":"b","value":0}]}`)},
		{
			buy + `{"offerId":7,"count":-1}`,
			`"reason":"retry","payload":{"Count":"-1.0", "offerId":"7","x":null},"type":"shop.buy"`,
		},
		{buy + `{"offerId":7,"count":-2}`},
		{buy + `{"offerId":7},"expectedVerison":1`},
		{buy + `{"offerId":7},"onceKey":""`},
	}
	groupOf := map[string]int{}
	for i, group := range groups {
		want := parse(t, envelope(group[0])).Fingerprint
		assert.NotContains(t, groupOf, want, "%s repeats group %d", group[0], groupOf[want])
		groupOf[want] = i
		for _, body := range group {
			assert.Equal(t, want, parse(t, `{"playerId":"other","requestId":"other",`+body+`}`).Fingerprint, body)
		}
	}
}
