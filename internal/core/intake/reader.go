package intake

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// reader judges a tree's values. It keeps the first fault and reads on, giving zero for what is
// faulty or absent, so that a payload can be read in one expression.
type reader struct {
	*tree
	fault *events.Error
	// unknownField is set once fault names one.
	unknownField bool
	grammar      Grammar
	needs        Need
	// admin is the last type read that starts with AdminPrefix.
	admin string
	// described collects the fields asked for, in Describe only.
	described *[]Field
}

func (r *reader) failPath(path, problem string) {
	if r.fault == nil {
		r.fault = &events.Error{
			Code: events.InvalidCommand, Message: path + " " + problem, Details: events.Details{Field: path},
		}
	}
}

func (r *reader) fail(at int, problem string) {
	if r.fault == nil {
		r.failPath(r.path(at), problem)
	}
}

// failLimit is fail with the limit among the details.
func (r *reader) failLimit(at, count, limit int, things string) {
	if r.fault == nil {
		r.fail(at, fmt.Sprintf("has %d %s, and the most is %d", count, things, limit))
		r.fault.Details.Actual, r.fault.Details.Limit = new(int64(count)), new(int64(limit))
	}
}

// failValue says what the value should have been, and what it is.
func (r *reader) failValue(at int, want string) {
	n := &r.nodes[at]
	got := Echo(string(n.text))
	switch n.kind {
	case '{':
		got = "an object"
	case '[':
		got = "an array"
	case '"':
		got = `"` + got + `"`
	}
	r.fail(at, "must be "+want+", not "+got)
}

func (n *node) id() (string, error) {
	switch {
	case n.badText:
		return "", errNotUTF8
	case n.kind == '"':
		id := string(n.text)
		return id, CheckID(id)
	case n.kind == '0':
		if id, ok := decimalID(n.text); ok {
			return id, CheckID(id)
		}
	}
	return "", errors.New("must be a string or an integer")
}

func (r *reader) id(at int) string {
	if at == absent {
		return ""
	}
	id, err := r.nodes[at].id()
	if err != nil {
		r.fail(at, err.Error())
		return ""
	}
	return id
}

// key reads a member's name as an id.
func (r *reader) key(at int) string {
	id := string(r.nodes[at].name)
	err := CheckID(id)
	if r.nodes[at].badName {
		err = errNotUTF8
	}
	if err != nil {
		r.fail(at, "has a name that "+err.Error())
	}
	return id
}

func (r *reader) whole(at int, least, most int64) (value int64, ok bool) {
	if at == absent {
		return 0, false
	}
	if numeral, isNumber := r.nodes[at].numeral(); isNumber {
		if value, ok = ParseWhole(numeral); ok && least <= value && value <= most {
			return value, true
		}
	}
	r.failValue(at, fmt.Sprintf("a whole number from %d to %d", least, most))
	return 0, false
}

func (r *reader) amount(at int) int64 {
	value, _ := r.whole(at, 1, commands.MaxAmount)
	return value
}

func (r *reader) integer(at, least int) int {
	value, _ := r.whole(at, int64(least), min(commands.MaxAmount, math.MaxInt))
	return int(value)
}

func (r *reader) float(at int) float64 {
	if at == absent {
		return 0
	}
	if numeral, ok := r.nodes[at].numeral(); ok {
		if value, err := strconv.ParseFloat(string(numeral), 64); err == nil {
			return cmp.Or(value, 0) // turns −0 into 0, so that both have one fingerprint
		}
	}
	r.failValue(at, "a finite number")
	return 0
}

func (r *reader) flag(at int) bool {
	if at == absent {
		return false
	}
	kind := r.nodes[at].kind
	if kind != 't' && kind != 'f' {
		r.failValue(at, "true or false")
	}
	return kind == 't'
}

// array returns the length of an array, or 0 if it is absent or something else.
func (r *reader) array(at int) int {
	if at == absent {
		return 0
	}
	if r.nodes[at].kind != '[' {
		r.failValue(at, "an array")
		return 0
	}
	return r.count(at)
}

// Object reads the members of a JSON object by name. One that is absent has none.
type Object struct {
	*reader
	at      int
	present bool
	// within and name place the object when it is absent.
	within int
	name   string
	// since is the format that added the fields read through this copy.
	since format.Format
}

func (r *reader) object(at int) Object {
	if at != absent && r.nodes[at].kind != '{' {
		r.failValue(at, "an object")
		at = absent
	}
	return Object{reader: r, at: at, present: at != absent}
}

// member returns an object that may be left out, and then reads as empty.
func (o Object) member(name string) Object {
	member := o.object(o.optional(name))
	member.within, member.name = o.at, name
	return member
}

func (o Object) location() string {
	if o.present {
		return o.path(o.at)
	}
	return joinPath(o.path(o.within), o.name)
}

func (o Object) optional(name string) int {
	found := absent
	if !o.present {
		return found
	}
	for at := range o.children(o.at) {
		if n := &o.nodes[at]; n.named(name) {
			n.field = name
			if found != absent {
				o.fail(at, "is given twice")
				continue
			}
			found = at
		}
	}
	return found
}

func (o Object) required(name string) int {
	at := o.optional(name)
	if at == absent && o.fault == nil {
		o.failPath(joinPath(o.location(), name), "is required")
	}
	return at
}

// finish refuses a member that nothing asked for. That displaces any other fault: a misspelt name
// is the likely reason that a field is missing.
func (o Object) finish() {
	if !o.present || o.unknownField {
		return
	}
	for at := range o.children(o.at) {
		if o.nodes[at].field == "" {
			o.fault, o.unknownField = nil, true
			o.fail(at, "is not a known field")
			return
		}
	}
}

// optionalWhole reads a number from 0, where 0 differs from absent.
func (o Object) optionalWhole(name string) *int64 {
	if value, ok := o.whole(o.optional(name), 0, commands.MaxAmount); ok {
		return new(value)
	}
	return nil
}
