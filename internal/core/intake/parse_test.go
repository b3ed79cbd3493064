package intake_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func envelope(fields string) string { return `{"requestId":"r1","playerId":"p1",` + fields + `}` }

func command(kind, payload string) string {
	return envelope(`"type":"` + kind + `","payload":` + payload)
}

// several joins count copies of a format, each given its index.
func several(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ",")
}

func parse(t *testing.T, record string) *intake.Request {
	t.Helper()
	request, err := rules.Parse([]byte(record))
	require.NoError(t, err, record)
	return request
}

func valid(t *testing.T, record string) *intake.Request {
	t.Helper()
	request := parse(t, record)
	require.Nil(t, request.Invalid, record)
	return request
}

func nested(depth int) string {
	return envelope(`"x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1))
}

func TestDeadLetters(t *testing.T) {
	claim := envelope(`"type":"mail.claim"`)
	for _, c := range []struct{ record, cause string }{
		{"", "the record is empty"},
		{" \r\n", "the record is empty"},
		{"garbage", "not JSON: invalid character 'g'"},
		{"\xff\x00\x1b[2J", "not JSON"},
		{claim[:len(claim)-1], "not JSON: unexpected EOF"},
		{envelope(`"type":"mail.claim",`), "not JSON"},
		{`{"requestId":"r1","playerId":"p1"]`, "not JSON"},
		{`{1:2}`, "not JSON"},
		{claim + claim, "not one JSON object"},
		{"[" + claim + "]", "not a JSON object"},
		{`null`, "not a JSON object"},
		{`{"requestId":"r1"}`, "the record has no playerId"},
		{`{"requestId":null,"playerId":"p1"}`, "the record has no requestId"},
		{`{"requestId":"r1","playerId":""}`, "playerId is empty"},
		{`{"requestId":"r1","playerId":1.5}`, "playerId must be a string or an integer"},
		{`{"requestId":"r1","playerId":7.6561198e16}`, "playerId must be a string or an integer"},
		{`{"requestId":{},"playerId":"p1"}`, "requestId must be a string or an integer"},
		{`{"requestId":"r1","playerId":"p\u0000"}`, "playerId contains a control character"},
		{`{"requestId":"r1","playerId":"p\u0085"}`, "playerId contains a control character"},
		{`{"requestId":"r1","playerId":"p` + "\xff" + `"}`, "playerId is not valid UTF-8"},
		{`{"requestId":"\ud800","playerId":"p1"}`, "requestId is not valid UTF-8"},
		{`{"requestId":"r1","playerId":"` + strings.Repeat("가", 43) + `"}`, "playerId is 129 bytes long"},
		{envelope(`"PLAYERID":"p2"`), "playerId is given twice"},
		{nested(33), "nested more than 32 deep"},
		{strings.Repeat("[", 200_000), "nested more than 32 deep"},
		{claim + strings.Repeat(" ", intake.MaxRecordBytes-len(claim)+1), "the most is 256 KiB"},
	} {
		_, err := rules.Parse([]byte(c.record))
		assert.ErrorContains(t, err, c.cause, "%.100s", c.record)
	}
}

func TestRejections(t *testing.T) {
	const (
		claim = `"type":"mail.claim",`
		gold  = `{"currencies":{"gold":1}}`
		gear  = `{"items":[{"templateId":1,"quantity":1,"attributes":{"bound":true}}]}`
	)
	attributes := func(a string) string {
		return command("grant", `{"items":[{"templateId":1,"quantity":1,"attributes":`+a+`}]}`)
	}
	for _, c := range []struct{ record, field, problem string }{
		{envelope(`"payload":{}`), "type", "is required"},
		{envelope(`"type":5`), "type", "must be a string, not 5"},
		{command("Grant", gold), "type", `"Grant" is not a known command type`},
		{command("system.expire", `{"kind":"mail","id":"m"}`), "type", "reserved for the sweeper"},
		{`{"requestId":"satchel:1","playerId":"p1","type":"mail.claim"}`, "requestId", "reserved for the sweeper"},
		{`{"requestId":"satchel:1","playerId":"p1","type":"system.expire","payload":{"kind":"x","id":1}}`, "payload.kind", "one of"},
		{envelope(claim + `"playerid":"p1"`), "playerId", "is given twice"},
		{envelope(claim + `"TYPE":"mail.claim"`), "type", "is given twice"},
		{envelope(claim + `"extra":1`), "extra", "is not a known field"},
		{envelope(claim + `"once\u212Aey":"k"`), "once\u212Aey", "is not a known field"},
		{envelope(claim + `"\u001b[2J":1`), "\ufffd[2J", "is not a known field"},
		{nested(32), "x", "is not a known field"},
		{envelope(claim + `"expectedVersion":-1`), "expectedVersion", "from 0 to 9007199254740991, not -1"},
		{envelope(claim + `"onceKey":""`), "onceKey", "is empty"},
		{envelope(claim + `"reason":"a\nb"`), "reason", "control character"},
		{envelope(claim + `"actor":"` + "\xc3" + `"`), "actor", "not valid UTF-8"},
		{envelope(claim + `"replyTo":"satchel.results.a b"`), "replyTo", "topic name"},
		{envelope(claim + `"replyTo":"` + strings.Repeat("a", 250) + `"`), "replyTo", "topic name"},

		{envelope(`"type":"shop.buy"`), "payload.offerId", "is required"},
		{envelope(`"type":"grant"`), "payload", "must hold some"},
		{command("shop.buy", `[]`), "payload", "must be an object, not an array"},
		{command("shop.buy", `{"offer":"potion"}`), "payload.offer", "is not a known field"},
		{command("shop.buy", `{"offerId":"a","count":1,"COUNT":1}`), "payload.count", "is given twice"},
		{command("shop.buy", `{"offerId":true}`), "payload.offerId", "a string or an integer"},
		{command("shop.buy", `{"offerId":"a","expectedPrice":30}`), "payload.expectedPrice", "must be an object"},
		{command("shop.buy", `{"offerId":"a","expectedPrice":{"gold":30}}`), "payload.expectedPrice.gold", "not a known field"},

		{command("grant", `{"currencies":{},"items":[]}`), "payload", "must hold some"},
		{command("grant", `{"currencies":{"gold":1,"gold":1}}`), "payload.currencies.gold", "is given twice"},
		{command("grant", `{"currencies":{"":1}}`), "payload.currencies.", "has a name that is empty"},
		{command("grant", `{"currencies":{"\udc00":1}}`), "payload.currencies.\ufffd", "not valid UTF-8"},
		{command("grant", `{"currencies":[1]}`), "payload.currencies", "must be an object"},
		{command("grant", `{"items":{"1001":1}}`), "payload.items", "must be an array"},
		{command("grant", `{"items":[null]}`), "payload.items[0]", "must be an object, not null"},
		{command("grant", `{"items":[{"templateId":1,"quantity":1},{"templateId":1}]}`), "payload.items[1].quantity", "is required"},
		{command("grant", `{"items":[{"templateId":1,"qty":1}]}`), "payload.items[0].qty", "is not a known field"},
		{command("grant", `{"instances":["i1"]}`), "payload.instances", "cannot be given here"},
		{command("consume", `{"instances":["1",2,1]}`), "payload.instances[2]", "names instance 1 a second time"},
		{command("consume", `{"currencies":{"a":1},"instances":[`+several(500, "%d")+`]}`), "payload", "501 entries, and the most is 500"},
		{command("consume", gear), "payload.items[0].attributes", "only in grant and mail.grant"},
		{command("exchange", `{"take":{},"give":`+gear+`}`), "payload.give.items[0].attributes", "only in grant"},
		{command("exchange", `{"take":{},"give":{"instances":[1]}}`), "payload.give.instances", "cannot be given here"},
		{command("exchange", `{"take":{},"give":{}}`), "payload", "must take or give something"},
		{command("exchange", `{"give":`+gold+`}`), "payload.take", "is required"},
		{attributes(`{"level":1}`), "payload.items[0].attributes.level", "is not a known field"},
		{attributes(`{"upgradeLevel":-1}`), "payload.items[0].attributes.upgradeLevel", "from 0"},
		{attributes(`{"affixes":5}`), "payload.items[0].attributes.affixes", "must be an array of"},
		{attributes(`{"affixes":[{"stat":"a"}]}`), "payload.items[0].attributes.affixes[0].value", "is required"},
		{attributes(`{"affixes":{"a":1e999}}`), "payload.items[0].attributes.affixes.a", "a finite number"},
		{attributes(`{"affixes":{"a":"NaN"}}`), "payload.items[0].attributes.affixes.a", "a finite number"},
		{attributes(`{"affixes":{"a":1,"a":2}}`), "payload.items[0].attributes.affixes.a", "is given twice"},
		{attributes(`{"affixes":{` + several(33, `"s%d":1`) + `}}`), "payload.items[0].attributes.affixes", "the most is 32"},

		{command("item.move", `{"from":3,"to":"3"}`), "payload.to", "is the slot that the move is from"},
		{command("item.move", `{"from":-1,"to":0}`), "payload.from", "from 0"},
		{command("item.move", `{"from":0}`), "payload.to", "is required"},
		{command("item.lock", `{"instanceId":"i"}`), "payload.locked", "is required"},
		{command("item.lock", `{"instanceId":"i","locked":"true"}`), "payload.locked", "true or false"},
		{command("player.update", `{"level":0}`), "payload.level", "from 1"},
		{command("mail.grant", `{"goods":{}}`), "payload.goods", "must hold some"},
		{command("mail.send", `{"to":2,"goods":`+gold+`,"expiresInSeconds":31622401}`), "payload.expiresInSeconds", "to 31622400"},
		{command("trade.offer", `{"to":2,"give":{},"want":{}}`), "payload", "must give or want something"},
		{command("trade.offer", `{"to":2,"give":{"instances":[1]},"want":{"instances":[1]}}`), "payload.want", "also gives"},
		{command("guild.setMember", `{"guildId":1,"memberId":2,"role":"king"}`), "payload.role", "owner, officer, member, none"},
		{command("batch", `{}`), "payload.commands", "is required"},
		{command("batch", `{"commands":[]}`), "payload.commands", "must hold a command"},
		{command("batch", `{"commands":[`+several(101, `{"type":"craft","payload":{"recipeId":%d}}`)+`]}`), "payload.commands", "the most is 100"},
	} {
		request := parse(t, c.record)
		require.NotNil(t, request.Invalid, c.record)
		assert.Nil(t, request.Payload, c.record)
		assert.Equal(t, events.InvalidCommand, request.Invalid.Code, c.record)
		assert.Equal(t, c.field, request.Invalid.Details.Field, c.record)
		assert.Contains(t, request.Invalid.Message, c.field+" ", c.record)
		assert.Contains(t, request.Invalid.Message, c.problem, c.record)
		assert.Nil(t, request.Invalid.Details.Index, c.record)
	}
}

func TestABatchNamesItsFirstFaultyCommand(t *testing.T) {
	for step, field := range map[string]string{
		`{"type":"craft","payload":{"recipeId":"a","count":0}}`: ".payload.count",
		`{"type":"craft"}`:                    ".payload.recipeId",
		`{"type":"mail.claim","onceKey":"k"}`: ".onceKey",
		`{"type":"batch","payload":{"commands":[{"type":"mail.claim"}]}}`: ".type",
		`{"type":"system.expire","payload":{"kind":"mail","id":"m"}}`:     ".type",
		`null`: "",
	} {
		fault := parse(t, command("batch", `{"commands":[{"type":"mail.claim"},`+step+`,{"x":1}]}`)).Invalid
		require.NotNil(t, fault, step)
		assert.Equal(t, events.Details{Index: new(1), Field: "payload.commands[1]" + field}, fault.Details, step)
	}
}

func TestInputAtEachLimitIsValid(t *testing.T) {
	claim := envelope(`"type":"mail.claim"`)
	for _, record := range []string{
		claim + strings.Repeat(" ", intake.MaxRecordBytes-len(claim)),
		"\ufeff" + claim + "\r\n",
		command("guild.create", `{"guildId":"`+strings.Repeat("x", 128)+`"}`),
		command("guild.create", `{"guildId":"`+strings.Repeat(`\u0078`, 128)+`"}`),
		command("consume", `{"instances":[`+several(500, "%d")+`]}`),
		command("batch", `{"commands":[`+several(100, `{"type":"craft","payload":{"recipeId":%d}}`)+`]}`),
		command("mail.grant", `{"goods":{"items":[{"templateId":1,"quantity":1,"attributes":{"affixes":{`+several(32, `"s%d":1`)+`}}}]}}`),
	} {
		valid(t, record)
	}
}

func TestDefaults(t *testing.T) {
	const goods = `{"instances":["i"]}`
	one := commands.Goods{Instances: []string{"i"}}
	for payload, want := range map[string]commands.Payload{
		`{"offerId":"a"}`:                                  commands.ShopBuy{OfferID: "a", Count: 1},
		`{"recipeId":"a"}`:                                 commands.Craft{RecipeID: "a", Count: 1},
		`{"lootId":"a"}`:                                   commands.LootRoll{LootID: "a", Count: 1},
		`{"templateId":"a"}`:                               commands.ItemUse{TemplateID: "a", Count: 1},
		`{"to":"p","goods":` + goods + `}`:                 commands.MailSend{To: "p", Goods: one, ExpiresInSeconds: 2_592_000},
		`{"to":"p","give":{},"want":` + goods + `}`:        commands.TradeOffer{To: "p", Want: one, ExpiresInSeconds: 3600},
		`{"currency":"g","price":1,"goods":` + goods + `}`: commands.MarketList{Goods: one, Currency: "g", Price: 1, ExpiresInSeconds: 172_800},
	} {
		assert.Equal(t, want, valid(t, command(want.CommandType(), payload)).Payload)
	}
}

func TestAmountsAreExact(t *testing.T) {
	const refused = 0
	for text, want := range map[string]int64{
		`5`: 5, `5.0`: 5, `"5"`: 5, `5e0`: 5, `"5.00"`: 5, `0.5E+1`: 5, `500e-2`: 5, `10.0`: 10, `1e15`: 1e15,
		`9007199254740991`: commands.MaxAmount, `9.007199254740991e15`: commands.MaxAmount,
		"5" + strings.Repeat("0", 9999) + "e-9999":   5,
		"0." + strings.Repeat("0", 9999) + "5e10000": 5,

		`0`: refused, `-1`: refused, `0.5`: refused, `-0`: refused, `0e999999999999`: refused,
		`9007199254740992`: refused, `18446744073709551621`: refused, `1e16`: refused,
		`5.0000000000000000001`: refused, `9007199254740990.5`: refused,
		`1e999999999`: refused, `1e-999999999`: refused, `1e18446744073709551616`: refused,
		`""`: refused, `" 5"`: refused, `"5 "`: refused, `"+5"`: refused, `"0x5"`: refused, `"1,000"`: refused, `"-"`: refused,
		`true`: refused, `[5]`: refused,
	} {
		request := parse(t, command("market.bid", `{"orderId":"o","amount":`+text+`}`))
		if want != refused {
			assert.Equal(t, commands.MarketBid{OrderID: "o", Amount: want}, request.Payload, text)
		} else if assert.NotNil(t, request.Invalid, text) {
			assert.Equal(t, "payload.amount", request.Invalid.Details.Field, text)
		}
	}
}

func TestIDs(t *testing.T) {
	const upper = "7D1C3F0E-5B7A-4C1D-9E2F-0A1B2C3D4E5F"
	for _, c := range []struct{ written, id, canonical string }{
		{written: `42`, id: "42"},
		{written: `42.0`, id: "42"},
		{written: `-7`, id: "-7"},
		{written: `76561198000000001`, id: "76561198000000001"},
		{written: `"007"`, id: "007"},
		{written: `"42.0"`, id: "42.0"},
		{written: `"Ab\u00e9\ud83e\ude99\ufffd"`, id: "Abé🪙\ufffd"},
		{written: `"` + upper + `"`, id: upper, canonical: strings.ToLower(upper)},
		{written: `"` + upper[:35] + `G"`, id: upper[:35] + "G"},
	} {
		request := valid(t, `{"type":"mail.claim","REQUESTID":`+c.written+`,"PlayerId":`+c.written+`}`)
		assert.Equal(t, c.id, request.PlayerID)
		assert.Equal(t, c.id, request.RequestID)
		assert.Equal(t, cmp.Or(c.canonical, c.id), request.CanonicalID)
	}
}

func TestARejectionKeepsWhatIsValidAndEchoesLittle(t *testing.T) {
	request := parse(t, envelope(`"type":"`+strings.Repeat("검", 5000)+`","reason":"","actor":"gm:1","replyTo":"satchel.results.a"`))
	assert.Equal(t, commands.Command{RequestID: "r1", PlayerID: "p1", Actor: "gm:1", ReplyTo: "satchel.results.a"}, request.Command)
	assert.Equal(t, strings.Repeat("검", 41)+"…", request.Type)
	assert.Less(t, len(request.Invalid.Message), 200)
}
