package schemas_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return text
}

func compile(t *testing.T, location string) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.AssertContent()
	schema, err := compiler.Compile(location)
	require.NoError(t, err)
	return schema
}

func validate(schema *jsonschema.Schema, document []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

// definitions lists the names under a schema's $defs, except the helpers.
func definitions(t *testing.T, file string, helpers ...string) []string {
	t.Helper()
	var schema struct {
		Defs map[string]json.RawMessage `json:"$defs"`
	}
	require.NoError(t, json.Unmarshal(read(t, file), &schema))
	for _, name := range helpers {
		delete(schema.Defs, name)
	}
	return slices.Sorted(maps.Keys(schema.Defs))
}

// quoted returns what a pattern's group matches in a Go file. Constants cannot be listed otherwise.
func quoted(t *testing.T, file, pattern string) (values []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(read(t, file), -1) {
		values = append(values, string(match[1]))
	}
	require.NotEmpty(t, values)
	return values
}

func eventTypes(t *testing.T) []string {
	t.Helper()
	return quoted(t, "../pkg/events/types.go", `Type\w+\s+= "(.+)"`)
}

func TestEveryTypeAndCodeHasASchema(t *testing.T) {
	assert.ElementsMatch(t, rules.Types(), definitions(t, "payloads.schema.json", "expiry"))
	assert.ElementsMatch(t, eventTypes(t), definitions(t, "event.schema.json", "data"))

	var applied []string
	for _, rule := range compile(t, "event.schema.json").AllOf {
		eventType := (*rule.If.Properties["type"].Const).(string)
		assert.True(t, strings.HasSuffix(rule.Then.Properties["data"].Ref.Location, "/"+eventType), eventType)
		applied = append(applied, eventType)
	}
	assert.ElementsMatch(t, eventTypes(t), applied)

	assert.ElementsMatch(t, quoted(t, "../pkg/events/error.go", `Code = "(.+)"`),
		compile(t, "result.schema.json#/$defs/error/properties/code").Examples)
}

// requireSameFields holds a Go type's JSON fields equal to a schema's properties, at every depth.
func requireSameFields(t *testing.T, goType reflect.Type, schema *jsonschema.Schema) {
	t.Helper()
	for schema.Types == nil && (schema.Ref != nil || len(schema.AllOf)+len(schema.OneOf) > 0) {
		if schema.Ref != nil {
			schema = schema.Ref
		} else {
			schema = slices.Concat(schema.AllOf, schema.OneOf)[0]
		}
	}
	switch kind := goType.Kind(); {
	case strings.HasSuffix(schema.Location, "/details/properties/price"): // a price has only some of the fields of goods
	case kind == reflect.Pointer:
		requireSameFields(t, goType.Elem(), schema)
	case kind == reflect.Slice && goType.Elem().Kind() == reflect.Struct:
		requireSameFields(t, goType.Elem(), schema.Items2020)
	case kind == reflect.Struct && goType.PkgPath() != "time":
		var names []string
		for _, field := range reflect.VisibleFields(goType) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				require.Contains(t, slices.Collect(maps.Keys(schema.Properties)), name, schema.Location)
				requireSameFields(t, field.Type, schema.Properties[name])
				names = append(names, name)
			}
		}
		require.ElementsMatch(t, names, slices.Collect(maps.Keys(schema.Properties)), schema.Location)
	}
}

func TestPublishedTypesHaveTheFieldsOfTheirSchemas(t *testing.T) {
	requireSameFields(t, reflect.TypeFor[events.Result](), compile(t, "result.schema.json"))
	requireSameFields(t, reflect.TypeFor[events.Event](), compile(t, "event.schema.json"))
	requireSameFields(t, reflect.TypeFor[events.DeadLetter](), compile(t, "dead-letter.schema.json"))
}

