package deadletter_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/deadletter"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
	"github.com/satchel/satchel/pkg/events"
)

func TestLatestHoldsOnlyTheBytesAskedFor(t *testing.T) {
	env := testenv.New(t, 1)
	const size = 100_000
	large, err := json.Marshal(events.DeadLetter{Cause: "too large", Value: make([]byte, size), Size: size})
	require.NoError(t, err)
	streamtest.Append(t, env.Kafka, env.Namespace.DeadLetters(), 0, string(large), string(make([]byte, size)))

	letters, total, err := deadletter.Latest(t.Context(), env.Kafka, env.Namespace, 10, 64)
	require.NoError(t, err)
	require.EqualValues(t, 2, total)
	require.Len(t, letters, 2)
	for _, letter := range letters {
		require.Len(t, letter.Value, 64)
		require.Less(t, cap(letter.Value), 1000)
		require.Equal(t, size, letter.Size)
	}
}
