package mongostore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// SaveCatalog implements store.Store.
func (s *Store) SaveCatalog(ctx context.Context, hash string, text []byte) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := s.db.Collection(catalogs).UpdateByID(ctx, hash, bson.D{
		{Key: "$setOnInsert", Value: equals("text", text)},
		{Key: "$currentDate", Value: equals("usedAt", true)},
	}, options.UpdateOne().SetUpsert(true))
	return err
}

// EachCatalog implements store.Store.
func (s *Store) EachCatalog(ctx context.Context, visit func([]byte)) error {
	cursor, err := s.db.Collection(catalogs).Find(ctx, bson.D{}, options.Find().SetSort(ascending("usedAt")))
	if err != nil {
		return err
	}
	defer cursor.Close(ctx)
	for cursor.Next(ctx) {
		_, text, _ := cursor.Current.Lookup("text").BinaryOK()
		visit(text)
	}
	return cursor.Err()
}

// Catalog implements store.CatalogReader.
func (s *Store) Catalog(ctx context.Context, hash string) ([]byte, error) {
	return s.catalogText(ctx, equals("_id", hash), options.Find())
}

// LatestCatalog implements store.CatalogReader.
func (s *Store) LatestCatalog(ctx context.Context) ([]byte, error) {
	return s.catalogText(ctx, bson.D{}, options.Find().SetSort(equals("usedAt", -1)).SetLimit(1))
}

func (s *Store) catalogText(ctx context.Context, filter bson.D, find *options.FindOptionsBuilder) ([]byte, error) {
	type document struct {
		Text []byte `bson:"text"`
	}
	found, err := findAll[document](ctx, s.db.Collection(catalogs), filter, find)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0].Text, nil
}

// LatestCatalogHash implements store.CatalogReader.
func (s *Store) LatestCatalogHash(ctx context.Context) (string, error) {
	type document struct {
		Hash string `bson:"_id"`
	}
	found, err := findAll[document](ctx, s.db.Collection(catalogs), bson.D{},
		options.Find().SetSort(equals("usedAt", -1)).SetLimit(1).SetProjection(ascending("_id")))
	if len(found) == 0 {
		return "", err
	}
	return found[0].Hash, err
}
