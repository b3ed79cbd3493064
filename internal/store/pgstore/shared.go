package pgstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// sharedRow is a document to write, and the version that it must replace, or 0 if it is new.
type sharedRow struct {
	key          state.Key
	filing, body []byte
	was          int64
}

// newShared is the table n of sharedArrays, with the columns of shared_documents and was.
const newShared = `(SELECT ` + filingColumns + `, convert_from(r.body, 'UTF8') AS body, r.was
	FROM unnest($1::bytea[], $2::bytea[], $3::bigint[]) r(filing, body, was),
		json_populate_record(NULL::NS.shared_documents, convert_from(r.filing, 'UTF8')::json)) n`

func sharedArrays(rows []sharedRow) []any {
	return []any{
		column(rows, func(r *sharedRow) []byte { return r.filing }),
		column(rows, func(r *sharedRow) []byte { return r.body }),
		column(rows, func(r *sharedRow) int64 { return r.was }),
	}
}

func sharedRows(changes []state.Change[state.Document]) ([]sharedRow, error) {
	rows := make([]sharedRow, len(changes))
	for i, change := range changes {
		filed, fileErr := state.EncodeDocument(fileDocument(change.Image))
		body, err := state.EncodeDocument(change.Image)
		if err := cmp.Or(fileErr, err); err != nil {
			return nil, err
		}
		rows[i] = sharedRow{change.Image.Key(), filed, body, change.Was}
	}
	return rows, nil
}

// amongKeys matches the rows named by keyArrays.
const amongKeys = "(kind, id) IN (SELECT * FROM unnest($1::text[], $2::text[]))"

func keyArrays(keys []state.Key) []any {
	return []any{
		column(keys, func(k *state.Key) string { return string(k.Kind) }),
		column(keys, func(k *state.Key) string { return k.ID }),
	}
}

const documentColumns = "kind, id, written_partition, written_position, updated_at, body"

// storedRow receives documentColumns.
type storedRow struct {
	kind, id string
	stamp    state.Stamp
	body     pgtype.DriverBytes
}

func (r *storedRow) destinations() []any {
	return []any{&r.kind, &r.id, &r.stamp.WrittenBy.Partition, &r.stamp.WrittenBy.Position, &r.stamp.UpdatedAt, &r.body}
}

func (r *storedRow) decode() (state.Document, error) {
	document := state.Kind(r.kind).New()
	if document == nil {
		return nil, r.malformed(errors.New("there is no such kind"))
	}
	if err := json.Unmarshal(r.body, document); err != nil {
		return nil, r.malformed(err)
	}
	if id := document.Key().ID; id != r.id {
		return nil, r.malformed(fmt.Errorf("its body is that of %q", id))
	}
	stamp := document.Meta()
	stamp.WrittenBy, stamp.UpdatedAt = r.stamp.WrittenBy, r.stamp.UpdatedAt.UTC()
	return document, nil
}

func (r *storedRow) malformed(cause error) error {
	return fmt.Errorf("the %s %q in shared_documents is malformed: %w", r.kind, r.id, cause)
}

// sharedDocuments runs a query that selects documentColumns, and then one column for each extra destination.
func sharedDocuments[D state.Document](ctx context.Context, t *trip, query *pgx.QueuedQuery, visit func(D), extra ...any) {
	var row storedRow
	t.each(query, append(row.destinations(), extra...), func() error {
		if err := store.Spend(ctx, len(row.body)); err != nil {
			return err
		}
		document, err := row.decode()
		if err != nil {
			return fmt.Errorf("%w: %w", store.ErrUnstorable, err)
		}
		if typed, ok := document.(D); ok {
			visit(typed)
		}
		return nil
	})
}

func byKey[D state.Document](ctx context.Context, t *trip, keys []state.Key, visit func(D)) {
	sharedDocuments(ctx, t, t.add("SELECT "+documentColumns+" FROM NS.shared_documents WHERE "+amongKeys, keyArrays(keys)...), visit)
}

// Document implements store.DocumentReader.
func (s *Store) Document(ctx context.Context, key state.Key) (found state.Document, err error) {
	err = s.read(ctx, func(t *trip) { byKey(ctx, t, []state.Key{key}, func(d state.Document) { found = d }) })
	return found, err
}

// Documents implements store.BulkReader.
func (s *Store) Documents(ctx context.Context, keys []state.Key) (found []state.Document, err error) {
	err = s.read(ctx, func(t *trip) { byKey(ctx, t, keys, func(d state.Document) { found = append(found, d) }) })
	return found, err
}

// Overdue implements store.Store.
func (s *Store) Overdue(ctx context.Context, kind state.Kind, now time.Time, after store.Deadline, limit int) (due []store.Deadline, err error) {
	err = s.read(ctx, func(t *trip) {
		var d store.Deadline
		query := t.addTop(`SELECT id, coalesce(expires_for, ''), expires_at FROM NS.shared_documents
			WHERE kind = $1 AND expires_at <= $2 AND (expires_at, id) > ($3, $4) ORDER BY expires_at, id LIMIT $5`,
			string(kind), now, after.ExpiresAt, after.ID, limit)
		t.each(query, []any{&d.ID, &d.PlayerID, &d.ExpiresAt}, func() error {
			d.ExpiresAt = d.ExpiresAt.UTC()
			due = append(due, d)
			return nil
		})
	})
	return due, err
}
