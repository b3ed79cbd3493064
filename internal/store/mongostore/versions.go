package mongostore

import (
	"context"
	"errors"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/state"
	"github.com/satchel/satchel/internal/store"
)

// checkInBulkFrom is the number of replacements in one collection that repays one more round trip.
const checkInBulkFrom = 6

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
		*edits = append(*edits, edit{next, change.Was})
	}
	return nil
}

// checkVersions tests the versions of many documents with one read, and returns the collections
// that it did so for. Their writes can then filter on _id alone, which skips mongod's query planner
// and costs a third as much. They are as conditional as before: the read is of the transaction's
// snapshot, and a write to a document that has changed since that is a conflict.
func (t *tx) checkVersions(ctx context.Context, edits []edit) (checked map[string]bool, err error) {
	replaced := map[string][]*edit{}
	for i := range edits {
		if e := &edits[i]; e.was != 0 {
			replaced[e.collection] = append(replaced[e.collection], e)
		}
	}
	checked = map[string]bool{}
	for collection, some := range replaced {
		if len(some) >= checkInBulkFrom {
			if err := t.checkCollection(ctx, collection, some); err != nil {
				return nil, err
			}
			checked[collection] = true
		}
	}
	return checked, nil
}

func (t *tx) checkCollection(ctx context.Context, collection string, edits []*edit) error {
	ids, expected, field := make([]string, len(edits)), make(map[string]int64, len(edits)), edits[0].versionField
	for i, e := range edits {
		ids[i], expected[e.id] = e.id, e.was
	}
	found, err := findAll[bson.Raw](t.within(ctx), t.store.db.Collection(collection), oneOf("_id", ids), options.Find().SetProjection(ascending(field)))
	if err != nil {
		return err
	}
	if len(found) != len(edits) {
		return store.ErrUnmatched
	}
	for _, document := range found {
		if version, _ := document.Lookup(field).AsInt64OK(); version != expected[document.Lookup("_id").StringValue()] {
			return store.ErrUnmatched
		}
	}
	return nil
}
