package cluster

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/events"
)

// TestTheCookbook joins its YAML into a catalog and sends its commands. Each must apply, unless the
// text says what it gets.
func TestTheCookbook(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/cookbook.md")
	require.NoError(t, err)
	find := func(pattern string) [][]string {
		return regexp.MustCompile(pattern).FindAllStringSubmatch(string(page), -1)
	}

	whole := map[string]map[string]yaml.Node{}
	for _, block := range find("(?s)```yaml\n(.*?)```") {
		var part map[string]map[string]yaml.Node
		require.NoError(t, yaml.Unmarshal([]byte(block[1]), &part))
		for section, definitions := range part {
			maps.Copy(definitions, whole[section])
			whole[section] = definitions
		}
	}
	text, err := yaml.Marshal(whole)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "catalog.yaml")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	env := testenv.New(t, 1)
	env.Start(t, "processor", "--catalog", path)

	var lines string
	for _, block := range find("(?s)```jsonl\n(.*?)```") {
		lines += block[1]
	}
	want, got := map[string]events.Code{}, map[string]events.Code{}
	for _, claim := range find("`(\\S+)` gets `(\\w+)`") {
		want[claim[1]] = events.Code(claim[2])
	}
	results, complaints, _ := env.CLI(t, lines, "send")
	require.Equal(t, strings.Count(lines, "\n"), strings.Count(results, "\n"), complaints)
	for line := range strings.Lines(results) {
		var result events.Result
		require.NoError(t, json.Unmarshal([]byte(line), &result))
		if result.Error != nil {
			got[result.RequestID] = result.Error.Code
		} else if result.RequestID == "pull-1" {
			require.Len(t, result.Draws, 10)
			require.Equal(t, "aria", result.Draws[0].Goods.Items[0].TemplateID)
		}
	}
	require.Equal(t, want, got)
}
