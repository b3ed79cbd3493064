package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	t.Chdir("../../..")
	for path := range outputs {
		old, text, err := render(path)
		require.NoError(t, err, path)
		require.Equal(t, text, old, "%s is out of date: run `make generate`", path)
	}
}
