//go:build upgrade

package upgrade_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
)

// The old release's repairs never read the format.
func TestOldRepairsChangeNothingAfterAnUpgrade(t *testing.T) {
	s := newSite(t)
	_, err := s.State().Prepare(t.Context(), store.Settings{Format: format.One, Partitions: partitions, Secret: []byte("secret")})
	require.NoError(t, err)
	topic, err := s.Kafka.Describe(t.Context(), s.Namespace.Commands())
	require.NoError(t, err)
	for number := range 3 {
		sent := s.Kafka.Append(t.Context(), []stream.Batch{{Topic: s.Namespace.Commands(), Partition: number, Records: []stream.Record{{Value: []byte("?")}}}})
		require.NoError(t, sent[0].Err)
	}
	stopped := store.Progress{Log: topic.ID, Stuck: "it fails every time"}

	s.advance(0, format.One, stopped)
	s.run(old(t, "satchel"), "", "partition", "skip", "--partition=0")
	s.advance(1, format.One, stopped)
	s.run("satchel", "", "upgrade")
	s.advance(2, format.Two, stopped)
	s.advance(3, format.Two, store.Progress{Log: "a topic that was deleted"})

	before := s.stored()
	s.requireOldFails("nothing was skipped", "partition", "skip", "--partition=1")
	s.requireOldFails("nothing was skipped", "partition", "skip", "--partition=2")
	s.requireOldFails("another owner", "partition", "rewind")
	require.Equal(t, before, s.stored())

	require.Contains(t, s.run("satchel", "", "partition", "skip", "--partition=1"), stopped.Stuck)
	require.Contains(t, s.run("satchel", "", "partition", "skip", "--partition=2"), stopped.Stuck)
	require.Contains(t, s.run("satchel", "", "partition", "rewind"), "1 partitions rewound")
}

// advance commits a partition's first progress, as a lane would.
func (s site) advance(number int, active format.Format, to store.Progress) {
	s.t.Helper()
	ctx := s.t.Context()
	require.NoError(s.t, s.State().TakeOver(ctx, []int{number}, "lane", active))
	tx, err := s.State().Begin(ctx)
	require.NoError(s.t, err)
	require.NoError(s.t, tx.Commit(ctx, store.Batch{Advances: []store.Advance{{Partition: number, Token: "lane", To: to}}}))
}

func (s site) requireOldFails(phrase string, args ...string) {
	s.t.Helper()
	command := exec.CommandContext(s.t.Context(), old(s.t, "satchel"), args...)
	command.Env = s.Variables()
	output, err := command.CombinedOutput()
	require.Error(s.t, err, "%s", output)
	require.Contains(s.t, string(output), phrase)
}
