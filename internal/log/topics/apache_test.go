//go:build apache

package topics_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/topics"
)

// The embedded broker accepts any setting.
func TestAMisspelledSettingIsRefusedWithItsLineBeforeAnyChange(t *testing.T) {
	client, ns := emptyNamespace(t, strings.Split(testenv.Brokers(t), ","))
	path := filepath.Join(t.TempDir(), "topics.yaml")
	text := "partitions: 1\ntopics:\n  commands:\n  events:\n  results:\n  dead-letters:\n    config:\n      retenshun.ms: 5\n"
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	spec, err := topics.Load(path)
	require.NoError(t, err)
	_, err = topics.Apply(t.Context(), client, ns, spec)
	require.ErrorIs(t, err, stream.ErrRefused)
	require.ErrorContains(t, err, "line 8")
	require.ErrorContains(t, err, "retenshun.ms")
	_, err = client.Describe(t.Context(), ns.Commands())
	require.ErrorIs(t, err, stream.ErrNoTopic)
}
