package mongoviews

import (
	"context"
	"errors"
	"iter"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/views/fold"
	"github.com/satchel/satchel/internal/views/query"
)

// Tables gives a copy's collections by name. It implements fold.Writer and query.Tables, in the
// transaction or snapshot that the context carries.
type Tables func(name string) *mongo.Collection

// replyRows is how many documents one reply holds.
const replyRows = 1000

func (t Tables) collection(table query.Table) *mongo.Collection {
	return t(table.Name).Clone(withCodecs)
}

// find yields its cursor at each document.
func (t Tables) find(ctx context.Context, table query.Table, filter bson.M, opts *options.FindOptionsBuilder) iter.Seq2[*mongo.Cursor, error] {
	return func(yield func(*mongo.Cursor, error) bool) {
		cursor, err := t.collection(table).Find(ctx, filter, opts)
		if err != nil {
			yield(nil, err)
			return
		}
		defer cursor.Close(ctx)
		for cursor.Next(ctx) {
			if !yield(cursor, nil) {
				return
			}
		}
		if err := cursor.Err(); err != nil {
			yield(nil, err)
		}
	}
}

func keyed(found iter.Seq2[*mongo.Cursor, error]) iter.Seq2[query.Stored, error] {
	return func(yield func(query.Stored, error) bool) {
		for cursor, err := range found {
			var stored query.Stored
			if err == nil {
				stored = query.Stored{Key: cursor.Current.Lookup("_id").StringValue(), Decode: cursor.Decode}
			}
			if !yield(stored, err) {
				return
			}
		}
	}
}

func (t Tables) Get(ctx context.Context, table query.Table, keys []string) iter.Seq2[query.Stored, error] {
	return keyed(t.find(ctx, table, bson.M{"_id": bson.M{"$in": keys}}, options.Find().SetBatchSize(int32(len(keys)+1))))
}

func (t Tables) Put(ctx context.Context, table query.Table, rows []fold.Row) error {
	documents, err := encode(rows)
	if err != nil {
		return err
	}
	writes := make([]mongo.WriteModel, len(rows))
	for i, document := range documents {
		if table.Kind == query.Appended {
			writes[i] = mongo.NewInsertOneModel().SetDocument(document)
		} else {
			writes[i] = mongo.NewReplaceOneModel().SetFilter(bson.M{"_id": rows[i].Key}).SetReplacement(document).SetUpsert(true)
		}
	}
	_, err = t(table.Name).BulkWrite(ctx, writes)
	return err
}

func (t Tables) Scan(ctx context.Context, table query.Table, span query.Span) iter.Seq2[query.Stored, error] {
	order := 1
	if span.Backward {
		order = -1
	}
	return keyed(t.find(ctx, table, bson.M{"_id": bson.M{"$gte": span.From, "$lt": span.Before}},
		options.Find().SetSort(bson.M{"_id": order}).SetLimit(int64(span.Limit)).SetBatchSize(replyRows)))
}

func (t Tables) Tagged(ctx context.Context, table query.Table, tag query.Tag, limit int) iter.Seq2[query.Stored, error] {
	// Left to itself, the planner may scan the ids to spare itself the sort.
	return keyed(t.find(ctx, table, bson.M{"tags": tag}, options.Find().SetHint(byTag).SetSort(bson.M{"_id": 1}).SetLimit(int64(limit))))
}

func (t Tables) LeadingPages(ctx context.Context, roster string, n int) (pages []query.Page, err error) {
	cursor, err := t.collection(query.PagesTable).Find(ctx, bson.M{"table": roster}, options.Find().SetSort(leadingFirst).SetLimit(int64(n)))
	if err == nil {
		err = cursor.All(ctx, &pages)
	}
	return pages, err
}

func (t Tables) Walk(ctx context.Context, q query.TransferQuery) (reached []query.Transfer, err error) {
	near, far := "from", "to"
	if q.Direction == query.In {
		near, far = far, near
	}
	wanted := bson.M{}
	if q.Asset != "" {
		wanted["asset"] = q.Asset
	}
	if !q.Since.IsZero() {
		wanted["last"] = bson.M{"$gte": q.Since}
	}
	listed, order := bson.M{}, bson.D{{Key: "hop", Value: 1}, {Key: "last", Value: -1}, {Key: "_id", Value: 1}}
	if q.Largest {
		order = bson.D{{Key: "amount", Value: -1}, {Key: "_id", Value: 1}}
	}
	if q.MinAmount > 0 {
		listed["amount"] = bson.M{"$gte": q.MinAmount}
	}
	if after := q.After; after.Key != "" {
		listed["$or"] = bson.A{bson.M{"amount": bson.M{"$lt": after.Amount}}, bson.M{"amount": after.Amount, "_id": bson.M{"$gt": after.Key}}}
	}
	edges := t.collection(query.EdgesTable)
	cursor, err := edges.Aggregate(ctx, bson.A{
		bson.M{"$match": bson.M{near: q.Account}},
		bson.M{"$limit": 1},
		bson.M{"$graphLookup": bson.M{
			"from": edges.Name(), "startWith": "$" + near, "connectFromField": far, "connectToField": near,
			"maxDepth": q.Hops - 1, "depthField": "hop", "restrictSearchWithMatch": wanted, "as": "edge",
		}},
		bson.M{"$unwind": "$edge"},
		bson.M{"$replaceWith": "$edge"},
		bson.M{"$match": listed},
		bson.M{"$sort": order},
		bson.M{"$limit": q.Limit},
		bson.M{"$set": bson.M{"hop": bson.M{"$add": bson.A{"$hop", 1}}}},
	})
	if err == nil {
		err = cursor.All(ctx, &reached)
	}
	const outOfMemory = 40099
	switch {
	case hasCode(err, outOfMemory):
		return nil, query.ErrWalkTooLarge
	case mongo.IsTimeout(err):
		return nil, errors.Join(context.DeadlineExceeded, err)
	}
	return reached, err
}
