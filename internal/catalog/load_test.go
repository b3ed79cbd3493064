package catalog_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/catalog"
)

func TestBuiltInCatalogIsTheRootFile(t *testing.T) {
	root, err := os.ReadFile("../../catalog.yaml")
	require.NoError(t, err)
	_, text, err := catalog.Read("")
	require.NoError(t, err)
	require.Equal(t, string(root), string(text), "copy catalog.yaml to internal/catalog/default.yaml")
}
