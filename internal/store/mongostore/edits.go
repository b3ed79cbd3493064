package mongostore

import (
	"errors"

	"github.com/satchel/satchel/internal/core/state"
)

// edit is a document's new image, and the version that it must replace, or 0 if it is new.
type edit struct {
	image
	was int64
}

func editsOf(changes state.Changes) ([]edit, error) {
	edits := make([]edit, 0, len(changes.Shared)+len(changes.Profiles)+len(changes.Chunks)+len(changes.Counters))
	err := errors.Join(
		addEdits(&edits, changes.Shared, sharedImage),
		addEdits(&edits, changes.Profiles, profileImage),
		addEdits(&edits, changes.Chunks, chunkImage),
		addEdits(&edits, changes.Counters, counterImage))
	return edits, err
}

func addEdits[T any](edits *[]edit, changes []state.Change[T], imageOf func(T) (image, error)) error {
	for _, change := range changes {
		next, err := imageOf(change.Image)
		if err != nil {
			return err
		}
		*edits = append(*edits, edit{image: next, was: change.Was})
	}
	return nil
}
