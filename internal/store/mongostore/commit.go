package mongostore

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/satchel/satchel/internal/store"
)

// pressingBytes is the size from which a write conflict may be MongoDB's way of relieving its
// cache. It is above that of a full batch of ordinary commands.
const pressingBytes = 6 << 20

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
	writes, err := t.store.writesOf(ctx, batch, edits)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	written, err := writes.run(t.within(ctx), t.store.db.Client())
	if hasCode(err, codeWriteConflict) && len(batch.Entries) > 1 && writes.sizeHint >= pressingBytes {
		return fmt.Errorf("%w: %w", store.ErrMaybeTooLarge, err)
	}
	if err != nil {
		return classify(err)
	}
	if written != writes.count {
		t.store.forgetLayout()
		return store.ErrUnmatched
	}
	if err := t.moveStops(ctx, batch.Advances); err != nil {
		return err
	}
	if err = t.session.CommitTransaction(ctx); err != nil {
		t.killSession(ctx)
	}
	// Never classified: whatever went wrong, the outcome counts as unknown.
	return err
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
func (s *Store) writesOf(ctx context.Context, batch store.Batch, edits []edit) (*bulk, error) {
	kept, err := s.layout(ctx)
	if err != nil {
		return nil, err
	}
	routed, err := s.routed(ctx)
	if err != nil {
		return nil, err
	}
	const perWrite = 256
	writes := &bulk{database: s.db.Name(), sizeHint: perWrite * (len(batch.Advances) + len(batch.Entries))}
	for _, e := range edits {
		writes.sizeHint += perWrite + len(e.body)
	}
	for _, entry := range batch.Entries {
		writes.sizeHint += len(entry.Event)
	}
	for _, a := range batch.Advances {
		change, err := encode(append(equals("$set", progressFields(a.To)), clearStop))
		if err != nil {
			return nil, err
		}
		filter := bsoncore.NewDocumentBuilder().AppendInt32("_id", int32(a.Partition)).AppendString("token", a.Token).AppendInt64("offset", a.From)
		// Whatever this process believes, a partition gets no entry in another format's layout.
		filter.StartDocument("format").AppendBoolean("$exists", kept != onlyFormat1).FinishDocument()
		writes.update(partitions, bson.Raw(filter.Build()), change)
	}
	if err := writes.apply(edits, routed); err != nil {
		return nil, err
	}
	return writes, s.appendEntries(ctx, writes, kept, batch.Entries)
}
