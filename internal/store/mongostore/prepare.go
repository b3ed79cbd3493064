package mongostore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/store"
)

// ErrUnsuitableServer means that waiting cannot help: the server lacks something that Satchel needs.
var ErrUnsuitableServer = errors.New("this MongoDB cannot run Satchel")

const wireVersionOfMongoDB8 = 25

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
		if err := s.CheckServer(ctx); err != nil {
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

// CheckServer fails with ErrUnsuitableServer, or with an outage.
func (s *Store) CheckServer(ctx context.Context) error {
	var hello struct {
		SetName        string `bson:"setName"`
		Message        string `bson:"msg"`
		MaxWireVersion int    `bson:"maxWireVersion"`
	}
	if err := s.db.RunCommand(ctx, equals("hello", 1)).Decode(&hello); err != nil {
		return err
	}
	if hello.SetName == "" && hello.Message != "isdbgrid" {
		return fmt.Errorf("%w: it is not a replica set, which transactions need; "+
			"start mongod with --replSet and run rs.initiate() (one member is enough)", ErrUnsuitableServer)
	}
	if hello.MaxWireVersion < wireVersionOfMongoDB8 {
		return fmt.Errorf("%w: it is older than 8.0", ErrUnsuitableServer)
	}
	return nil
}

// TransactionLifetime is how long the server lets a frozen processor's transaction block a takeover.
func (s *Store) TransactionLifetime(ctx context.Context) (time.Duration, error) {
	var reply struct {
		Seconds int `bson:"transactionLifetimeLimitSeconds"`
	}
	ask := bson.D{{Key: "getParameter", Value: 1}, {Key: "transactionLifetimeLimitSeconds", Value: 1}}
	err := s.db.Client().Database("admin").RunCommand(ctx, ask).Decode(&reply)
	return time.Duration(reply.Seconds) * time.Second, err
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
