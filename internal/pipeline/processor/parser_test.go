package processor

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
)

func TestAParseIsSharedUntilItIsTakenOrCrowdedOut(t *testing.T) {
	var p parser
	parse := func(slots int) *catalog.Catalog {
		parsed, err := p.parse([]string{"head", fmt.Sprint(slots)}, fmt.Appendf(nil, "bag: {slots: %d}", slots))
		require.NoError(t, err)
		require.Equal(t, slots, parsed.Bag.Slots)
		return parsed
	}
	first, second := parse(1), parse(2)
	require.Same(t, first, parse(1))
	// There is no store to read.
	taken, err := p.take(t.Context(), nil, []string{"head", "1"})
	require.NoError(t, err)
	require.Same(t, first, taken.Catalog)
	require.Equal(t, "bag: {slots: 1}", string(taken.Text))
	require.NotSame(t, first, parse(1))
	for i := range keptParses {
		parse(10 + i)
	}
	require.NotSame(t, second, parse(2))
}
