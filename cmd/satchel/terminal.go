package main

import (
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// newTable aligns tab-separated cells on standard output, once it is flushed.
func newTable() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

// excerpt makes the start of arbitrary bytes fit for one cell on a terminal.
func excerpt(text string, length int) string {
	var cell strings.Builder
	for _, r := range text {
		if length--; length < 0 {
			return cell.String() + "…"
		}
		if !unicode.IsPrint(r) {
			r = unicode.ReplacementChar
		}
		cell.WriteRune(r)
	}
	return cell.String()
}

func printIndented[T any](value T) error {
	return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), value, json.Deterministic(true))
}
