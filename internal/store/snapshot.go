package store

import "github.com/satchel/satchel/internal/core/state"

// Stored is one document of a snapshot of the whole state. Exactly one field is set.
type Stored struct {
	Profile *state.Profile
	Chunk   *state.Chunk
	Counter *state.Counter
	Shared  state.Document
	// Unreadable names a document that does not have the form of its kind, and says why.
	Unreadable error
}
