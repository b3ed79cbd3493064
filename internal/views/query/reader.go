// Package query holds the documents of the built-in views and the queries that read them.
// The code that writes them is in pkg/projection/views.
//
// Lists in results are never nil. A query fails with [ErrBadQuery] if the caller must change it,
// and with [ErrNotBuilt] if no projector has run its view.
package query

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/views/copies"
)

// The built-in views.
const (
	AuditView      = "audit"
	ProvenanceView = "provenance"
	TransfersView  = "transfers"
	EconomyView    = "economy"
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
type Reader struct{ registry copies.Registry }

// NewReader reads the views in db. It does no I/O.
func NewReader(db *mongo.Database) *Reader { return &Reader{copies.Registry{DB: db}} }

func (r *Reader) collection(ctx context.Context, view, name string) (*mongo.Collection, error) {
	serving, err := r.registry.Serving(ctx, view)
	if err != nil {
		return nil, err
	}
	return serving.Collection(r.registry.DB, name), nil
}

// find decodes all that a filter matches in a collection of a view's serving copy.
func find[T any](ctx context.Context, r *Reader, view, name string, filter bson.M, opts *options.FindOptionsBuilder) ([]T, error) {
	collection, err := r.collection(ctx, view, name)
	if err != nil {
		return nil, err
	}
	cursor, err := collection.Find(ctx, filter, opts)
	if err != nil {
		return nil, err
	}
	found := []T{}
	err = cursor.All(ctx, &found)
	return found, err
}

func byID() *options.FindOptionsBuilder { return options.Find().SetSort(bson.M{"_id": 1}) }

// No id or label holds a control character, so keys joined by one are unambiguous and sort by part.
const (
	separator      = "\x1f"
	afterSeparator = "\x20"
)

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

var errBadCursor = badQuery("cursor is not one that this query returned")

func encodeCursor(key string) string { return base64.RawURLEncoding.EncodeToString([]byte(key)) }

// decodeCursor returns the key in a cursor, which must start with prefix, or "" for no cursor.
func decodeCursor(cursor, prefix string) (string, error) {
	key, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || cursor != "" && (!utf8.Valid(key) || !strings.HasPrefix(string(key), prefix)) {
		return "", errBadCursor
	}
	return string(key), nil
}

// cut shortens a list read with one row to spare, and returns the cursor for what follows.
func cut[T any](rows []T, limit int, key func(T) string) (page []T, next string) {
	if len(rows) <= limit {
		return rows, ""
	}
	return rows[:limit], encodeCursor(key(rows[limit-1]))
}
