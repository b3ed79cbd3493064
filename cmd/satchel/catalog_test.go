package main

import (
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
)

func TestTheCatalogPageShowsWhatTheCommandsPrint(t *testing.T) {
	page, err := os.ReadFile("../../docs/catalog.md")
	require.NoError(t, err)
	dir := t.TempDir() + string(filepath.Separator)
	for _, file := range regexp.MustCompile("(?s)This is `(\\w+\\.yaml)`[^`]*```yaml\n(.*?)```").FindAllSubmatch(page, -1) {
		require.NoError(t, os.WriteFile(dir+string(file[1]), file[2], 0o600))
	}
	env := testenv.New(t, 1)
	sessions := regexp.MustCompile("(?s)```console\n\\$ satchel (.*?)\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	require.Len(t, sessions, 4)
	for _, session := range sessions {
		args := strings.Fields(session[1])
		args[len(args)-1] = dir + args[len(args)-1]
		stdout, stderr, exit := env.CLI(t, "", args...)
		assert.Equal(t, session[2], strings.ReplaceAll(stderr+stdout, dir, ""))
		assert.Equal(t, strings.Count(session[2], "satchel: "), exit, session[1])
	}

	stdout, _, exit := env.CLI(t, "", "catalog", "odds", "clam", "--json", "--catalog", dir+"game.yaml")
	assert.Zero(t, exit)
	assert.Regexp(t, `"withPity": \{\s+"percent": 24.4194,\s+"fraction": "10000/40951"`, stdout)

	stdout, stderr, exit := env.CLI(t, "", "catalog", "check", dir+"purse.yaml")
	assert.Zero(t, exit)
	assert.Contains(t, stderr, "warning: ")
	assert.Contains(t, stdout, "ok, hash")

	for cause, args := range map[string][]string{
		"no such file":       {"catalog", "check", dir + "gone.yaml"},
		"file name is empty": {"catalog", "check", ""},
		`no loot table "clam" (looked in the built-in catalog`: {"catalog", "odds", "clam"},
	} {
		_, stderr, exit := env.CLI(t, "", args...)
		assert.Equal(t, 1, exit, cause)
		assert.Contains(t, stderr, cause)
	}
}

func TestPercentagesKeepRareDropsVisible(t *testing.T) {
	for fraction, want := range map[string]string{
		"0": "0", "1": "100", "7/10": "70", "2/3": "66.6667", "1/30000000": "0.000003333", "1/128": "0.7813", "1/3000000000000000": "3.333e-14",
	} {
		rate, _ := new(big.Rat).SetString(fraction)
		float, _ := rate.Float64()
		assert.Equal(t, want, percentOf(float))
	}
}
