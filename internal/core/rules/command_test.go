package rules_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
)

var eventSchema = sync.OnceValue(func() *jsonschema.Schema {
	return jsonschema.NewCompiler().MustCompile("../../../schemas/event.schema.json")
})

// checkDefinitions holds a scenario's last event of each type to its schema, and each lone command
// to its forecast.
func (g *game) checkDefinitions() {
	g.t.Helper()
	require.Empty(g.t, g.unforeseen, "a definition's loads left out what its rule read")
	latest := map[string][]byte{}
	for _, encoded := range g.encoded {
		_, rest, _ := bytes.Cut(encoded, []byte(`"type":"`))
		eventType, _, _ := bytes.Cut(rest, []byte(`"`))
		latest[string(eventType)] = encoded
	}
	for _, encoded := range latest {
		event, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
		require.NoError(g.t, err)
		require.NoError(g.t, eventSchema().Validate(event))
	}
}

// improvise makes up any player's command from its definition alone, so that a new one is played with no more code.
// It favours those that have yet to apply.
func (c *crowd) improvise(playerID string) commands.Payload {
	for {
		definition := oneOf(c, rules.Definitions()...)
		if definition.Global || c.applied[definition.Type] && !c.chance(30) {
			continue
		}
		payload := map[string]any{}
		for _, field := range intake.Describe(definition.Read) {
			if field.Required || c.chance(2) {
				payload[field.Name] = c.valueFor(field, playerID)
			}
		}
		encoded, err := json.Marshal(payload)
		require.NoError(c.t, err)
		r, err := rules.Parse(fmt.Appendf(nil, `{"requestId":"r","playerId":"p","actor":"gm","reason":"test","type":%q,"payload":%s}`, definition.Type, encoded))
		if err == nil && r.Invalid == nil {
			return r.Payload
		}
	}
}

func (c *crowd) valueFor(field intake.Field, playerID string) any {
	switch kind := state.Kind(strings.TrimSuffix(field.Name, "Id")); {
	case kind == state.KindInstance:
		return c.instance(playerID)
	case kind == state.KindGuild:
		return oneOf(c, "g1", "g2", "g3")
	case len(c.recent[kind]) > 0:
		return c.id(kind)
	case field.Form == "id":
		return oneOf(c, oneOf(c, crowdPlayers...), "gold", "1001", "potion", "chest")
	case field.Form == "counterName":
		return oneOf(c, c.outlook(playerID).Counters()...).Name
	case field.Form == "instances":
		return []string{c.instance(playerID)}
	case field.Form == "flag":
		return c.chance(2)
	case field.Form == "choice":
		return oneOf(c, field.Choices...)
	case strings.HasSuffix(strings.ToLower(field.Form), "goods"):
		return c.held(playerID)
	}
	return 1 + c.rng.IntN(20)
}
