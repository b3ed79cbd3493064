package client_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

func TestConstructorsMakeValidCommands(t *testing.T) {
	for want, command := range map[string]commands.Command{
		`"grant","payload":{"currencies":{"gem":5}},"onceKey":"a/1"`:                               client.Redeem("p", "a/1", client.Currency("gem", 5)),
		`"loot.roll","payload":{"lootId":"box","count":10}`:                                        client.Roll("p", "box", 10),
		`"item.use","payload":{"templateId":"tonic","count":2}`:                                    client.Use("p", "tonic", 2),
		`"craft","payload":{"recipeId":"fuse","count":1,"instances":["a","b"]}`:                    client.CraftFrom("p", "fuse", 1, "a", "b"),
		`"item.setProperties","payload":{"instanceId":"a","properties":{"kills":1}}`:               client.SetProperties("p", "a", json.RawMessage(`{"kills":1}`)),
		`"counter.set","payload":{"name":"pity:box","value":0}`:                                    client.SetCounter("p", "pity:box", 0),
		`"market.bid","payload":{"orderId":"o","amount":9,"topUp":true}`:                           client.RaiseBid("p", "o", 9),
		`"grant","payload":{"currencies":{"gem":5}},"metadata":{"region":"kr"}`:                    client.WithMetadata(client.Grant("p", client.Currency("gem", 5)), commands.Metadata{"region": "kr"}),
		`"admin.reverse","payload":{"requestId":"r","shortfall":"debt"},"actor":"gm","reason":"x"`: client.Reverse("p", "r", commands.ShortfallDebt, "gm", "x"),
		`"admin.revoke","payload":{"goods":{"currencies":{"gem":5}}},"actor":"gm","reason":"x"`:    client.Revoke("p", client.Currency("gem", 5), "", "gm", "x"),
	} {
		record, err := command.MarshalJSON()
		require.NoError(t, err)
		require.JSONEq(t, `{"requestId":"`+command.RequestID+`","playerId":"p","type":`+want+`}`, string(record))
		request, err := rules.Parse(record)
		require.NoError(t, err)
		require.Nil(t, request.Invalid, want)
	}
}