func TestTheCommandSchemaAgreesWithTheParser(t *testing.T) {
	schema := compile(t, "command.schema.json")
	payloads := map[string]*jsonschema.Schema{}
	for _, choice := range schema.Ref.OneOf {
		payloads[(*choice.Properties["type"].Const).(string)] = choice.Properties["payload"]
	}
	require.ElementsMatch(t, rules.Types(), slices.Collect(maps.Keys(payloads)))

	for _, form := range quoted(t, "../internal/core/intake/testdata/commands.txt", `(?m)^\S{22} \{(.+)\}$`) {
		id := "r1"
		if strings.Contains(form, `"system.`) {
			id = intake.SweeperPrefix + id
		}
		record := []byte(`{"requestId":"` + id + `","playerId":"p1","actor":"gm","reason":"test",` + form + `}`)
		require.NoError(t, validate(schema, record))
		request, err := rules.Parse(record)
		require.NoError(t, err)
		requireSameFields(t, reflect.TypeOf(request.Payload), payloads[request.Type])

		for edit, edited := range edits(t, record, 0, -1, 0.5, commands.MaxAmount+1, "", "a\n", true, []int{}) {
			request, err := rules.Parse(edited)
			accepted := err == nil && request.Invalid == nil
			// A schema cannot compare one field with another.
			if err == nil && !accepted && betweenFields.MatchString(request.Invalid.Message) {
				continue
			}
			assert.Equal(t, accepted, validate(schema, edited) == nil, "%s in %s", edit, record)
		}
	}
}

var betweenFields = regexp.MustCompile(`that the move is from|must (take|give) or`)

func TestReadersTolerateWhatLaterReleasesAdd(t *testing.T) {
	const (
		posting = `{"asset":"title:hero","amount":1,"from":"bank:b1","to":"player:p1","memo":"new"}`
		event   = `{"specversion":"1.0","id":"e","source":"/satchel/a","type":"satchel.title.awarded","subject":"p1",
			"time":"2030-01-01T00:00:00Z","datacontenttype":"application/json","region":"new","data":{"schemaVersion":2,
			"partition":0,"position":1,"requestId":"r","command":"title.award","status":"applied","version":1,
			"catalog":"c","affects":[],"postings":[` + posting + `],"title":"new"}}`
		result = `{"requestId":"r","playerId":"p1","status":"rejected","duplicate":false,"version":1,"hint":"new",
			"error":{"code":"too_soon","message":"m","details":{"retryAt":"new"}}}`
	)
	eventSchema, resultSchema := compile(t, "event.schema.json"), compile(t, "result.schema.json")
	require.NoError(t, validate(eventSchema, []byte(event)))
	require.NoError(t, validate(resultSchema, []byte(result)))

	assert.Error(t, validate(eventSchema, []byte(strings.Replace(event, "title.awarded", "item.purchased", 1))))
	assert.Error(t, validate(eventSchema, []byte(strings.Replace(event, `"amount":1`, `"amount":0`, 1))))
	assert.Error(t, validate(resultSchema, []byte(strings.Replace(result, `"error"`, `"fault"`, 1))))
}

func TestAsyncAPINamesEveryTopicAndItsSchema(t *testing.T) {
	type reference struct {
		Ref string `yaml:"$ref"`
	}
	var document struct {
		Channels map[string]struct {
			Address  string
			Messages map[string]reference
		}
		Components struct {
			Messages map[string]struct{ Payload reference }
		}
	}
	require.NoError(t, yaml.Unmarshal(read(t, "asyncapi.yaml"), &document))
	titles := map[string]string{}
	for _, channel := range document.Channels {
		for _, message := range channel.Messages {
			name := strings.TrimPrefix(message.Ref, "#/components/messages/")
			titles[channel.Address] = compile(t, document.Components.Messages[name].Payload.Ref).Title
		}
	}
	const namespace = stream.Namespace("{namespace}")
	assert.Equal(t, map[string]string{
		namespace.Commands():    "Satchel command",
		namespace.Results():     "Satchel result",
		namespace.Events():      "Satchel event",
		namespace.DeadLetters(): "Satchel dead letter",
	}, titles)
}
