// Package examples_test runs the examples. Those that need other languages' tools are behind the
// build tag "examples", which `make examples` sets.
package examples_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/log/stream"
)

const (
	vectorCount      = 28
	vectorPartitions = 12
)

func TestGoAgreesWithThePartitionVectors(t *testing.T) {
	text, err := os.ReadFile("partitions.tsv")
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
	require.Len(t, rows, vectorCount)
	for _, row := range rows {
		key, partition, _ := strings.Cut(row, "\t")
		assert.Equal(t, partition, strconv.Itoa(stream.PartitionOf(key, vectorPartitions)), key)
	}
}
