// Package query holds the documents of the built-in views and the queries that read them.
// Package fold makes the documents, and a [Source] keeps them.
//
// Lists in results are never nil. A query fails with [ErrBadQuery] if the caller must change it,
// and with [ErrNotBuilt] if no projector has run its view.
package query

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/satchel/satchel/internal/views/copies"
)

// The built-in views.
const (
	AuditView      = "audit"
	ProvenanceView = "provenance"
	TransfersView  = "transfers"
	EconomyView    = "economy"
	SalesView      = "sales"
	IDsView        = "ids"
)

var (
	// ErrBadQuery is wrapped by errors whose text says what to change in the query.
	ErrBadQuery = errors.New("bad query")
	// ErrNotFound means that the view knows no such instance.
	ErrNotFound = errors.New("not found")
	// ErrNotBuilt means that no projector has ever run the view.
	ErrNotBuilt = copies.ErrNotBuilt
)

// Reader queries the serving copy of each view. It is safe for concurrent use.
type Reader struct{ source Source }

// NewReader does no I/O.
func NewReader(source Source) *Reader { return &Reader{source} }

// read runs a query on one moment of a view's serving copy.
func read[T any](ctx context.Context, r *Reader, view string, query func(context.Context, Tables) (T, error)) (result T, err error) {
	err = r.source.Read(ctx, view, func(ctx context.Context, tables Tables) (err error) {
		result, err = query(ctx, tables)
		return err
	})
	return result, err
}

// No id or label holds a control character, so keys joined by one are unambiguous and sort by part.
const (
	separator      = "\x1f"
	afterSeparator = "\x20"
)

// following is the least key above another, since none holds a NUL.
func following(key string) string { return key + "\x01" }

// Key joins the parts of a compound id.
func Key(parts ...string) string { return strings.Join(parts, separator) }

func badQuery(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrBadQuery, fmt.Sprintf(format, args...))
}

// checkText refuses text that no id or label could be.
func checkText(name, text string) error {
	// An asset or account is a kind and an id of up to 128 bytes.
	const longest = 160
	if len(text) > longest || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return badQuery("%s must be at most %d bytes of UTF-8 with no control character", name, longest)
	}
	return nil
}

func requireText(name, text string) error {
	if text == "" {
		return badQuery("%s is required", name)
	}
	return checkText(name, text)
}

func requireAsset(asset string) error {
	if !strings.HasPrefix(asset, "currency:") && !strings.HasPrefix(asset, "item:") {
		return badQuery(`asset must be "currency:" or "item:" and an id, as in currency:gold`)
	}
	return checkText("asset", asset)
}

func checkAsset(asset string) error {
	if asset == "" {
		return nil
	}
	return requireAsset(asset)
}

// bounded gives a number its default if it is zero, and refuses one out of range.
func bounded(name string, n *int, byDefault, most int) error {
	if *n < 0 || *n > most {
		return badQuery("%s must be from 1 to %d", name, most)
	}
	if *n == 0 {
		*n = byDefault
	}
	return nil
}
