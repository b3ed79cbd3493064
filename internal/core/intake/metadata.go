package intake

import (
	"strings"
	"unicode"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/pkg/commands"
)

// MaxMetadataBytes bounds a command's metadata, counting names and values.
const MaxMetadataBytes = 1 << 10

// metadata is nil if there are no pairs.
func (o Object) metadata() *commands.Metadata {
	object := o.object(o.Since(format.Two).find(Field{Name: "metadata"}))
	if !object.present {
		return nil
	}
	size := 0
	for at := range o.children(object.at) {
		size += len(o.nodes[at].name) + len(o.nodes[at].text)
	}
	if size > MaxMetadataBytes {
		o.failLimit(object.at, size, MaxMetadataBytes, "bytes of names and values")
		return nil
	}
	pairs := commands.Metadata{}
	for at := range o.children(object.at) {
		name, value := o.key(at), string(o.nodes[at].text)
		switch _, seen := pairs[name]; {
		case seen:
			o.fail(at, "is given twice")
		case o.nodes[at].kind != '"':
			o.failValue(at, "a string")
		case o.nodes[at].badText || strings.ContainsFunc(value, unicode.IsControl):
			o.fail(at, "must be UTF-8 without control characters")
		case CheckID(name) == nil && !o.nodes[at].badName:
			pairs[name] = value
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	return &pairs
}
