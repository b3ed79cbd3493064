//go:build upgrade

package upgrade_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/events"
)

// play sends mixed traffic through the old Go client. finish returns an answer for every command.
func (s site) play(seed int) (finish func() []events.Result) {
	command := exec.Command(old(s.t, "oldclient"), "play", fmt.Sprint(seed))
	var answers, complaints strings.Builder
	command.Env, command.Stdout, command.Stderr = s.Variables(), &answers, &complaints
	stdin, err := command.StdinPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, command.Start())
	s.t.Cleanup(func() { _ = command.Process.Kill() })
	return func() (results []events.Result) {
		s.t.Helper()
		require.NoError(s.t, stdin.Close())
		require.NoError(s.t, command.Wait(), &complaints)
		for line := range strings.Lines(answers.String()) {
			var result events.Result
			require.NoError(s.t, json.Unmarshal([]byte(line), &result))
			results = append(results, result)
		}
		require.NotEmpty(s.t, results)
		return results
	}
}

// requireAnsweredOnce holds the answers, and every result ever sent, to one event a request.
// It returns how many events there are of each format.
func (s site) requireAnsweredOnce(answers []events.Result) (formats map[int]int) {
	s.t.Helper()
	type request struct{ player, id string }
	// Results follow their events, so they are read first.
	results := append(records[events.Result](s, s.Namespace.Results()), answers...)
	first, formats := map[request]events.Data{}, map[int]int{}
	for _, event := range records[events.Event](s, s.Namespace.Events()) {
		key := request{event.Subject, event.Data.RequestID}
		if earlier, repeated := first[key]; repeated {
			require.Equal(s.t, earlier, event.Data, "a request has two events")
			continue
		}
		first[key] = event.Data
		formats[event.Data.SchemaVersion]++
	}
	for _, result := range results {
		event, found := first[request{result.PlayerID, result.RequestID}]
		require.True(s.t, found, "%+v has no event", result)
		require.Equal(s.t, event.Status, result.Status, result.RequestID)
		require.Equal(s.t, event.Version, result.Version, result.RequestID)
		require.ElementsMatch(s.t, event.Postings, result.Postings, result.RequestID)
	}
	return formats
}

// requireOldReadsWhole needs a namespace that nobody is writing. The old release must read every
// event and result with nothing left over, and rebuild from the events the very documents stored.
func (s site) requireOldReadsWhole() {
	s.t.Helper()
	s.run(old(s.t, "oldclient"), "", "read")
	s.run(old(s.t, "satchel"), "", "verify")
	rebuilt := s.Mongo.Database(string(s.Namespace) + "_rebuilt")
	s.t.Cleanup(func() { _ = rebuilt.Drop(context.Background()) })
	s.run(old(s.t, "satchel"), "", "replay", "--all", "--into", rebuilt.Name())
	names, err := s.StateDB().ListCollectionNames(s.t.Context(), bson.M{"name": bson.M{"$nin": []string{"settings", "partitions", "published", "catalogs"}}})
	require.NoError(s.t, err)
	require.Contains(s.t, names, "players")
	for _, name := range names {
		want, got := s.documents(rebuilt.Collection(name)), s.documents(s.StateDB().Collection(name))
		require.Len(s.t, got, len(want), name)
		for id, document := range got {
			require.Equal(s.t, want[id], document, name)
		}
	}
}

func (s site) documents(collection *mongo.Collection) map[string]bson.M {
	cursor, err := collection.Find(s.t.Context(), bson.D{})
	require.NoError(s.t, err)
	var all []bson.M
	require.NoError(s.t, cursor.All(s.t.Context(), &all))
	byID := map[string]bson.M{}
	for _, document := range all {
		delete(document, "replyTo") // no event has it
		byID[fmt.Sprint(document["_id"])] = document
	}
	return byID
}

// call asks a gateway, and returns the body of a 200.
func (s site) call(gateway *testenv.Process, path, command string) string {
	s.t.Helper()
	method := http.MethodGet
	if command != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, gateway.URL+path, strings.NewReader(command))
	require.NoError(s.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, http.StatusOK, response.StatusCode, "%s: %s", path, body)
	return string(body)
}

// requireServes sends a command through a gateway, and follows it into the state and the views.
func (s site) requireServes(gateway *testenv.Process, request string) {
	s.t.Helper()
	var result events.Result
	require.NoError(s.t, json.Unmarshal([]byte(s.call(gateway, "/v1/commands", grant(request))), &result))
	require.Equal(s.t, events.Applied, result.Status)
	require.Contains(s.t, s.call(gateway, "/v1/players/ann/lobby", ""), fmt.Sprintf(`"gold":%d`, result.Changed.Currencies["gold"]))
	testenv.Eventually(s.t, request+" to be in the history", func() bool {
		return strings.Contains(s.call(gateway, "/v1/players/ann/history", ""), `"`+request+`"`)
	})
}
