package mongostore

import (
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// pageBatch is how many documents a page fetches at once. MongoDB cannot bound a reply by less
// than 16 MiB, so this is what keeps a page of large documents from loading far more than it shows.
const pageBatch = 17

// listing is a query in the order of an index, so that a late page costs what the first does.
type listing[D state.Document] struct {
	collection string
	filter     bson.D
	// key gives the sort fields, in order, with their values at a place.
	key func(store.Place) bson.D
	// index is named, since the planner would cache a choice that suits one player's data only.
	index bson.D
	// projection is nil for everything.
	projection bson.D
}

func keyByID(p store.Place) bson.D { return equals("_id", p.ID) }

func (l listing[D]) page(ctx context.Context, s *Store, paging store.Paging) (store.Page[D], error) {
	last, err := paging.After()
	if err != nil {
		return store.Page[D]{}, err
	}
	var order bson.D
	for _, field := range l.key(store.Place{}) {
		order = append(order, bson.E{Key: field.Key, Value: 1})
	}
	find := options.Find().SetHint(l.index).SetSort(order).SetLimit(int64(paging.Limit) + 1).SetBatchSize(pageBatch)
	if l.projection != nil {
		find.SetProjection(l.projection)
	}
	cursor, err := s.db.Collection(l.collection).Find(ctx, l.after(last), find)
	if err != nil {
		return store.Page[D]{}, err
	}
	defer func() { _ = cursor.Close(ctx) }()
	return store.FillPage(paging, func(yield func(D, error) bool) {
		var none D
		for cursor.Next(ctx) {
			document := none
			if err := cursor.Decode(&document); !yield(document, err) {
				return
			}
		}
		if err := cursor.Err(); err != nil {
			yield(none, err)
		}
	})
}

// after narrows the filter to what sorts past a place. Each branch of the $or repeats the whole
// filter, which lets MongoDB merge tight index ranges instead of sorting.
func (l listing[D]) after(last *store.Place) bson.D {
	if last == nil {
		return l.filter
	}
	key := l.key(*last)
	branches := make([]bson.D, len(key))
	for i, field := range key {
		later := slices.Concat(key[:i], equals(field.Key, equals("$gt", field.Value)))
		branches[i] = equals("$and", []bson.D{l.filter, later})
	}
	return equals("$or", branches)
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
