//go:build upgrade

package upgrade_test

import (
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/events"
)

var readyLine = regexp.MustCompile(`(?m)^ready brokers=(\S+) mongo-uri=(\S+) namespace=satchel\b`)

func startDev(t *testing.T, program, dir string, args ...string) (site, *testenv.Process) {
	t.Helper()
	args = append([]string{"dev", "--dir", dir, "--kafka-port=0", "--mongo-port=0", "--http=127.0.0.1:0"}, args...)
	p := testenv.Spawn(t, exec.Command(testenv.Binary(t, program), args...))
	var ready []string
	testenv.Eventually(t, "the ready line", func() bool {
		require.False(t, p.Ended(), "satchel dev ended")
		ready = readyLine.FindStringSubmatch(p.Output())
		return ready != nil
	})
	return site{&testenv.Env{Env: &service.Env{Namespace: "satchel"}, Brokers: ready[1], MongoURI: ready[2]}, t}, p
}

func TestDevUpgradesAnOldFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, dev := startDev(t, old(t, "satchel"), dir)
	first := s.send(grant("before"))
	s.stop(dev)

	s, dev = startDev(t, "satchel", dir, "--infra-only")
	require.Contains(t, s.run("satchel", "", "upgrade", "--check"), "active format: 1\n")
	s.stop(dev)

	s, dev = startDev(t, "satchel", dir)
	require.Contains(t, s.run("satchel", "", "upgrade", "--check"), "active format: 2\n")
	first.Duplicate = true
	require.Equal(t, first, s.send(grant("before")))
	require.Equal(t, int64(10), s.send(grant("after")).Changed.Currencies["gold"])
	require.Equal(t, events.NotFound, s.send(decline("allowed")).Error.Code)
	s.run("satchel", "", "verify")
	s.stop(dev)
}
