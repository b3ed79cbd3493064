package query

import (
	"context"
	"iter"

	"github.com/satchel/satchel/internal/views/copies"
)

// Table is one of a copy's collections or tables.
type Table struct {
	Name string
	Kind Kind
	// Expires says that the view's time to live applies to it.
	Expires bool
}

// Kind says how a table is written and searched. All but Runs hold documents under keys, which sort
// by their bytes. A document is a struct with bson and json tags.
type Kind int

const (
	// Keyed holds documents that are replaced, and Appended those that are written once.
	Keyed Kind = iota
	Appended
	// Edges holds [Transfer] documents, for [Tables.Walk].
	Edges
	// Pages holds [Page] documents, for [Tables.LeadingPages].
	Pages
	// Runs holds [AuditRun] documents, for [Tables.Runs].
	Runs
	// Tagged holds [Tags] documents, for [Tables.Tagged].
	Tagged
)

var (
	RunsTable  = Table{Name: "entries", Kind: Runs, Expires: true}
	StepsTable = Table{Name: "steps", Kind: Appended}
	EdgesTable = Table{Name: "edges", Kind: Edges}
	// SeriesTable holds the buckets of a view's series, under the keys that [Series.BucketID] makes.
	SeriesTable   = Table{Name: "series", Expires: true}
	AssetsTable   = Table{Name: "assets"}
	RostersTable  = Table{Name: "tables"}
	PagesTable    = Table{Name: "pages", Kind: Pages}
	TagsTable     = Table{Name: "tags", Kind: Tagged}
	AccountsTable = Table{Name: "accounts", Kind: Tagged}
)

// Source is a database of views.
type Source interface {
	copies.Lister
	// Read passes one moment of a view's serving copy to read, or fails with ErrNotBuilt.
	Read(ctx context.Context, view string, read func(context.Context, Tables) error) error
}

// Tables reads one copy, one call at a time. Sequences hold few documents in memory at once.
type Tables interface {
	// Scan returns a span of a table, by key.
	Scan(ctx context.Context, table Table, span Span) iter.Seq2[Stored, error]
	// Runs returns the Last and Entries of the runs that q selects, the highest Last first. It may
	// also return some that lack an attribute.
	Runs(ctx context.Context, q RunQuery) iter.Seq2[AuditRun, error]
	// Walk returns up to q.Limit transfers in one direction: by hop and then the latest first, or the largest
	// first if q asks, and then by key. It may fail with ErrWalkTooLarge.
	Walk(ctx context.Context, q TransferQuery) ([]Transfer, error)
	// Tagged returns up to limit of the documents that have a tag, by key.
	Tagged(ctx context.Context, table Table, tag Tag, limit int) iter.Seq2[Stored, error]
	// LeadingPages returns up to n pages of a roster: the highest Top first, then by TopPlayer.
	LeadingPages(ctx context.Context, roster string, n int) ([]Page, error)
}

// Span is the keys from From up to Before.
type Span struct {
	From, Before string
	Backward     bool
	// Limit is the most to return, unless it is zero.
	Limit int
}

// Stored is a document of a sequence. It lasts until the next.
type Stored struct {
	Key    string
	Decode func(into any) error
}

// scan decodes a span. A document with a complete method is then told its key.
func scan[T any](ctx context.Context, tables Tables, table Table, span Span) iter.Seq2[item[T], error] {
	return func(yield func(item[T], error) bool) {
		for stored, err := range tables.Scan(ctx, table, span) {
			value := new(T)
			if err == nil {
				err = stored.Decode(value)
			}
			if partial, ok := any(value).(interface{ complete(key string) }); ok {
				partial.complete(stored.Key)
			}
			if !yield(item[T]{key: stored.Key, value: value}, err) {
				return
			}
		}
	}
}

func readAll[T any](ctx context.Context, tables Tables, table Table, span Span) ([]T, error) {
	all := []T{}
	for row, err := range scan[T](ctx, tables, table, span) {
		if err != nil {
			return nil, err
		}
		all = append(all, *row.value)
	}
	return all, nil
}
