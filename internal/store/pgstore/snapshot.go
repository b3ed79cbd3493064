package pgstore

import (
	"context"
	"errors"
	"math"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/store"
)

// scanning reads whole tables, for as long as that takes.
var scanning = mode{reading.isolation, "set_config('statement_timeout', '0', true), set_config('TimeZone', 'UTC', true)"}

// Snapshot implements store.Snapshotter. It blocks nobody, but vacuum waits for it.
func (s *Store) Snapshot(ctx context.Context, visit func(store.Stored) error) ([]store.Progress, error) {
	if active, err := s.Format(ctx); err != nil || active == 0 {
		return nil, err
	}
	session := session{store: s, timeout: math.MaxInt64}
	defer session.end(ctx)
	var partitions []store.Partition
	err := session.send(ctx, func(t *trip) {
		t.begin(scanning)
		t.partitions(&partitions)
		t.ownedDocuments(ctx, visit, "")
		var row storedRow
		var filed []byte
		query := t.add("SELECT " + documentColumns + ", (SELECT to_json(f) FROM (SELECT " + filingColumns + ") f) FROM NS.shared_documents")
		t.each(query, append(row.destinations(), &filed), func() error { return visit(row.checked(filed)) })
		t.commit()
	})
	return column(partitions, func(p *store.Partition) store.Progress { return p.Progress }), err
}

// checked also holds a row's other columns against its body, since queries trust them.
func (r *storedRow) checked(filed []byte) store.Stored {
	document, err := r.decode()
	if err != nil {
		return store.Stored{Unreadable: err}
	}
	var stored filing
	if err := json.Unmarshal(filed, &stored); err != nil {
		return store.Stored{Unreadable: r.malformed(err)}
	}
	if !reflect.DeepEqual(stored.inUTC(), fileDocument(document).inUTC()) {
		return store.Stored{Unreadable: r.malformed(errors.New("its other columns do not agree with its body"))}
	}
	return store.Stored{Shared: document}
}

func (f filing) inUTC() filing {
	f.UpdatedAt = f.UpdatedAt.UTC()
	if f.ExpiresAt != nil {
		f.ExpiresAt = new(f.ExpiresAt.UTC())
	}
	if f.SentAt != nil {
		f.SentAt = new(f.SentAt.UTC())
	}
	return f
}
