package mongostore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/store"
)

type progressFields struct {
	Log      string `bson:"log"`
	Offset   int64  `bson:"offset"`
	Position int64  `bson:"position"`
	Stuck    string `bson:"stuck"`
}

type partitionFields struct {
	Token     string         `bson:"token"`
	Replaying bool           `bson:"replaying"`
	Stopped   string         `bson:"stopped,omitempty"`
	Format    format.Format  `bson:"format,omitempty"`
	Progress  progressFields `bson:",inline"`
}

// markFields are kept apart from the partition, where writing them would abort its owner's
// transaction.
type markFields struct {
	Position int64 `bson:"position"`
	Offset   int64 `bson:"offset"`
}

// markDocument also keeps how far the ledger is trimmed, for the same reason.
type markDocument struct {
	Mark    markFields `bson:",inline"`
	Trimmed int64      `bson:"trimmed"`
}

type numbered[T partitionFields | markDocument] struct {
	Number int `bson:"_id"`
	Fields T   `bson:",inline"`
}

func findNumbered[T partitionFields | markDocument](ctx context.Context, collection *mongo.Collection) ([]numbered[T], error) {
	return findAll[numbered[T]](ctx, collection, equals("_id", equals("$gte", 0)), options.Find().SetSort(ascending("_id")))
}

// Partitions implements store.Store. Marks are read first, so none is past its partition's position.
func (s *Store) Partitions(ctx context.Context) ([]store.Partition, error) {
	// A mark is a fact about Kafka, and stays true if a failover undoes it. Lanes wait on marks, and
	// a majority read would see one only after the next journal flush.
	marks, err := findNumbered[markDocument](ctx, s.db.Collection(published, options.Collection().SetReadConcern(readconcern.Local())))
	if err != nil {
		return nil, err
	}
	found, err := findNumbered[partitionFields](ctx, s.db.Collection(partitions))
	if err != nil {
		return nil, err
	}
	if len(marks) != len(found) {
		if !slices.ContainsFunc(marks, func(m numbered[markDocument]) bool { return m.Fields != markDocument{} }) &&
			!slices.ContainsFunc(found, func(p numbered[partitionFields]) bool { return p.Fields != partitionFields{} }) {
			return nil, nil // Prepare is still making them
		}
		return nil, fmt.Errorf("%s is half made or half restored: it has %d partitions and %d published marks",
			s.db.Name(), len(found), len(marks))
	}
	all := make([]store.Partition, len(found))
	for i, p := range found {
		p.Fields.Progress.Stuck = cmp.Or(p.Fields.Progress.Stuck, p.Fields.Stopped)
		all[i] = store.Partition{
			Number: p.Number, Token: p.Fields.Token, Replaying: p.Fields.Replaying,
			Progress: store.Progress(p.Fields.Progress), Published: store.Published(marks[i].Fields.Mark), Trimmed: marks[i].Fields.Trimmed,
		}
	}
	return all, nil
}

// TakeOver implements store.Store.
func (s *Store) TakeOver(ctx context.Context, numbers []int, token string, active format.Format) error {
	defer s.forgetLayout()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	s.endAbandoned(ctx)
	go s.keepEndingAbandoned(ctx)
	return updateEach(ctx, s, numbers, freeAt(active),
		append(equals("$set", bson.D{{Key: "token", Value: token}, {Key: "stuck", Value: ""}}), clearStop))
}

// RecordPublished implements store.Store.
func (s *Store) RecordPublished(ctx context.Context, marks map[int]store.Published) error {
	return s.writeMarks(ctx, marks, "$lt", &writeconcern.WriteConcern{W: 1})
}

// LowerPublished implements store.Store.
func (s *Store) LowerPublished(ctx context.Context, marks map[int]store.Published) error {
	return s.writeMarks(ctx, marks, "$gte", writeconcern.Majority())
}

// writeMarks replaces each mark whose stored position stands in relation to the new one.
func (s *Store) writeMarks(ctx context.Context, marks map[int]store.Published, relation string, concern *writeconcern.WriteConcern) error {
	if len(marks) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var writes []mongo.WriteModel
	for number, mark := range marks {
		filter := bson.D{{Key: "_id", Value: number}, {Key: "position", Value: equals(relation, mark.Position)}}
		// UpdateMany is no retryable write, so it leaves the pooled session's record alone. The session's
		// next transaction may read from before an unreplicated write, and would conflict on that record.
		writes = append(writes, mongo.NewUpdateManyModel().SetFilter(filter).SetUpdate(equals("$set", markFields(mark))))
	}
	_, err := s.db.Collection(published, options.Collection().SetWriteConcern(concern)).BulkWrite(ctx, writes)
	return err
}
