package mongostore

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// ErrBadCursor means that a cursor did not come from a page of the same listing.
var ErrBadCursor = errors.New("the cursor is not one that this listing returned")

// Paging asks for up to Limit documents after Cursor, which is empty for the first page.
type Paging struct {
	Limit  int
	Cursor string
}

// Page is part of a listing. Next is the cursor of the page after it, or empty on the last.
type Page[T any] struct {
	Items []T
	Next  string
}

// place is where a document sorts. A listing uses the fields that its order names.
type place struct {
	Group  string    `json:"g,omitzero"`
	Time   time.Time `json:"t,omitzero"`
	Number int64     `json:"n,omitzero"`
	ID     string    `json:"i"`
}

// listing is a query in the order of an index, so that a late page costs what the first does.
type listing[T any] struct {
	collection string
	filter     bson.D
	// key gives the sort fields, in order, with their values at a place.
	key     func(place) bson.D
	placeOf func(T) place
	// index is named, since the planner would cache a choice that suits one player's data only.
	index bson.D
	// projection is nil for everything but the record of the last writer.
	projection bson.D
}

func keyByID(p place) bson.D { return equals("_id", p.ID) }

func (l listing[T]) page(ctx context.Context, s *Store, paging Paging) (Page[T], error) {
	filter, err := l.after(paging.Cursor)
	if err != nil {
		return Page[T]{}, err
	}
	var order bson.D
	for _, field := range l.key(place{}) {
		order = append(order, bson.E{Key: field.Key, Value: 1})
	}
	if l.projection == nil {
		l.projection = equals("writtenBy", 0)
	}
	found, err := findAll[T](ctx, s.db.Collection(l.collection), filter,
		options.Find().SetHint(l.index).SetSort(order).SetProjection(l.projection).SetLimit(int64(paging.Limit)+1))
	if err != nil || len(found) <= paging.Limit {
		return Page[T]{Items: found}, err
	}
	last, err := json.Marshal(l.placeOf(found[paging.Limit-1]))
	return Page[T]{Items: found[:paging.Limit], Next: base64.RawURLEncoding.EncodeToString(last)}, err
}

// after narrows the filter to what sorts past a cursor. Each branch of the $or repeats the whole
// filter, which lets MongoDB merge tight index ranges instead of sorting.
func (l listing[T]) after(cursor string) (bson.D, error) {
	if cursor == "" {
		return l.filter, nil
	}
	var last place
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(text, &last) != nil || last.ID == "" {
		return nil, ErrBadCursor
	}
	key := l.key(last)
	branches := make([]bson.D, len(key))
	for i, field := range key {
		later := slices.Concat(key[:i], equals(field.Key, equals("$gt", field.Value)))
		branches[i] = equals("$and", []bson.D{l.filter, later})
	}
	return equals("$or", branches), nil
}

// inSnapshot runs reads that all see the same committed moment. Unlike a transaction, that costs
// no round trip of its own.
func (s *Store) inSnapshot(ctx context.Context, read func(context.Context) error) error {
	return s.db.Client().UseSessionWithOptions(ctx, options.Session().SetSnapshot(true), read)
}

// findByID returns nil if there is no such document.
func findByID[T any](ctx context.Context, collection *mongo.Collection, id string) (*T, error) {
	found, err := findAll[*T](ctx, collection, equals("_id", id))
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}
