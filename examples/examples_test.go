//go:build examples

package examples_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
)

const (
	python    = ".venv/bin/python"
	classPath = "java/target/classes:java/target/dependency/*"

	story = `reward: applied, 100 gold
purchase: applied, 40 gold
same request again: duplicate, 40 gold
overdraft: insufficient_funds
`
)

func run(t *testing.T, env *testenv.Env, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(os.Environ(),
		"SATCHEL_BROKERS="+strings.Join(env.KafkaConfig.Brokers, ","), "SATCHEL_NAMESPACE="+string(env.Namespace))
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, &stderr)
	}
	return string(stdout), err
}

// expect runs each command, all at once, and checks what it prints.
func expect(t *testing.T, env *testenv.Env, commands map[string][]string, output func(language string) string) {
	for language, command := range commands {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			stdout, err := run(t, env, command[0], command[1:]...)
			require.NoError(t, err)
			assert.Equal(t, output(language), stdout)
		})
	}
}

func TestProducersAgreeWithThePartitionVectors(t *testing.T) {
	// No processor runs here, so the command topic serves as scratch.
	env := testenv.New(t, vectorPartitions)
	topic := env.Namespace.Commands()
	expect(t, env, map[string][]string{
		"java":   {"java", "-cp", classPath, "example.CheckPartitions", "partitions.tsv", topic},
		"node":   {"node", "node/check-partitions.js", "partitions.tsv", topic},
		"python": {python, "python/check_partitions.py", "partitions.tsv", topic},
	}, func(string) string { return fmt.Sprintln(vectorCount, "keys agree") })
}

func TestGameServersAndAnalytics(t *testing.T) {
	env := testenv.New(t, 4)
	env.Start(t, "processor")
	database := filepath.Join(t.TempDir(), "events.duckdb")
	report := func() (string, error) {
		stdout, err := run(t, env, python, "analytics/sources_and_sinks.py", database)
		return strings.Join(strings.Fields(stdout), " "), err
	}

	t.Run("game servers", func(t *testing.T) {
		expect(t, env, map[string][]string{
			"go":     {"go", "run", "./go"},
			"java":   {"java", "-cp", classPath, "example.GameServer"},
			"node":   {"node", "node/game-server.js"},
			"python": {python, "python/game_server.py"},
		}, func(language string) string {
			if language == "java" {
				return story + "1 more after an aborted 1000000 and a committed 5: applied, 46 gold\n"
			}
			return story
		})
	})

	const totals = "currency:gold source:grant +406 currency:gold sink:shop -240 item:1001 source:shop +8"
	got, err := report()
	require.NoError(t, err)
	assert.Equal(t, totals, got)

	partition, first := firstEvent(t, env)
	publish := func(value string) {
		batch := stream.Batch{Topic: env.Namespace.Events(), Partition: partition, Records: []stream.Record{{Value: []byte(value)}, {Value: []byte(value)}}}
		require.NoError(t, env.Kafka.Append(t.Context(), []stream.Batch{batch})[0].Err)
	}
	publish(first)
	got, err = report()
	require.NoError(t, err)
	assert.Equal(t, totals, got, "a redelivered event counts once")

	publish(strings.Replace(first, `"position":1,`, `"position":1000,`, 1))
	_, err = report()
	require.ErrorContains(t, err, fmt.Sprintf("events are missing from partitions [%d]", partition))
}

// firstEvent returns the event that starts some partition. It is one of the rewards.
func firstEvent(t *testing.T, env *testenv.Env) (partition int, value string) {
	reader := env.Kafka.NewReader(env.Namespace.Events())
	defer reader.Close()
	fetched, err := reader.Read(t.Context(), map[int]int64{0: 0, 1: 0, 2: 0, 3: 0}, time.Minute)
	require.NoError(t, err)
	require.NotEmpty(t, fetched)
	require.NotEmpty(t, fetched[0].Records)
	return fetched[0].Partition, string(fetched[0].Records[0].Value)
}
