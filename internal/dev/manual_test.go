package dev_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/testenv"
)

func TestTheManualsFirstPurchaseWorksAsPrinted(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/getting-started.md")
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(manual), "\n## A first purchase\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1)
	require.Len(t, blocks, 2)

	program, home := testenv.Binary(t, "satchel"), t.TempDir()
	running := start(t, program, home)
	run := func(block []string) string {
		script := strings.NewReplacer("bin/satchel", `"$0"`, "http://127.0.0.1:8080", running.URL).Replace(block[1])
		command := exec.CommandContext(t.Context(), "bash", "-ec", script, program)
		command.Dir = home
		command.Env = append(os.Environ(), "SATCHEL_BROKERS="+running.env.Brokers, "SATCHEL_MONGO_URI="+running.env.MongoURI)
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	assert.Contains(t, run(blocks[0]), `"gold":40`)
	assert.Equal(t, 2, strings.Count(run(blocks[0]), `"duplicate":true`))
	assert.Equal(t, 2, strings.Count(run(blocks[1]), `"gold":10`))
	running.stop(t)
}
