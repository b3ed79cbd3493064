package mongostore

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/satchel/satchel/internal/state"
	"github.com/satchel/satchel/internal/store"
)

func (t *tx) Commit(ctx context.Context, batch store.Batch) error {
	err := t.commit(ctx, batch)
	t.Abort(ctx)
	if errors.Is(err, store.ErrConflict) {
		return t.store.explainConflict(ctx, batch.Advances, err)
	}
	return err
}

func (t *tx) commit(ctx context.Context, batch store.Batch) error {
	writes, err := t.store.writesOf(batch)
	if err != nil {
		return fmt.Errorf("%w: %w", store.ErrUnstorable, err)
	}
	written, err := t.writeAll(ctx, writes)
	if err != nil {
		return err
	}
	if written != len(writes) {
		return store.ErrUnmatched
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// Never classified: whatever went wrong, the outcome counts as unknown.
	return t.session.CommitTransaction(ctx)
}

// explainConflict tells a lost partition from a contended document. The batch's one match count
// cannot, and a former owner's entries may collide with the new owner's.
func (s *Store) explainConflict(ctx context.Context, advances []store.Advance, conflict error) error {
	stored, err := findNumbered[partitionFields](ctx, s.db.Collection(partitions))
	if err != nil {
		return err
	}
	var lost []int
	for _, a := range advances {
		if a.Partition >= len(stored) || stored[a.Partition].Fields.Token != a.Token || stored[a.Partition].Fields.Progress.Offset != a.From {
			lost = append(lost, a.Partition)
		}
	}
	if lost != nil {
		return &store.FencedError{Partitions: lost}
	}
	return conflict
}

// writesOf puts first what may be contended, so that a conflict wastes little.
func (s *Store) writesOf(batch store.Batch) ([]mongo.ClientBulkWrite, error) {
	changes := batch.Changes
	writes := make([]mongo.ClientBulkWrite, 0, len(batch.Advances)+len(changes.Shared)+len(changes.Profiles)+len(changes.Chunks)+len(batch.Entries))
	for _, a := range batch.Advances {
		writes = append(writes, s.write(partitions, &mongo.ClientUpdateOneModel{
			Filter: bson.D{{Key: "_id", Value: a.Partition}, {Key: "token", Value: a.Token}, {Key: "offset", Value: a.From}},
			Update: equals("$set", progressFields(a.To)),
		}))
	}
	err := errors.Join(
		addChanges(s, &writes, changes.Shared, sharedImage),
		addChanges(s, &writes, changes.Profiles, profileImage),
		addChanges(s, &writes, changes.Chunks, chunkImage),
		addChanges(s, &writes, changes.Counters, counterImage))
	for _, entry := range batch.Entries {
		writes = append(writes, s.write(ledger, &mongo.ClientInsertOneModel{Document: encodeEntry(entry)}))
	}
	return writes, err
}

// addChanges inserts a new document, which fails if it exists, and replaces any other on
// condition that it is still at the version read.
func addChanges[T any](s *Store, writes *[]mongo.ClientBulkWrite, changes []state.Change[T], imageOf func(T) (image, error)) error {
	for _, change := range changes {
		next, err := imageOf(change.Image)
		if err != nil {
			return err
		}
		var model mongo.ClientWriteModel = &mongo.ClientInsertOneModel{Document: next.body}
		if change.Was != 0 {
			filter := bsoncore.NewDocumentBuilder().AppendString("_id", next.id).AppendInt64(next.versionField, change.Was).Build()
			model = &mongo.ClientReplaceOneModel{Filter: bson.Raw(filter), Replacement: next.body}
		}
		*writes = append(*writes, s.write(next.collection, model))
	}
	return nil
}
