package topics

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const minimal = "partitions: 4\ntopics:\n  commands:\n  results:\n  dead-letters:\n  events:\n"

func TestTheBuiltInFileIsTheRootOne(t *testing.T) {
	root, err := os.ReadFile("../../../topics.yaml")
	require.NoError(t, err)
	require.Equal(t, string(root), string(defaultText), "copy topics.yaml to internal/log/topics")
}

func TestAFileAsWindowsSavesItMeansTheSame(t *testing.T) {
	spec, err := parse([]byte("\ufeff---\r\n" + strings.ReplaceAll(string(defaultText), "\n", "\r\n") + "---\r\n"))
	require.NoError(t, err)
	spec.unchecked = nil
	require.Equal(t, Default(), spec)
}

func TestSettingsAreSpelledAsKafkaReportsThem(t *testing.T) {
	spec, err := parse([]byte(minimal + `  results.eu:
    config: &shared {retention.ms: 3_600_000, preallocate: False, compression.type: zstd}
  results.us:
    partitions: 2
    config: {<<: *shared, compression.type: gzip}
`))
	require.NoError(t, err)
	require.Equal(t, topic{name: "results.us", partitions: 2, config: map[string]string{
		"retention.ms": "3600000", "preallocate": "false", "compression.type": "gzip", "cleanup.policy": "delete", uncleanElection: "false",
	}}, spec.topics[5])
}

func TestEventsAreKeptForEverEvenIfTheFileIsSilent(t *testing.T) {
	spec, err := parse([]byte(minimal))
	require.NoError(t, err)
	require.Equal(t, map[string]string{"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1", uncleanElection: "false"}, spec.topics[3].config)
}

func TestFaultsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":                               "the file is empty",
		"- partitions":                              "line 1: expected keys with values",
		"partitions: 4\n":                           "line 1: topics lacks commands",
		"topics:\n":                                 "line 1: partitions is missing",
		"partitions: 0\n":                           "line 1: partitions must be a whole number from 1 to 4096",
		"partitions: 4\n\treplicas: 1":              "line 2: found a tab",
		minimal + "replica: 3\n":                    `line 7: unknown key "replica"`,
		minimal + "replicas: 1.5\n":                 "line 7: replicas must be a whole number",
		minimal + "partitions: 8\n":                 `line 7: mapping key "partitions" already defined at line 1`,
		minimal + "  evnets:\n":                     `line 7: unknown topic "evnets"`,
		minimal + "    retention: 1\n":              `line 7: unknown key "retention"`,
		minimal + "    partitions: 8\n":             "line 7: commands and events must have the same count",
		minimal + "    config: {retention.ms: 5}\n": "line 7: retention.ms must be -1",
		minimal + "    config: {" + uncleanElection + ": true}\n": "line 7: unclean.leader.election.enable must be false",
		minimal + "    config: {cleanup.policy: compact}\n":       "line 7: cleanup.policy must be delete",
		minimal + "    config:\n      max.message.bytes:\n\n":     `line 8: "max.message.bytes" needs a single value`,
		minimal + "---\npartitions: 8\n":                          "line 7: a second document",
		minimal + strings.Repeat("#", maxFileBytes):               "is larger than 1 MiB",
	} {
		path := filepath.Join(t.TempDir(), "topics.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := Load(path)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, path)
	}
}
