package dev_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/harness/testenv"
)

var (
	readyLine   = regexp.MustCompile(`(?m)^ready brokers=(\S+) (mongo|postgres)-uri=(\S+) namespace=satchel(?: http=(\S+))?$`)
	consoleLink = regexp.MustCompile(`(?m)^Console: (\S+)#token=(\S+)$`)
)

// installation is a running `satchel dev`.
type installation struct {
	*testenv.Process
	env *testenv.Env
}

func devCommand(program, home string, args ...string) *exec.Cmd {
	command := exec.Command(program, append([]string{"dev", "--kafka-port=0", "--mongo-port=0", "--http=127.0.0.1:0"}, args...)...)
	command.Dir, command.Env = home, append(os.Environ(), "SATCHEL_STORE="+string(testenv.Store()),
		"SATCHEL_POSTGRES_URI_FILE=.satchel/postgres-uri")
	return command
}

func start(t *testing.T, program, home string, args ...string) installation {
	t.Helper()
	p := testenv.Spawn(t, devCommand(program, home, args...))
	var ready []string
	testenv.Eventually(t, "the ready line", func() bool {
		require.False(t, p.Ended(), "satchel dev ended")
		ready = readyLine.FindStringSubmatch(p.Output())
		return ready != nil
	})
	require.EqualValues(t, testenv.Store(), ready[2])
	p.URL = ready[4]
	database := service.Flags{}.WithDatabase(ready[3])
	return installation{p, &testenv.Env{
		Env: &service.Env{Namespace: "satchel"}, Brokers: ready[1], MongoURI: database.MongoURI, PostgresURI: database.PostgresURI,
	}}
}

func (i installation) stop(t *testing.T) {
	t.Helper()
	require.NoError(t, i.Signal(os.Interrupt))
	require.NoError(t, i.Wait())
}

func (i installation) grant(t *testing.T, requestID, currency string) string {
	t.Helper()
	result, _, _ := i.env.CLI(t, grant(requestID, currency), "send")
	return result
}

func grant(requestID, currency string) string {
	return fmt.Sprintf(`{"requestId":%q,"playerId":"p1","type":"grant","payload":{"currencies":{%q:5}}}`, requestID, currency)
}

func (i installation) call(t *testing.T, method, path, token, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, i.URL+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + strings.TrimSpace(token)}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s", text)
	return string(text)
}

