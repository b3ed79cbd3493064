package gateway

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTextCell(t *testing.T) {
	t.Parallel()
	for text, cell := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@a": "'@a", "  =a": "'  =a", "＝a": "'＝a", "a;=b;+c": "a;'=b;'+c",
		"": "", "player-1": "player-1", "a=b": "a=b", "용사": "용사",
	} {
		require.Equal(t, cell, textCell(text))
	}
}

func TestExportsAreWholeOrRefused(t *testing.T) {
	t.Parallel()
	layout := oneRowEach([]string{"cell"}, func(cell string) []string { return []string{cell} })
	pages := func(count int, cell string, last error) func(string) (page[string], error) {
		return func(cursor string) (page[string], error) {
			if len(cursor)+1 == count {
				return page[string]{Items: []string{"last"}}, last
			}
			return page[string]{[]string{cell + strconv.Itoa(len(cursor))}, cursor + "x"}, nil
		}
	}
	body, err := layout.fill(pages(3, "a,", nil))
	require.NoError(t, err)
	require.Equal(t, "\ufeffcell\r\n\"a,0\"\r\n\"a,1\"\r\nlast\r\n", string(body))

	outage := errors.New("outage")
	_, err = layout.fill(pages(3, "a", outage))
	require.ErrorIs(t, err, outage)
	_, err = layout.fill(pages(1000, strings.Repeat("a", 1<<20), nil))
	require.ErrorContains(t, err, "over 16 MiB")
}
