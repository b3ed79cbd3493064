package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/events"
)

func grantLine(request, player string) string {
	return fmt.Sprintf(`{"requestId":%q,"playerId":%q,"type":"grant","payload":{"currencies":{"gold":"5"}}}`+"\n", request, player)
}

func decodeLines[T any](t *testing.T, text string) (values []T) {
	for line := range strings.Lines(text) {
		var value T
		require.NoError(t, json.Unmarshal([]byte(line), &value))
		values = append(values, value)
	}
	return values
}

func TestSend(t *testing.T) {
	t.Parallel()
	env := testenv.New(t, 4)

	t.Run("nothing answers", func(t *testing.T) {
		stdout, stderr, exit := env.CLI(t, "\n"+grantLine("r1", "early"), "send", "--timeout=1s")
		assert.Equal(t, 1, exit)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, "stopped at line 2")
		assert.Contains(t, stderr, "are Kafka and a processor running")
		assert.Contains(t, stderr, "1 unanswered")
	})

	env.Start(t, "processor")

	t.Run("a file applies in order, and only once", func(t *testing.T) {
		const lines, players = 600, 7
		var text strings.Builder
		for i := range lines {
			text.WriteString(grantLine(fmt.Sprint("import-", i), fmt.Sprint("용사", i%players)))
		}
		path := filepath.Join(t.TempDir(), "import.jsonl")
		require.NoError(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(text.String(), "\n", "\r\n")), 0o600))

		for _, again := range []bool{false, true} {
			stdout, stderr, exit := env.CLI(t, "", "send", "--timeout=2m", path)
			require.Zero(t, exit, stderr)
			results := decodeLines[events.Result](t, stdout)
			require.Len(t, results, lines)
			for i, result := range results {
				require.Equal(t, fmt.Sprint("import-", i), result.RequestID)
				require.EqualValues(t, 5*(i/players+1), result.Changed.Currencies["gold"])
			}
			if again {
				assert.Equal(t, "600 applied, 0 rejected (600 answered before)\n", stderr)
			}
		}
	})

	t.Run("failures are named and the rest go on", func(t *testing.T) {
		input := grantLine("r1", "p1") +
			"not JSON\n\n" +
			`{"playerId":"p1","type":"mail.claim"}` + "\n" +
			strings.Repeat("x", 1<<20) + "\n" +
			`{"requestId":"r2","playerId":"p1","type":"shop.buy","payload":{"offerId":"potion"}}` + "\n" +
			grantLine("r3", "p1")
		stdout, stderr, exit := env.CLI(t, input, "send", "--timeout=2m")
		assert.Equal(t, 1, exit)
		var statuses []events.Status
		for _, result := range decodeLines[events.Result](t, stdout) {
			statuses = append(statuses, result.Status)
		}
		assert.Equal(t, []events.Status{events.Applied, events.Rejected, events.Applied}, statuses)
		assert.Regexp(t, `^line 2: .*JSON.*\nline 4: .*requestId.*\nline 5: .*256 KiB.*\nline 6: insufficient_funds.*\n2 applied, 1 rejected.*, 3 unreadable\n`, stderr)
	})

	t.Run("a missing file", func(t *testing.T) {
		_, stderr, exit := env.CLI(t, "", "send", filepath.Join(t.TempDir(), "absent.jsonl"))
		assert.Equal(t, 1, exit)
		assert.Contains(t, stderr, "absent.jsonl")
	})
}
