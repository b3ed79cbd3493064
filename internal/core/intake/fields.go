package intake

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/pkg/commands"
)

// MaxExpirySeconds is the furthest that a command may put a deadline.
const MaxExpirySeconds = 366 * 24 * 60 * 60

// MaxSteps is the most commands in a batch.
const MaxSteps = 100

// Field describes what one of Object's readers takes. The JSON Schemas and the manual are made from these.
type Field struct {
	// Name is empty where the payload itself has the form.
	Name string
	// Form names a definition in schemas/goods.schema.json, or is "flag", "expiry", "time", "choice" or "steps".
	Form     string
	Required bool
	// Alternative marks the fields of which exactly one must be given.
	Alternative bool
	Default     int64
	Choices     []string
	Since       format.Format
}

// Describe lists the fields that a payload's reader asks for.
func Describe(read func(Object) commands.Payload) (fields []Field) {
	// A reader that has a fault and no record asks for everything, and finds nothing.
	r := &reader{tree: &tree{nodes: []node{{}}}, described: &fields}
	r.failPath("", "")
	read(Object{reader: r})
	return fields
}

// Since returns the object for reading a field that a later format added.
func (o Object) Since(f format.Format) Object {
	o.since = f
	return o
}

func (o Object) describe(f Field) {
	if o.described != nil {
		f.Since = o.since
		*o.described = append(*o.described, f)
	}
}

func (o Object) find(f Field) (at int) {
	o.describe(f)
	if f.Required {
		at = o.required(f.Name)
	} else {
		at = o.optional(f.Name)
	}
	if at != absent && o.since > o.needs.Format {
		o.needs = Need{o.since, o.path(at)}
	}
	return at
}

// ID reads a required id.
func (o Object) ID(name string) string {
	return o.id(o.find(Field{Name: name, Form: "id", Required: true}))
}

// OptionalID is empty if the field is left out.
func (o Object) OptionalID(name string) string { return o.id(o.find(Field{Name: name, Form: "id"})) }

// OneID reads ids of which exactly one must be given. The others are empty.
func (o Object) OneID(names ...string) []string {
	ids, given := make([]string, len(names)), 0
	for i, name := range names {
		if ids[i] = o.id(o.find(Field{Name: name, Form: "id", Alternative: true})); ids[i] != "" {
			given++
		}
	}
	if last := len(names) - 1; given != 1 {
		o.Refuse("", "must have exactly one of "+strings.Join(names[:last], ", ")+" and "+names[last])
	}
	return ids
}

// maxCounterName leaves room for what a counter's name adds to an id.
const maxCounterName = 160

// CounterName reads a required name of a counter.
func (o Object) CounterName(name string) string {
	return o.longName(name, "counterName", "the name of a counter, such as pity:chest")
}

// SwitchID reads a required id, which may follow an asset's kind.
func (o Object) SwitchID(name string) string {
	return o.longName(name, "switchId", "an id, or an asset such as currency:gold")
}

func (o Object) longName(name, form, wanted string) string {
	at := o.find(Field{Name: name, Form: form, Required: true})
	if at == absent {
		return ""
	}
	n := &o.nodes[at]
	if n.kind != '"' || len(n.text) == 0 || len(n.text) > maxCounterName || !utf8.Valid(n.text) {
		o.failValue(at, wanted)
		return ""
	}
	return string(n.text)
}

// OptionalInstances reads a list of different instance ids.
func (o Object) OptionalInstances(name string) []string {
	list := o.find(Field{Name: name, Form: "instances"})
	switch count := o.array(list); {
	case count > MaxGoodsEntries:
		o.failLimit(list, count, MaxGoodsEntries, "entries")
	case count > 0:
		return o.instances(list)
	}
	return nil
}

// Amount reads a required number from 1.
func (o Object) Amount(name string) int64 {
	return o.amount(o.find(Field{Name: name, Form: "amount", Required: true}))
}

// AmountOr reads a number from 1 that may be left out.
func (o Object) AmountOr(name string, byDefault int64) int64 {
	return cmp.Or(o.amount(o.find(Field{Name: name, Form: "amount", Default: byDefault})), byDefault)
}

