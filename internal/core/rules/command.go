package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

// command is all that Satchel knows of one type of command, whose name comes from its payload.
// `make generate` writes the event's constant, the JSON Schemas and the manual's tables from it.
type command[P commands.Payload] struct {
	// about is one sentence for the schema.
	about string
	event string
	// since is the format that added the command, if that was not the first.
	since format.Format
	// global marks a command for the whole namespace, which is sent as commands.NamespacePlayerID.
	global bool
	// staff marks a command that passes switches and restrictions.
	staff bool
	parse func(intake.Object) P
	// loads names the shared documents that rule will read, if any, so that a batch loads them in bulk.
	loads func(*forecast, P)
	rule  func(*draft, P) error
}

// Definition is a command with its payload's type erased.
type Definition struct {
	Type, About, Event string
	// Staff is set on a command that only staff should send. It passes switches and restrictions.
	Staff bool
	intake.Syntax
	Global bool

	loads func(*forecast, commands.Payload)
	rule  func(*draft, commands.Payload) error
}

var definitions = map[string]*Definition{}

// define is called from init: a batch's rule looks in definitions, so that cannot be a literal.
func define[P commands.Payload](c command[P]) {
	var payload P
	definitions[payload.CommandType()] = &Definition{
		Type: payload.CommandType(), About: c.about, Event: c.event, Staff: c.staff,
		Syntax: intake.Syntax{
			Since: cmp.Or(c.since, format.One),
			Read:  func(o intake.Object) commands.Payload { return c.parse(o) },
		},
		Global: c.global,
		loads: func(f *forecast, p commands.Payload) {
			if c.loads != nil {
				c.loads(f, p.(P))
			}
		},
		rule: func(d *draft, p commands.Payload) error { return c.rule(d, p.(P)) },
	}
}

func definitionOf(payload commands.Payload) *Definition { return definitions[payload.CommandType()] }

// Definitions lists every command in order of type, the sweeper's included.
func Definitions() []*Definition {
	return slices.SortedFunc(maps.Values(definitions), func(a, b *Definition) int { return cmp.Compare(a.Type, b.Type) })
}

// Types lists the types of Definitions.
func Types() []string { return slices.Sorted(maps.Keys(definitions)) }

// Parse is intake.Parse with the commands that are defined.
func Parse(record []byte) (*intake.Request, error) {
	return intake.Parse(record, func(commandType string) (intake.Syntax, bool) {
		if definition := definitions[commandType]; definition != nil {
			return definition.Syntax, true
		}
		return intake.Syntax{}, false
	})
}
