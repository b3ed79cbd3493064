//go:build upgrade

// Package upgrade_test runs the old release's programs beside this one's. `make test-upgrade` builds both.
package upgrade_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/events"
)

const (
	partitions = 4
	// session is the least that a broker allows by default.
	session = "--session-timeout=6s"
	token   = "a-token-for-the-upgrade-tests"
)

// site is one namespace, which programs of either release may serve.
type site struct {
	*testenv.Env
	t *testing.T
}

func newSite(t *testing.T) site {
	t.Parallel()
	return site{testenv.New(t, partitions), t}
}

// old is the path of one of the old release's programs.
func old(t *testing.T, program string) string {
	t.Helper()
	dir := os.Getenv("SATCHEL_TEST_OLD_BIN")
	require.NotEmpty(t, dir, "run `make test-upgrade`, which builds the old release")
	return filepath.Join(dir, program)
}

// run returns what a program of either release writes, which must succeed.
func (s site) run(program, stdin string, args ...string) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	defer cancel()
	var complaints strings.Builder
	command := exec.CommandContext(ctx, testenv.Binary(s.t, program), args...)
	command.Env, command.Stdin, command.Stderr = s.Variables(), strings.NewReader(stdin), &complaints
	output, err := command.Output()
	require.NoError(s.t, err, "%s %v:\n%s%s", program, args, output, &complaints)
	return string(output)
}

func (s site) send(command string) (result events.Result) {
	s.t.Helper()
	output, complaints, _ := s.CLI(s.t, command, "send")
	require.NoError(s.t, json.Unmarshal([]byte(output), &result), complaints)
	return result
}

func (s site) stop(p *testenv.Process) {
	s.t.Helper()
	require.NoError(s.t, p.Signal(syscall.SIGTERM))
	require.NoError(s.t, p.Wait())
}

func (s site) stored() []store.Partition {
	s.t.Helper()
	stored, err := s.State().Partitions(s.t.Context())
	require.NoError(s.t, err)
	return stored
}

// members is empty while the group rebalances.
func (s site) members() []stream.Member {
	members, _ := s.Kafka.Members(s.t.Context(), s.Namespace.Processors())
	return members
}

// awaitWork waits until a processor has itself applied so many more commands.
func (s site) awaitWork(p *testenv.Process, commands float64) {
	s.t.Helper()
	const applied = "satchel_commands_applied_total"
	want := metric(p, applied) + commands
	testenv.Eventually(s.t, "a processor to apply commands", func() bool {
		require.False(s.t, p.Ended())
		return metric(p, applied) >= want
	})
}

func (s site) awaitProblem(p *testenv.Process, phrase string) {
	s.t.Helper()
	testenv.Eventually(s.t, "/readyz to say "+phrase, func() bool {
		status, body := p.Get("/readyz")
		return status != http.StatusOK && strings.Contains(body, phrase)
	})
}

// upgradeOnceEvicted tries until the group has given up on a frozen processor.
func (s site) upgradeOnceEvicted() {
	s.t.Helper()
	testenv.Eventually(s.t, "the upgrade", func() bool {
		output, complaints, exit := s.CLI(s.t, "", "upgrade")
		if exit != 0 {
			require.Contains(s.t, output, "an old processor is in the group", complaints)
			return false
		}
		require.Contains(s.t, output, "upgraded to format 2")
		return true
	})
}

// metric sums a metric's series.
func metric(p *testenv.Process, name string) (sum float64) {
	_, text := p.Get("/metrics")
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			var value float64
			_, _ = fmt.Sscan(line[strings.LastIndexByte(line, ' '):], &value)
			sum += value
		}
	}
	return sum
}

// records decodes all that a topic holds.
func records[T any](s site, topic string) (all []T) {
	s.t.Helper()
	bounds, err := s.Kafka.Bounds(s.t.Context(), topic)
	require.NoError(s.t, err)
	for partition, b := range bounds {
		for record, err := range stream.Scan(s.t.Context(), s.Kafka, topic, partition, b.Start, b.End) {
			require.NoError(s.t, err)
			var value T
			require.NoError(s.t, json.Unmarshal(record.Value, &value))
			all = append(all, value)
		}
	}
	return all
}

func grant(request string) string {
	return fmt.Sprintf(`{"requestId":%q,"playerId":"ann","type":"grant","payload":{"currencies":{"gold":5}}}`, request)
}

// decline needs format 2.
func decline(request string) string {
	return fmt.Sprintf(`{"requestId":%q,"playerId":"ann","type":"mail.decline","payload":{"mailId":"none"}}`, request)
}
