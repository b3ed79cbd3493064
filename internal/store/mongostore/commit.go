package mongostore

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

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
	edits, err := editsOf(batch.Changes)
	if err != nil {
		return fmt.Errorf("%w: %w", store.ErrUnstorable, err)
	}
	checked, err := t.checkVersions(ctx, edits)
	if err != nil {
		return err
	}
	writes := t.store.writesOf(batch, edits, checked)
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

// writesOf puts first what may be contended, so that a conflict wastes little. A new document is
// inserted, which fails if it exists.
func (s *Store) writesOf(batch store.Batch, edits []edit, checked map[string]bool) []mongo.ClientBulkWrite {
	writes := make([]mongo.ClientBulkWrite, 0, len(batch.Advances)+len(edits)+len(batch.Entries))
	for _, a := range batch.Advances {
		writes = append(writes, s.write(partitions, &mongo.ClientUpdateOneModel{
			Filter: bson.D{{Key: "_id", Value: a.Partition}, {Key: "token", Value: a.Token}, {Key: "offset", Value: a.From}},
			Update: equals("$set", progressFields(a.To)),
		}))
	}
	for _, e := range edits {
		if e.was == 0 {
			writes = append(writes, s.write(e.collection, &mongo.ClientInsertOneModel{Document: e.body}))
			continue
		}
		filter := bsoncore.NewDocumentBuilder().AppendString("_id", e.id)
		if !checked[e.collection] {
			filter.AppendInt64(e.versionField, e.was)
		}
		writes = append(writes, s.write(e.collection, &mongo.ClientReplaceOneModel{Filter: bson.Raw(filter.Build()), Replacement: e.body}))
	}
	for _, entry := range batch.Entries {
		writes = append(writes, s.write(ledger, &mongo.ClientInsertOneModel{Document: encodeEntry(entry)}))
	}
	return writes
}