// install unpacks the archive of `make dist` outside the checkout, and returns its folder.
func install(t *testing.T) string {
	t.Helper()
	var programs string
	for _, program := range []string{"satchel", "processor", "projector", "gateway"} {
		programs = filepath.Dir(testenv.Binary(t, program))
	}
	dist, name := t.TempDir(), "satchel-"+runtime.GOOS+"-"+runtime.GOARCH
	for _, command := range []*exec.Cmd{
		exec.Command("make", "-C", "../../..", "--assume-old=build", "dist", "BIN="+programs, "DIST="+dist),
		exec.Command("tar", "-C", dist, "-xzf", filepath.Join(dist, name+".tar.gz")),
	} {
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	return filepath.Join(dist, name)
}

func TestAnInstalledCopyKeepsItsDataThroughACrashAndAStop(t *testing.T) {
	t.Parallel()
	installed, home := install(t), t.TempDir()
	program := filepath.Join(installed, "satchel")
	for _, linked := range []string{"deploy/helm/satchel/values.yaml", "examples/gacha.catalog.yaml"} {
		assert.FileExists(t, filepath.Join(installed, linked))
	}

	first := start(t, program, home)
	assert.Contains(t, first.grant(t, "r1", "gold"), `"gold":5`)
	linkToken := consoleLink.FindStringSubmatch(first.Output())[2]
	writeToken, err := os.ReadFile(filepath.Join(home, ".satchel", "write-token"))
	require.NoError(t, err)
	status, _ := first.Get("/console/")
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, refusal(t, devCommand(program, home)), "another satchel dev is using .satchel")
	require.NoError(t, first.Signal(os.Kill))

	catalog := filepath.Join(installed, "catalog.yaml")
	second := start(t, program, home, "--catalog", catalog)
	assert.Contains(t, second.grant(t, "r1", "gold"), `"duplicate":true`)
	assert.Contains(t, second.call(t, http.MethodPost, "/v1/commands", string(writeToken), grant("r2", "gold")), `"gold":10`)

	assert.Contains(t, second.grant(t, "r3", "shell"), "unknown_definition")
	text, err := os.ReadFile(catalog)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(catalog, []byte(strings.Replace(string(text), "\ncurrencies:\n", "\ncurrencies:\n  shell: {cap: 100}\n", 1)), 0o600))
	require.NoError(t, second.Signal(syscall.SIGHUP))
	testenv.Eventually(t, "the reload", func() bool { return strings.Count(second.Output(), "catalog loaded") == 2 })
	assert.Contains(t, second.grant(t, "r4", "shell"), `"shell":5`)
	second.stop(t)

	other := map[bool]string{true: "mongo", false: "postgres"}[testenv.OnPostgres()]
	assert.Contains(t, refusal(t, devCommand(program, home, "--store="+other)), ".satchel keeps its data in "+string(testenv.Store()))
	third := start(t, program, home, "--traffic", "--store=")
	assert.Contains(t, third.call(t, http.MethodGet, "/v1/players/p1/lobby", linkToken, ""), `"gold":10`)
	history, complaints, _ := third.env.CLI(t, "", "history", "p1", "--wait", "1m")
	assert.Equal(t, 4, strings.Count(history, " grant "), "%s%s", history, complaints)
	testenv.Eventually(t, "the simulated players' commands", func() bool {
		_, metrics := third.Get("/metrics")
		return regexp.MustCompile(`(?m)^satchel_commands_applied_total \d\d`).MatchString(metrics)
	})

	// Signing out ends the link for good, and prints the next.
	signOut, err := http.NewRequestWithContext(t.Context(), http.MethodPost, third.URL+"/auth/logout", nil)
	require.NoError(t, err)
	signOut.Header.Set("Authorization", "Bearer "+linkToken)
	response, err := http.DefaultClient.Do(signOut)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Contains(t, third.call(t, http.MethodGet, "/auth/session", linkToken, ""), `"signedIn":false`)
	var links [][]string
	testenv.Eventually(t, "the next link", func() bool {
		links = consoleLink.FindAllStringSubmatch(third.Output(), -1)
		return len(links) == 2
	})
	assert.Contains(t, third.call(t, http.MethodGet, "/auth/session", links[1][2], ""), `"roles":["admin"]`)
	third.stop(t)
}

func TestInfraOnlyLeavesTheServicesToTheUser(t *testing.T) {
	t.Parallel()
	infra := start(t, testenv.Binary(t, "satchel"), t.TempDir(), "--infra-only")
	assert.Empty(t, infra.URL)
	processor := infra.env.Start(t, "processor")
	assert.Contains(t, infra.grant(t, "r1", "gold"), `"gold":5`)
	_, metrics := processor.Get("/metrics")
	assert.Contains(t, metrics, "\nsatchel_commands_applied_total 1\n")
	infra.stop(t)
}

// refusal returns the one line with which a command fails.
func refusal(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	p := testenv.Spawn(t, command)
	testenv.Eventually(t, "the refusal", p.Ended)
	require.EqualError(t, p.Wait(), "exit status 1")
	assert.Equal(t, 1, strings.Count(p.Output(), "\n"), p.Output())
	return p.Output()
}

func TestWhatStopsItIsNamed(t *testing.T) {
	t.Parallel()
	program := testenv.Binary(t, "satchel")
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = busy.Close() }()
	port := strconv.Itoa(busy.Addr().(*net.TCPAddr).Port)
	portFlag := fmt.Sprintf("--%s-port", testenv.Store())

	for arg, want := range map[string]string{
		"--kafka-port=" + port:   "choose another with --kafka-port",
		portFlag + "=" + port:    "choose another with " + portFlag,
		"--store=sqlite":         "postgres",
		"--http=:" + port:        "choose another with --http",
		"--catalog=missing.yaml": "missing.yaml",
		"--dir=" + program:       "not a directory",
	} {
		assert.Contains(t, refusal(t, devCommand(program, t.TempDir(), arg)), want)
	}
	home := t.TempDir()
	command := devCommand(program, home)
	command.Env = []string{"PATH="}
	assert.Contains(t, refusal(t, command), "mongod is not on PATH")
	assert.NoFileExists(t, filepath.Join(home, ".satchel", "store"))

	// A format 1 folder does not name its store.
	require.NoError(t, os.Mkdir(filepath.Join(home, ".satchel", "mongo-0"), 0o700))
	assert.Contains(t, refusal(t, devCommand(program, home, "--store=postgres")), ".satchel keeps its data in mongo")
}
