package staffstore

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
)

type onMongo struct{ records *mongo.Collection }

// OnMongo keeps the records in a database of their own.
func OnMongo(db *mongo.Database) Store {
	return onMongo{db.Collection("records", options.Collection().
		SetReadPreference(readpref.Primary()).SetReadConcern(readconcern.Majority()).SetWriteConcern(writeconcern.Majority()))}
}

func (s onMongo) Prepare(ctx context.Context) error {
	_, err := s.records.Indexes().CreateMany(ctx, []mongo.IndexModel{
		{Keys: bson.D{{Key: "expiresAt", Value: 1}}},
		{Keys: bson.D{{Key: "list", Value: 1}, {Key: "expiresAt", Value: -1}}},
	})
	return err
}

func unexpired() bson.M { return bson.M{"$gt": time.Now()} }

func (s onMongo) Get(ctx context.Context, id string) (record Record, err error) {
	err = s.records.FindOne(ctx, bson.M{"_id": id, "expiresAt": unexpired()}).Decode(&record)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return Record{ID: id}, nil
	}
	return record, err
}

func (s onMongo) Put(ctx context.Context, record Record) error {
	was := record.Version
	record.Version++
	if was > 0 {
		result, err := s.records.ReplaceOne(ctx, bson.M{"_id": record.ID, "version": was}, record)
		if err == nil && result.MatchedCount == 0 {
			return ErrChanged
		}
		return err
	}
	if _, err := s.records.DeleteMany(ctx, bson.M{"expiresAt": bson.M{"$lte": time.Now()}}); err != nil {
		return err
	}
	_, err := s.records.InsertOne(ctx, record)
	if mongo.IsDuplicateKeyError(err) {
		return ErrChanged
	}
	return err
}

func (s onMongo) Delete(ctx context.Context, id string) error {
	_, err := s.records.DeleteOne(ctx, bson.M{"_id": id})
	return err
}

func (s onMongo) List(ctx context.Context, list string, limit int) (records []Record, err error) {
	cursor, err := s.records.Find(ctx, bson.M{"list": list, "expiresAt": unexpired()},
		options.Find().SetSort(bson.D{{Key: "expiresAt", Value: -1}}).SetLimit(int64(limit)))
	if err != nil {
		return nil, err
	}
	err = cursor.All(ctx, &records)
	return records, err
}
