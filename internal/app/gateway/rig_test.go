package gateway_test

import (
	"bytes"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/projectord"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const (
	readToken  = "reader-5c1e"
	writeToken = "writer-9d2f"
)

// rig calls a real gateway process, and holds every response to that gateway's own description.
type rig struct {
	env     *testenv.Env
	gateway *testenv.Process
	// routes maps each described path to its one method.
	routes map[string]string

	mu        sync.Mutex
	schemas   *jsonschema.Compiler
	succeeded map[string]bool
}

func startGateway(t *testing.T, env *testenv.Env, flags ...string) *rig {
	t.Helper()
	r := &rig{env: env, routes: map[string]string{}, schemas: jsonschema.NewCompiler(), succeeded: map[string]bool{}}
	r.gateway = env.Start(t, "gateway", append([]string{"--read-token", readToken, "--write-token", writeToken}, flags...)...)

	text := r.raw(t, http.MethodGet, "/openapi.json", "", "").body
	var description struct {
		Paths map[string]map[string]json.RawMessage
	}
	require.NoError(t, json.Unmarshal(text, &description))
	for path, operations := range description.Paths {
		for method := range operations {
			r.routes[path] = strings.ToUpper(method)
		}
	}
	// Clients must tolerate a field that is not described. These tests must not.
	strict := bytes.ReplaceAll(text, []byte(`"properties":{`), []byte(`"unevaluatedProperties":false,"properties":{`))
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(strict))
	require.NoError(t, err)
	r.schemas.AssertFormat()
	require.NoError(t, r.schemas.AddResource("urn:openapi", document))
	return r
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r *rig) raw(t *testing.T, method, target, token, body string) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, r.gateway.URL+target, strings.NewReader(body))
	require.NoError(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{response.StatusCode, response.Header, text}
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// target fills a route's placeholders from pairs of names and values. The rest make the query.
func target(route string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	path := placeholder.ReplaceAllStringFunc(route, func(braced string) string {
		name := strings.Trim(braced, "{}")
		id := query.Get(name)
		if id == "." || id == ".." || id == "/" {
			return "-"
		}
		query.Del(name)
		return url.PathEscape(id)
	})
	return path + "?" + query.Encode()
}

// validate checks a JSON text against the schema at a place in a route's description.
func (r *rig) validate(t *testing.T, route string, text []byte, place ...string) {
	t.Helper()
	pointer := "urn:openapi#/paths"
	for _, step := range append([]string{route, strings.ToLower(r.routes[route])}, place...) {
		pointer += "/" + url.PathEscape(strings.ReplaceAll(step, "/", "~1"))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	schema, err := r.schemas.Compile(pointer + "/schema")
	require.NoError(t, err, "the description lacks %s", pointer)
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err, "%s", text)
	require.NoError(t, schema.Validate(value), "%s", text)
}

func (r *rig) call(t *testing.T, route, token, body string, pairs ...string) reply {
	t.Helper()
	got := r.raw(t, r.routes[route], target(route, pairs...), token, body)
	mediaType, _, err := mime.ParseMediaType(got.header.Get("Content-Type"))
	require.NoError(t, err)
	text, status := got.body, "default"
	if mediaType == "text/csv" {
		text, err = json.Marshal(string(got.body))
		require.NoError(t, err)
	}
	if got.status == http.StatusOK {
		status = "200"
		r.mu.Lock()
		r.succeeded[route] = true
		r.mu.Unlock()
	}
	r.validate(t, route, text, "responses", status, "content", mediaType)
	return got
}

func decode[T any](t *testing.T, got reply) (body T) {
	t.Helper()
	require.Equal(t, http.StatusOK, got.status, "%s", got.body)
	require.NoError(t, json.Unmarshal(got.body, &body))
	return body
}

func read[T any](t *testing.T, r *rig, route string, pairs ...string) T {
	t.Helper()
	return decode[T](t, r.call(t, route, readToken, "", pairs...))
}

type page[T any] struct {
	Items []T
	Next  string
}

// list reads a route's items, and checks that pages of two give what one long page does.
func list[T any](t *testing.T, r *rig, route string, pairs ...string) []T {
	t.Helper()
	whole := read[page[T]](t, r, route, append(pairs, "limit", "200")...)
	require.Empty(t, whole.Next)
	paged := []T{}
	for cursor := ""; ; {
		part := read[page[T]](t, r, route, append(pairs, "limit", "2", "cursor", cursor)...)
		require.LessOrEqual(t, len(part.Items), 2)
		if paged, cursor = append(paged, part.Items...), part.Next; cursor == "" {
			require.Equal(t, whole.Items, paged)
			return paged
		}
		require.Less(t, len(paged), len(whole.Items))
	}
}

// refused checks that a read is answered with a problem that names its cause.
func (r *rig) refused(t *testing.T, status int, cause, route string, pairs ...string) {
	t.Helper()
	got := r.call(t, route, readToken, "", pairs...)
	require.Equal(t, status, got.status, "%s", got.body)
	require.Contains(t, string(got.body), cause)
}

func (r *rig) post(t *testing.T, command commands.Command) reply {
	t.Helper()
	record, err := command.MarshalJSON()
	require.NoError(t, err)
	r.validate(t, "/v1/commands", record, "requestBody", "content", "application/json")
	return r.call(t, "/v1/commands", writeToken, string(record))
}

// do sends commands that must apply, as one batch if there are several.
func (r *rig) do(t *testing.T, player string, payloads ...commands.Payload) events.Result {
	t.Helper()
	command := client.NewCommand(player, payloads[0])
	if len(payloads) > 1 {
		command = client.Batch(player, payloads...)
	}
	result := decode[events.Result](t, r.post(t, command))
	require.Nil(t, result.Error)
	return result
}

type partition struct {
	Lag, Position int64
}

// settle waits until every view holds every event.
func (r *rig) settle(t *testing.T) {
	t.Helper()
	testenv.Eventually(t, "the views have caught up", func() bool {
		var events int64
		for _, p := range read[page[partition]](t, r, "/v1/partitions").Items {
			events += p.Position
		}
		current := 0
		for _, view := range read[page[struct{ Applied int64 }]](t, r, "/v1/views").Items {
			if view.Applied == events {
				current++
			}
		}
		return current == len(projectord.Defaults().Views)
	})
}

func gold(amount int64) commands.Goods { return client.Currency("gold", amount) }

func gear(ids ...string) commands.Goods { return commands.Goods{Instances: ids} }

func sword(attack float64, level int) commands.Item {
	return commands.Item{TemplateID: "3001", Quantity: 1, Attributes: &commands.Attributes{
		UpgradeLevel: level, Affixes: []commands.Affix{{Stat: "attack", Value: attack}, {Stat: "criticalRate", Value: 0.02}},
	}}
}

func grantItems(items ...commands.Item) commands.Grant { return commands.Grant{Items: items} }

func each[T, V any](items []T, field func(T) V) []V {
	values := []V{}
	for _, item := range items {
		values = append(values, field(item))
	}
	return values
}
