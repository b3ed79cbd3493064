package mongostore

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/internal/store"
)

// Foreign reports whether the database holds a collection that is not part of Satchel's state.
func (s *Store) Foreign(ctx context.Context) (bool, error) {
	known := []string{"system.profile"}
	for _, c := range schema() {
		known = append(known, c.collection)
	}
	others, err := s.db.ListCollectionNames(ctx, equals("name", equals("$nin", known)))
	return len(others) > 0, err
}

// BeginReplay implements store.Restorer.
func (s *Store) BeginReplay(ctx context.Context, numbers []int, token string) error {
	defer s.forgetLayout()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := updateEach(ctx, s, numbers, nil,
		append(equals("$set", bson.D{{Key: "token", Value: token}, {Key: "replaying", Value: true}, {Key: "stuck", Value: ""}}), clearStop))
	if err != nil {
		return err
	}
	return s.fenceDeletions(ctx)
}

// EndReplay implements store.Restorer.
func (s *Store) EndReplay(ctx context.Context, token string, rebuilt []store.Partition) error {
	var numbers []int
	var writes []mongo.ClientBulkWrite
	for _, p := range rebuilt {
		numbers = append(numbers, p.Number)
		writes = append(writes,
			s.write(published, &mongo.ClientUpdateOneModel{Filter: equals("_id", p.Number), Update: equals("$set", markFields(p.Published))}),
			s.write(partitions, &mongo.ClientUpdateOneModel{Filter: equals("_id", p.Number), Update: equals("$set", progressFields(p.Progress))}))
	}
	writes = append(writes, s.endReplaying(numbers))
	return s.whileHolding(ctx, numbers, token, func() error {
		drops, err := s.endLedger(ctx, rebuilt)
		if err != nil {
			return err
		}
		return s.writeFenced(ctx, numbers, token, append(drops, writes...))
	})
}

// replayTries bounds the retries of a step that collides with a fenced writer's last writes.
const replayTries = 5

// whileHolding runs a step if token holds the partitions, and again after an error that allows it.
func (s *Store) whileHolding(ctx context.Context, numbers []int, token string, step func() error) (err error) {
	for range replayTries {
		held, findErr := findAll[numbered[partitionFields]](ctx, s.db.Collection(partitions),
			append(oneOf("_id", numbers), bson.E{Key: "token", Value: token}))
		if findErr != nil {
			return findErr
		}
		lost := map[int]bool{}
		for _, number := range numbers {
			lost[number] = true
		}
		for _, partition := range held {
			delete(lost, partition.Number)
		}
		if len(lost) > 0 {
			return &store.FencedError{Partitions: slices.Sorted(maps.Keys(lost))}
		}
		if err = step(); !store.Repeatable(err) {
			break
		}
	}
	return err
}

// writeFenced commits writes only if token still holds the partitions. Whatever replaces or
// deletes a partition's documents goes through here: a replay that froze and was superseded must
// not undo what has been committed since.
func (s *Store) writeFenced(ctx context.Context, numbers []int, token string, writes []mongo.ClientBulkWrite) error {
	begun, err := s.Begin(ctx)
	if err != nil {
		return err
	}
	defer begun.Abort(ctx)
	t, _ := begun.(*tx)
	var hold []mongo.ClientBulkWrite
	for _, operator := range []string{"$set", "$unset"} {
		hold = append(hold, s.write(partitions, &mongo.ClientUpdateManyModel{
			Filter: append(oneOf("_id", numbers), bson.E{Key: "token", Value: token}), Update: equals(operator, equals("held", true)),
		}))
	}
	matched, err := t.writeAll(ctx, hold)
	if err != nil {
		return err
	}
	if matched != len(hold)*len(numbers) {
		return fmt.Errorf("%w: the replay has lost a partition", store.ErrConflict)
	}
	if _, err := t.writeAll(ctx, writes); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return t.session.CommitTransaction(ctx)
}

// insertAll needs no fence: a late insert finds its place taken, or puts back a closed escrow
// that was trimmed. Outside a transaction, MongoDB groups inserts and they cost far less.
func (s *Store) insertAll(ctx context.Context, collection string, documents []bson.Raw) error {
	if len(documents) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := s.db.Collection(collection).InsertMany(ctx, documents, options.InsertMany().SetOrdered(false))
	return classify(err)
}
