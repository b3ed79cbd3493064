package intake

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxPropertiesBytes bounds an instance's properties, as compact JSON.
const MaxPropertiesBytes = 1 << 10

// Properties reads a required object of the game's own. It comes back compact and with its names
// in order, so that layout does not make a retry another command. Numbers stay as written.
func (o Object) Properties(name string) json.RawMessage {
	object := o.object(o.find(Field{Name: name, Form: "properties", Required: true}))
	if !object.present {
		return nil
	}
	text := o.appendJSON(nil, object.at)
	if len(text) > MaxPropertiesBytes {
		o.failLimit(object.at, len(text), MaxPropertiesBytes, "bytes as compact JSON")
	}
	return text
}

func (o Object) appendJSON(text []byte, at int) []byte {
	switch n := &o.nodes[at]; n.kind {
	case '{', '[':
		return o.appendMembers(text, at)
	case '"':
		return o.appendQuoted(text, at, n.text, n.badText)
	case '0':
		// Many readers fail on a number that a double cannot hold, and so would lose the whole event.
		_, exponent, _ := bytes.Cut(bytes.ToLower(n.text), []byte("e"))
		if _, err := strconv.ParseFloat(string(n.text), 64); err != nil || len(bytes.TrimLeft(exponent, "+-0")) > 3 {
			o.fail(at, "is outside the range of a double")
		}
		fallthrough
	default:
		return append(text, n.text...)
	}
}

func (o Object) appendMembers(text []byte, at int) []byte {
	members, brackets := slices.Collect(o.children(at)), "[]"
	isObject := o.nodes[at].kind == '{'
	if isObject {
		brackets = "{}"
		slices.SortStableFunc(members, func(a, b int) int { return bytes.Compare(o.nodes[a].name, o.nodes[b].name) })
	}
	text = append(text, brackets[0])
	for i, member := range members {
		if i > 0 {
			text = append(text, ',')
		}
		if n := &o.nodes[member]; isObject {
			if i > 0 && bytes.Equal(n.name, o.nodes[members[i-1]].name) {
				o.fail(member, "is given twice")
			}
			text = append(o.appendQuoted(text, member, n.name, n.badName), ':')
		}
		text = o.appendJSON(text, member)
	}
	return append(text, brackets[1])
}

func (o Object) appendQuoted(text []byte, at int, s []byte, bad bool) []byte {
	text, err := jsontext.AppendQuote(text, s)
	// PostgreSQL cannot read JSON that holds U+0000.
	if err != nil || bad || slices.Contains(s, 0) {
		o.fail(at, "must be UTF-8 without U+0000")
	}
	return text
}
