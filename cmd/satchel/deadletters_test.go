package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/events"
)

func TestDeadLettersList(t *testing.T) {
	t.Parallel()
	env := testenv.New(t, 2)
	list := func(args ...string) string {
		stdout, stderr, exit := env.CLI(t, "", append([]string{"dead-letters", "list"}, args...)...)
		require.Zero(t, exit, stderr)
		return stdout
	}
	write := func(topic string, partition int, record stream.Record) {
		appended := env.Kafka.Append(t.Context(), []stream.Batch{{Topic: topic, Partition: partition, Records: []stream.Record{record}}})
		require.NoError(t, appended[0].Err)
	}
	assert.Equal(t, "no dead letters\n", list())

	now := time.Now()
	write(env.Namespace.Commands(), 0, stream.Record{Time: now.Add(-time.Minute), Key: []byte("p1"), Value: []byte("\x1b[2J\xff\tgarbage\n")})
	write(env.Namespace.Commands(), 1, stream.Record{Time: now, Value: []byte(`{"playerId":"용사"}`)})
	env.Start(t, "processor")
	var letters []events.DeadLetter
	testenv.Eventually(t, "both are listed", func() bool {
		letters = decodeLines[events.DeadLetter](t, list("--json"))
		return len(letters) == 2
	})
	assert.Contains(t, letters[0].Cause, "requestId")
	assert.Equal(t, "\x1b[2J\xff\tgarbage\n", string(letters[1].Value))
	assert.Equal(t, letters[:1], decodeLines[events.DeadLetter](t, list("--json", "--limit=1")))

	// A repeat, as after a crash, and a stray record.
	write(env.Namespace.DeadLetters(), 0, stream.Record{Value: []byte(list("--json", "--limit=1"))})
	write(env.Namespace.DeadLetters(), 0, stream.Record{Value: []byte("stray")})
	table := list()
	assert.Regexp(t, `^TIME.*\n.*not written by Satchel.*stray\n.*requestId.*용사.*\n.*p1 .*garbage.\n$`, table)
	assert.NotContains(t, table, "\x1b")
}
