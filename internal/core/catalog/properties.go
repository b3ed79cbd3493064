package catalog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

const (
	maxPropertiesBytes = 16 << 10
	maxPropertiesDepth = 16
)

// properties turns a mapping into JSON with its keys in order, so that layout cannot change the hash.
func (v value) properties() jsontext.Value {
	if v.absent() {
		return nil
	}
	if !v.isMapping() {
		v.mustBe("a mapping")
		return nil
	}
	text := v.appendJSON(nil, 1)
	if len(text) > maxPropertiesBytes {
		v.problem("is %d bytes long as JSON, and the most is %d", len(text), maxPropertiesBytes)
	}
	return text
}

func (v value) appendJSON(text []byte, depth int) []byte {
	if v.node.Kind == yaml.ScalarNode {
		return v.appendScalar(text)
	}
	if depth > maxPropertiesDepth {
		v.problem("is nested more than %d deep", maxPropertiesDepth)
		return text
	}
	brackets, children := "[]", value.list
	if v.isMapping() {
		brackets, children = "{}", value.mapping
	}
	text = append(text, brackets[0])
	byKey := func(a, b value) int { return strings.Compare(a.key, b.key) }
	for i, child := range slices.SortedStableFunc(slices.Values(children(v)), byKey) {
		if i > 0 {
			text = append(text, ',')
		}
		if v.isMapping() {
			text = append(v.appendString(text, child.key), ':')
		}
		text = child.appendJSON(text, depth+1)
	}
	return append(text, brackets[1])
}

var digits = regexp.MustCompile(`^-?\d+$`)

// appendScalar goes by quotes, since nothing else says which type the game wants. What YAML's
// versions disagree on, such as 007 or no, is text.
func (v value) appendScalar(text []byte) []byte {
	switch v.node.ShortTag() {
	case "!!null":
		return append(text, "null"...)
	case "!!bool":
		return strconv.AppendBool(text, v.flag())
	case "!!int", "!!float":
		if digits.MatchString(v.numeral()) {
			return append(text, v.numeral()...) // A float would round a long id.
		}
		if n, err := strconv.ParseFloat(v.numeral(), 64); err == nil {
			return strconv.AppendFloat(text, n, 'f', -1, 64)
		}
	}
	return v.appendString(text, v.node.Value)
}

func (v value) appendString(text []byte, s string) []byte {
	text, err := jsontext.AppendQuote(text, s)
	if err != nil {
		v.problem("holds text that is not UTF-8")
	}
	return text
}
