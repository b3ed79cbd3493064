package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/satchel/satchel/internal/core/intake"
)

// value is a place in the YAML document. Its readers report what is wrong and return a default.
type value struct {
	*loader
	// node is nil where the file has nothing.
	node *yaml.Node
	// key is set on a mapping's value.
	key  string
	path string
	line int
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func (v value) absent() bool { return v.node == nil || isNull(v.node) }

func (v value) isMapping() bool { return v.node != nil && v.node.Kind == yaml.MappingNode }

func (v value) problem(format string, args ...any) {
	v.report(v.line, cmp.Or(v.path, "the catalog")+" "+fmt.Sprintf(format, args...))
}

// mustBe says what the value should have been, and what it is.
func (v value) mustBe(want string) {
	got := "nothing"
	switch {
	case v.absent():
	case v.node.Kind == yaml.MappingNode:
		got = "a mapping"
	case v.node.Kind == yaml.SequenceNode:
		got = "a list"
	default:
		got = `"` + intake.Echo(v.node.Value) + `"`
	}
	v.problem("must be %s, not %s", want, got)
}

func (v value) child(key string, node *yaml.Node, line int) value {
	path := intake.Echo(key)
	if v.path != "" {
		path = v.path + "." + path
	}
	return value{loader: v.loader, node: node, key: key, path: path, line: line}
}

func (v value) list() (elements []value) {
	if v.absent() {
		return nil
	}
	if v.node.Kind != yaml.SequenceNode {
		v.mustBe("a list")
		return nil
	}
	for i, node := range v.node.Content {
		path := fmt.Sprintf("%s[%d]", v.path, i)
		elements = append(elements, value{loader: v.loader, node: resolve(node), path: path, line: node.Line})
	}
	return elements
}

// filledList is list, for one that makes no sense empty.
func (v value) filledList() []value {
	if v.absent() || v.node.Kind == yaml.SequenceNode && len(v.node.Content) == 0 {
		v.problem("must have at least one entry")
	}
	return v.list()
}

// atMost reports a list or mapping that is too long, and returns the part that is allowed.
func (v value) atMost(limit int, entries []value) []value {
	if len(entries) > limit {
		v.problem("has %d entries, and the most is %d", len(entries), limit)
		return entries[:limit]
	}
	return entries
}

// mapping returns the values in the file's order, then those that "<<" merges in. A key is its
// text as written, so 1001 and "1001" are one key, and 007 is not 7.
func (v value) mapping() (entries []value) {
	if v.absent() {
		return nil
	}
	if v.node.Kind != yaml.MappingNode {
		v.mustBe("a mapping")
		return nil
	}
	lines := make(map[string]int, len(v.node.Content)/2)
	var merged []value
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := resolve(pair[0])
		entry := v.child(key.Value, resolve(pair[1]), pair[0].Line)
		switch first, seen := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			entry.path = v.path
			entry.problem("has a key that is not plain text")
		case key.ShortTag() == "!!merge":
			entry.path = v.path
			merged = append(merged, entry.merged()...)
		case seen:
			entry.problem("is given twice: first on line %d", first)
		default:
			lines[key.Value] = entry.line
			entries = append(entries, entry)
		}
	}
	for _, entry := range merged {
		if _, overridden := lines[entry.key]; !overridden {
			lines[entry.key] = entry.line
			entries = append(entries, entry)
		}
	}
	return entries
}

func (v value) merged() (entries []value) {
	if v.node.Kind != yaml.SequenceNode {
		return v.mapping()
	}
	for _, source := range v.list() {
		source.path = v.path
		entries = append(entries, source.mapping()...)
	}
	return entries
}

// byID is mapping, for one whose keys are ids.
func (v value) byID() []value {
	entries := v.mapping()
	for _, entry := range entries {
		if err := intake.CheckID(entry.key); err != nil {
			entry.problem("has an id that %v", err)
		}
	}
	return entries
}

// record is a mapping with a fixed set of keys.
type record struct {
	value
	entries []value
}

func (v value) record(keys ...string) record {
	entries := v.mapping()
	for _, entry := range entries {
		if !slices.Contains(keys, entry.key) {
			entry.problem("is an unknown key: the keys here are %s", strings.Join(keys, ", "))
		}
	}
	return record{v, entries}
}

func (r record) optional(key string) value {
	for _, entry := range r.entries {
		if entry.key == key {
			return entry
		}
	}
	return r.child(key, nil, r.line)
}

// added is optional, for a key that the first release refuses even with no value.
func (r record) added(key string) value {
	v := r.optional(key)
	if v.node != nil {
		v.needsTwo()
	}
	return v
}

func (r record) required(key string) value {
	v := r.optional(key)
	// A record that is no mapping has been reported once already.
	if v.absent() && (r.absent() || r.node.Kind == yaml.MappingNode) {
		v.problem("is required")
	}
	return v
}
