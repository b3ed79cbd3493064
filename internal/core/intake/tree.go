package intake

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is how deeply a record may nest objects and arrays.
const maxDepth = 32

// node is one JSON value. A record's nodes lie in one slice, each followed by its descendants.
type node struct {
	// name is set on an object's member, and text on a string or number. Both are unescaped.
	name, text []byte
	// field is the contract's spelling of name, once a reader has asked for it.
	field string
	// parent and end are indexes: end is just past the last descendant.
	parent, end int
	kind        jsontext.Kind
	// badName and badText mark invalid UTF-8 or half a surrogate pair.
	badName, badText bool
}

// root is the record itself. It is never a member, so as a member's index it means "absent".
const (
	root   = 0
	absent = 0
)

// tree holds a record's syntax. Fields come in any order and a fault in one must not hide the ids,
// so the whole record is scanned before any of it is judged.
type tree struct {
	nodes   []node
	input   bytes.Buffer
	decoder jsontext.Decoder
}

var trees = sync.Pool{New: func() any { return new(tree) }}

// The readers refuse these two faults by name, which needs the decoder to let them through.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func (t *tree) scan(record []byte) error {
	t.nodes = t.nodes[:0]
	t.input = *bytes.NewBuffer(record)
	t.decoder.Reset(&t.input, lenient...)
	if err := t.scanValue(record, node{}); err != nil {
		var syntax *jsontext.SyntacticError
		if errors.As(err, &syntax) {
			return fmt.Errorf("the record is not JSON: %s at byte %d", Echo(syntax.Err.Error()), syntax.ByteOffset)
		}
		return err
	}
	if end := t.decoder.InputOffset(); len(bytes.TrimSpace(record[end:])) > 0 {
		return fmt.Errorf("the record is not one JSON object: more follows byte %d", end)
	}
	if t.nodes[root].kind != '{' {
		return errors.New("the record is not a JSON object")
	}
	return nil
}

func (t *tree) scanValue(record []byte, n node) (err error) {
	at := len(t.nodes)
	n.kind, n.end = t.decoder.PeekKind(), at+1
	if n.kind != '{' && n.kind != '[' {
		n.text, n.badText, err = t.scanScalar(record)
		t.nodes = append(t.nodes, n)
		return err
	}
	if t.decoder.StackDepth() == maxDepth {
		return fmt.Errorf("the record is nested more than %d deep", maxDepth)
	}
	t.nodes = append(t.nodes, n)
	if _, err = t.decoder.ReadToken(); err != nil {
		return err
	}
	for next := t.decoder.PeekKind(); next != '}' && next != ']'; next = t.decoder.PeekKind() {
		child := node{parent: at}
		if n.kind == '{' {
			if child.name, child.badName, err = t.scanScalar(record); err != nil {
				return err
			}
		}
		if err = t.scanValue(record, child); err != nil {
			return err
		}
	}
	t.nodes[at].end = len(t.nodes)
	_, err = t.decoder.ReadToken()
	return err
}

func (t *tree) scanScalar(record []byte) (text []byte, bad bool, err error) {
	value, err := t.decoder.ReadValue()
	if err != nil {
		return nil, false, err
	}
	// The decoder's own slice is good only until its next call.
	end := int(t.decoder.InputOffset())
	text = record[end-len(value) : end]
	if text[0] != '"' {
		return text, false, nil
	}
	for _, c := range text {
		if c == '\\' || c >= 0x80 {
			unquoted, invalid := jsontext.AppendUnquote(nil, text)
			return unquoted, invalid != nil, nil
		}
	}
	return text[1 : len(text)-1], false, nil
}

// children yields an array's elements, or those members of an object that are not null.
func (t *tree) children(at int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := at + 1; i < t.nodes[at].end; i = t.nodes[i].end {
			if (t.nodes[i].kind != 'n' || t.nodes[at].kind == '[') && !yield(i) {
				return
			}
		}
	}
}

func (t *tree) count(at int) (n int) {
	for range t.children(at) {
		n++
	}
	return n
}

// path spells a node's place, as in "payload.items[0].quantity".
func (t *tree) path(at int) string {
	if at == root {
		return ""
	}
	n := &t.nodes[at]
	if t.nodes[n.parent].kind == '[' {
		index := 0
		for sibling := range t.children(n.parent) {
			if sibling < at {
				index++
			}
		}
		return t.path(n.parent) + "[" + strconv.Itoa(index) + "]"
	}
	if n.field != "" {
		return joinPath(t.path(n.parent), n.field)
	}
	return joinPath(t.path(n.parent), Echo(string(n.name)))
}

func joinPath(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

// named reports whether the node is a member with this ASCII name, in any case.
func (n *node) named(name string) bool {
	// Equal lengths keep out the likes of the Kelvin sign, which folds to "k".
	return len(n.name) == len(name) && (string(n.name) == name || bytes.EqualFold(n.name, []byte(name)))
}
