package mongostore

import (
	"cmp"
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/store"
)

type settingsDocument struct {
	Format     format.Format `bson:"format"`
	Partitions int           `bson:"partitions"`
	Secret     []byte        `bson:"secret"`
}

var settingsID = equals("_id", "settings")

// Prepare implements store.Store. The settings are written last, so finding them means that the
// rest exists.
func (s *Store) Prepare(ctx context.Context, fresh store.Settings) (store.Settings, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute) // an index may have to be built
	defer cancel()
	found, err := s.readSettings(ctx)
	if err != nil {
		return store.Settings{}, err
	}
	if found == nil || !s.schemaChecked.Load() {
		if err := s.checkSuitable(ctx); err != nil {
			return store.Settings{}, err
		}
		if err := s.createSchema(ctx); err != nil {
			return store.Settings{}, err
		}
		s.schemaChecked.Store(true)
	}
	if found == nil {
		if err := s.createPartitions(ctx, fresh.Partitions); err != nil {
			return store.Settings{}, err
		}
		found = new(settingsDocument(fresh))
		err := s.db.Collection(settings).FindOneAndUpdate(ctx, settingsID, equals("$setOnInsert", *found),
			options.FindOneAndUpdate().SetUpsert(true).SetReturnDocument(options.After)).Decode(found)
		if err = cmp.Or(err, s.checkFormat(found.Format)); err != nil {
			return store.Settings{}, err
		}
	}
	return store.Settings(*found), s.fenceEarlierFormats(ctx, found.Format)
}

// readSettings returns nil for a database that was never prepared.
func (s *Store) readSettings(ctx context.Context) (*settingsDocument, error) {
	found, err := findAll[settingsDocument](ctx, s.db.Collection(settings), settingsID)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], s.checkFormat(found[0].Format)
}

// upsertAll applies one update to the documents numbered from 0, creating those that are missing.
func (s *Store) upsertAll(ctx context.Context, collection string, count int, update bson.D) error {
	writes := make([]mongo.WriteModel, count)
	for number := range writes {
		writes[number] = mongo.NewUpdateOneModel().SetFilter(equals("_id", number)).SetUpdate(update).SetUpsert(true)
	}
	_, err := s.db.Collection(collection).BulkWrite(ctx, writes)
	return err
}

func (s *Store) createPartitions(ctx context.Context, count int) error {
	if err := s.upsertAll(ctx, published, count, equals("$setOnInsert", markFields{})); err != nil {
		return err
	}
	return s.upsertAll(ctx, partitions, count, equals("$setOnInsert", partitionFields{}))
}
