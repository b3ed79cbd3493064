package dev_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
)

// shellBlocks returns a page's shell examples, from a piece of text up to the next heading.
func shellBlocks(t *testing.T, page, from string, count int) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile("../../../" + page)
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(text), from)
	section, _, _ = strings.Cut(section, "\n#")
	for _, match := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, match[1])
	}
	require.Len(t, blocks, count, page)
	return blocks
}

func TestTheManualsFirstPurchaseWorksAsPrinted(t *testing.T) {
	t.Parallel()
	readme := shellBlocks(t, "README.md", "make a first purchase", 2) // the second runs these tests
	started := shellBlocks(t, "docs/getting-started.md", "\n## A first purchase\n", 2)
	gateway := shellBlocks(t, "docs/gateway.md", "\n### Commands\n", 1)

	program, home := testenv.Binary(t, "satchel"), t.TempDir()
	running := start(t, program, home)
	var setup string
	if testenv.OnPostgres() {
		setup = shellBlocks(t, "docs/getting-started.md", "In the terminal that runs them", 1)[0]
	}
	run := func(block string) string {
		script := strings.NewReplacer("bin/satchel", `"$0"`, "http://127.0.0.1:8080", running.URL).Replace(setup + block)
		command := exec.CommandContext(t.Context(), "bash", "-ec", script, program)
		command.Dir = home
		command.Env = append(os.Environ(), "SATCHEL_BROKERS="+running.env.Brokers, "SATCHEL_MONGO_URI="+running.env.MongoURI)
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	assert.Contains(t, run(readme[0]), `"gold":40`)
	assert.Equal(t, 2, strings.Count(run(started[0]), `"duplicate":true`))
	assert.Equal(t, 2, strings.Count(run(started[1]), `"gold":10`))
	assert.Contains(t, run("WRITE_TOKEN=$(cat .satchel/write-token)\n"+gateway[0]), `"gold":110`)
	running.stop(t)
}