// OptionalInt reads a number from 1, and is nil if that is left out.
func (o Object) OptionalInt(name string) *int {
	if at := o.find(Field{Name: name, Form: "amount"}); at != absent {
		return new(o.integer(at, 1))
	}
	return nil
}

// Index reads a required number from 0.
func (o Object) Index(name string) int {
	return o.integer(o.find(Field{Name: name, Form: "whole", Required: true}), 0)
}

// Flag reads a required true or false.
func (o Object) Flag(name string) bool {
	return o.flag(o.find(Field{Name: name, Form: "flag", Required: true}))
}

// OptionalFlag is false if the field is left out.
func (o Object) OptionalFlag(name string) bool {
	return o.flag(o.find(Field{Name: name, Form: "flag"}))
}

// Expiry reads expiresInSeconds. A default of 0 means never.
func (o Object) Expiry(byDefault int64) int64 {
	seconds, _ := o.whole(o.find(Field{Name: "expiresInSeconds", Form: "expiry", Default: byDefault}), 1, MaxExpirySeconds)
	return cmp.Or(seconds, byDefault)
}

// OptionalTime reads an RFC 3339 time as UTC, and is zero if the field is left out.
func (o Object) OptionalTime(name string) time.Time {
	at := o.find(Field{Name: name, Form: "time"})
	if at == absent {
		return time.Time{}
	}
	t, err := time.Parse(time.RFC3339, string(o.nodes[at].text))
	// JSON has no form for a year past 9999, and the zero time would mean that the field was left out.
	if t = t.UTC(); err != nil || t.Year() < 1970 || t.Year() > 9999 {
		o.failValue(at, "a time with its zone, such as 2030-01-31T09:00:00Z")
		return time.Time{}
	}
	return t
}

// OneOf reads a required string among choices.
func OneOf[T ~string](o Object, name string, choices ...T) T { return choose(o, name, true, choices) }

// FirstOr is OneOf for a field that may be left out, and then has the first choice.
func FirstOr[T ~string](o Object, name string, choices ...T) T {
	return cmp.Or(choose(o, name, false, choices), choices[0])
}

func choose[T ~string](o Object, name string, required bool, choices []T) T {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	at := o.find(Field{Name: name, Form: "choice", Required: required, Choices: names})
	if at == absent {
		return ""
	}
	choice := string(o.nodes[at].text)
	if !slices.Contains(names, choice) {
		o.failValue(at, "one of "+strings.Join(names, ", "))
	}
	return T(choice)
}

// AsGoods reads the object itself as goods.
func (o Object) AsGoods(form GoodsForm) commands.Goods {
	o.describe(Field{Form: string(form), Required: true})
	return o.goods(form)
}

// Goods reads the goods under a required field.
func (o Object) Goods(name string, form GoodsForm) commands.Goods {
	member := o.object(o.find(Field{Name: name, Form: string(form), Required: true}))
	defer member.finish()
	return member.goods(form)
}

// OptionalGoods is nil if the field is left out.
func (o Object) OptionalGoods(name string, form GoodsForm) *commands.Goods {
	member := o.object(o.find(Field{Name: name, Form: string(form)}))
	if !member.present {
		return nil
	}
	defer member.finish()
	return new(member.goods(form))
}

// Steps reads a batch's commands.
func (o Object) Steps(name string) (steps []commands.Payload) {
	list := o.find(Field{Name: name, Form: "steps", Required: true})
	switch count := o.array(list); {
	case count == 0:
		o.fail(list, "must hold a command")
	case count > MaxSteps:
		o.failLimit(list, count, MaxSteps, "commands")
	}
	if o.fault != nil {
		return nil
	}
	for at := range o.children(list) {
		step := o.object(at)
		_, payload := step.typedPayload(inBatch)
		step.finish()
		if o.fault != nil {
			o.fault.Details.Index = new(len(steps))
			break
		}
		steps = append(steps, payload)
	}
	return steps
}

// Refuse faults a field for what it means beside another. With no name it faults the object.
func (o Object) Refuse(name, problem string) {
	if name == "" {
		o.fail(o.at, problem)
	} else {
		o.fail(o.optional(name), problem)
	}
}
