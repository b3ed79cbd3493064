package query

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// MaxPageBytes bounds the JSON of a page's items, unless it has only one.
const MaxPageBytes = 1 << 20

type item[T any] struct {
	key   string
	value *T
	// bytes is the length of the value as JSON, so that a page is the same on every database.
	bytes int
}

// page gathers a page's items, in order, and then one more, which shows that there is a next page.
type page[T any] struct {
	items []item[T]
	limit int
}

// fitting counts the items that the page has room for.
func (p *page[T]) fitting() int {
	bytes := 0
	for i, item := range p.items {
		if bytes += item.bytes; i == p.limit || i > 0 && bytes > MaxPageBytes {
			return i
		}
	}
	return len(p.items)
}

func (p *page[T]) full() bool { return p.fitting() < len(p.items) }

// trim drops what follows the item to spare.
func (p *page[T]) trim() {
	p.items = slices.Delete(p.items, min(p.fitting()+1, len(p.items)), len(p.items))
}

// cut returns the items that fit, and the cursor for what follows them.
func (p *page[T]) cut() (values []T, next string) {
	values = make([]T, p.fitting())
	for i := range values {
		values[i] = *p.items[i].value
	}
	if len(values) < len(p.items) {
		next = base64.RawURLEncoding.EncodeToString([]byte(p.items[len(values)-1].key))
	}
	return values, next
}

// readPage reads up to span.Limit documents.
func readPage[T any](ctx context.Context, tables Tables, table Table, span Span) (page[T], error) {
	found, bytes := page[T]{limit: span.Limit}, 0
	span.Limit++
	for row, err := range scan[T](ctx, tables, table, span) {
		if err != nil {
			return found, err
		}
		text, err := json.Marshal(row.value)
		if err != nil {
			return found, err
		}
		row.bytes = len(text)
		found.items = append(found.items, row)
		if bytes += row.bytes; bytes > MaxPageBytes && found.full() {
			break
		}
	}
	return found, nil
}

var errBadCursor = badQuery("cursor is not one that this query returned")

// decodeCursor returns the key in a cursor, which must start with prefix, or "" for no cursor.
func decodeCursor(cursor, prefix string) (string, error) {
	key, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || cursor != "" && (!utf8.Valid(key) || slices.Contains(key, 0) || !strings.HasPrefix(string(key), prefix)) {
		return "", errBadCursor
	}
	return string(key), nil
}
