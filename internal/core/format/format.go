// Package format numbers the forms in which Satchel stores and publishes. A namespace has one
// active format, and nothing newer is written to it until `satchel upgrade` raises that, so two
// releases can serve it side by side.
//
// To add a format: append a constant with its reason and raise events.LatestSchemaVersion, have each new command, field
// and catalog key name it, and pin it with fixtures in testdata when it is released.
package format

import (
	"fmt"

	"github.com/satchel/satchel/pkg/events"
)

// Format is a namespace's active format, or the least that something needs.
type Format int

const (
	// One is what the first release reads whole.
	One Format = iota + 1
	// Two adds commands, fields and catalog keys that the first release would drop or refuse.
	Two

	// Latest is what a new namespace starts at, and the newest that this release reads.
	Latest Format = events.LatestSchemaVersion
)

// Allow returns an error that names the remedy unless f covers what needs a format.
func (f Format) Allow(what string, needs Format) error {
	if needs <= f {
		return nil
	}
	return fmt.Errorf("%s needs format %d and this namespace is at format %d: run `satchel upgrade`", what, needs, f)
}
