package intake

import (
	"bytes"
	"unicode/utf8"
)

const (
	// MaxPartBytes fits a record even if JSON escapes every character.
	MaxPartBytes = 120 << 10
	// MaxParts is enough for the longest catalog.
	MaxParts = 128
)

// Part reads a required piece of a text file.
func (o Object) Part(name string) string {
	at := o.find(Field{Name: name, Form: "part", Required: true})
	if at == absent {
		return ""
	}
	n := &o.nodes[at]
	control := func(r rune) bool { return r < ' ' && r != '\t' && r != '\r' && r != '\n' }
	if n.kind != '"' || len(n.text) == 0 || len(n.text) > MaxPartBytes || !utf8.Valid(n.text) || bytes.ContainsFunc(n.text, control) {
		o.failValue(at, "text of at most 120 KiB, with no control character but tabs and line ends")
		return ""
	}
	return string(n.text)
}

// Parts reads a required list of the ids of such pieces.
func (o Object) Parts(name string) (ids []string) {
	list := o.find(Field{Name: name, Form: "parts", Required: true})
	switch count := o.array(list); {
	case count == 0:
		o.fail(list, "must hold a part")
	case count > MaxParts:
		o.failLimit(list, count, MaxParts, "parts")
	}
	if o.fault != nil {
		return nil
	}
	for at := range o.children(list) {
		ids = append(ids, o.id(at))
	}
	return ids
}
