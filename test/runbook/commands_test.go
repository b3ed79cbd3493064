package runbook

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/log/stream"
)

func TestAMissingTopicIsApplied(t *testing.T) {
	s := newSite(t)
	s.deleteTopic(s.Namespace.Commands())
	s.start()
	s.awaitComplaint(s.processor, "the topic does not exist", "satchel topics apply")
	builtIn, err := os.ReadFile("../../topics.yaml")
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "topics.yaml")
	require.NoError(t, os.WriteFile(file, partitionsKey.ReplaceAll(builtIn, []byte("${1}1")), 0o600))
	s.satchel(0, "topics", "apply", "--file", file)
	s.awaitComplaint(s.processor, "the topic was recreated", "satchel partition rewind")
	s.satchel(0, "partition", "rewind")
	s.requireWhole()
}

func TestCommandsDeletedUnreadAreRewoundPast(t *testing.T) {
	s := newSite(t)
	s.write(s.Namespace.Commands(), 0, stream.Record{Value: []byte(grantOf("after"))})
	s.trim(s.Namespace.Commands(), int64(len(s.records(s.Namespace.Commands()))))
	s.start()
	s.awaitComplaint(s.processor, "is outside the log", "satchel partition rewind")
	s.satchel(0, "partition", "rewind")
	s.requireWhole()
}

func TestARecordWithNoIDsIsListedAsADeadLetter(t *testing.T) {
	s := newSite(t)
	s.write(s.Namespace.Commands(), 0, stream.Record{Value: []byte(`{"type":"grant"}`)})
	s.start()
	s.requireWhole()
	require.Contains(t, s.satchel(0, "dead-letters", "list"), "playerId")
}
