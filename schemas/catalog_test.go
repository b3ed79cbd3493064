package schemas_test

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/satchel/satchel/internal/core/catalog"
)

// beyondSchemas matches the problems that only the loader can find, since they compare values.
var beyondSchemas = regexp.MustCompile(`not defined under|at a profit|more than maxSlots|above max|more than cap|before at|shares the counter|more equipment than`)

func TestTheCatalogSchemaAgreesWithTheLoader(t *testing.T) {
	agree(t, "../catalog.yaml", 0, -1, 0.5, 100_001, "x", []int{})
	agree(t, "../examples/gacha.catalog.yaml", 0, 100_001, "x")
}

func agree(t *testing.T, path string, substitutes ...any) {
	// JSON has no numbers as keys.
	text := regexp.MustCompile(`(?m)^  (\d+):`).ReplaceAll(read(t, path), []byte(`  "$1":`))
	var tree any
	require.NoError(t, yaml.Unmarshal(text, &tree))
	document, err := json.Marshal(tree)
	require.NoError(t, err)
	schema := compile(t, "catalog.schema.json")
	require.NoError(t, validate(schema, document))

	for edit, edited := range edits(t, document, substitutes...) {
		_, err := catalog.Parse(edited)
		faulty, _ := errors.AsType[*catalog.Error](err)
		refused := faulty != nil && slices.ContainsFunc(faulty.Problems, func(p catalog.Problem) bool {
			return !beyondSchemas.MatchString(p.Message)
		})
		assert.Equal(t, refused, validate(schema, edited) != nil, "%s: the loader says %v", edit, err)
	}
}
