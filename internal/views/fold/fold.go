// Package fold is the logic of the built-in views, for every database. A view folds a batch of events
// into a Change, with no I/O, and the change goes to a database's Writer.
//
// To add a view: declare its documents and queries in package query, write its fold here, most
// simply as sums in query.SeriesTable, and list it in pkg/projection/views and the projector.
package fold

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// View is a built-in view.
type View struct {
	Name   string
	Tables []query.Table
	// Fold gets each partition's events in order, and the partitions interleaved in any order.
	Fold func(batch []*events.Event) (Change, error)
}

// Apply folds a batch and writes the change.
func (v View) Apply(ctx context.Context, w Writer, batch []*events.Event) error {
	change, err := v.Fold(batch)
	if err != nil {
		return err
	}
	return change.Write(ctx, w)
}

// Change is what a batch does to a view. It is written once.
type Change interface {
	Write(ctx context.Context, w Writer) error
}

// Writer is one copy's tables, in a transaction beside which no other writes to them. It takes one
// call at a time, never with an empty list.
type Writer interface {
	// Get returns the documents that exist of some keys, in any order.
	Get(ctx context.Context, table query.Table, keys []string) iter.Seq2[query.Stored, error]
	// Put adds rows, or replaces those with the same keys. A table of kind Appended only adds.
	Put(ctx context.Context, table query.Table, rows []Row) error
	// InsertRuns adds to query.RunsTable.
	InsertRuns(ctx context.Context, runs []query.AuditRun) error
}

// Row is a document to store.
type Row struct {
	Key string
	// Ends is when the row's time to live starts. A row with none does not expire.
	Ends  time.Time
	Value any
}

// callRows keeps one call to a Writer well within a database's limit on a message.
const callRows = 5000

func load[T any](ctx context.Context, w Writer, table query.Table, keys []string, each func(key string, value T)) error {
	for part := range slices.Chunk(keys, callRows) {
		for stored, err := range w.Get(ctx, table, part) {
			if err != nil {
				return err
			}
			var value T
			if err := stored.Decode(&value); err != nil {
				return err
			}
			each(stored.Key, value)
		}
	}
	return nil
}

func put(ctx context.Context, w Writer, table query.Table, rows []Row) error {
	for part := range slices.Chunk(rows, callRows) {
		if err := w.Put(ctx, table, part); err != nil {
			return err
		}
	}
	return nil
}

// changes are written in order.
type changes []Change

func (all changes) Write(ctx context.Context, w Writer) error {
	for _, change := range all {
		if err := change.Write(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// later is a change that is known only once those before it have been written.
type later func() Change

func (l later) Write(ctx context.Context, w Writer) error { return l().Write(ctx, w) }

// additions are rows that depend on nothing stored.
type additions struct {
	table query.Table
	rows  []Row
}

func (a additions) Write(ctx context.Context, w Writer) error { return put(ctx, w, a.table, a.rows) }
