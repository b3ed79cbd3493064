package processor_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/core/format"
	harness "github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/events"
)

var errInjected = errors.New("injected fault")

func positions(all []events.Event) (found []int64) {
	for _, event := range all {
		found = append(found, event.Data.Position)
	}
	return found
}

func TestAnEventWaitsForTheOneBeforeIt(t *testing.T) {
	r := newRig(t)
	var mended atomic.Bool
	config := r.config()
	config.MaxBatch = 1
	config.Log = appendHook{r.Kafka, func(batch stream.Batch) error {
		if batch.Topic == r.Namespace.Events() && !mended.Load() && decodeAll[events.Event](t, batch.Records)[0].Data.Position == 1 {
			return errInjected
		}
		return nil
	}}
	r.send(grants(alice, 2)...)
	lane, _ := r.run(config)

	r.awaitProblem(lane, errInjected.Error())
	assert.Empty(t, r.events())
	assert.Empty(t, r.records(r.Namespace.Results()), "no result goes before its event")
	mended.Store(true)
	assert.EqualValues(t, 2, r.gold("g1"))
	assert.False(t, r.await("g0").Duplicate, "this is the first time that it is answered")
	assert.Equal(t, []int64{1, 2}, positions(r.events()))
}

func TestAClaimPublishesItsSendWhenThatOwnerCannot(t *testing.T) {
	r := newRig(t)
	cutOff := r.config()
	cutOff.Log = appendHook{r.Kafka, func(stream.Batch) error { return stream.ErrRefused }}
	r.send(grant(alice, "fund", 9), command(alice, "send", fmt.Sprintf(`"type":"mail.send","payload":{"to":%q,"goods":{"currencies":{"gold":9}}}`, bob)))
	sender, stop := r.run(cutOff, 0)
	r.awaitProblem(sender, "refused")
	stop()
	require.Empty(t, r.events())

	var order []int
	watched := r.config()
	watched.Log = appendHook{r.Kafka, func(batch stream.Batch) error {
		if batch.Topic == r.Namespace.Events() {
			order = append(order, batch.Partition)
		}
		return nil
	}}
	r.send(command(bob, "claim", `"type":"mail.claim","payload":{}`))
	_, stop = r.run(watched, 1)
	assert.EqualValues(t, 9, r.gold("claim"))
	stop()
	assert.Equal(t, []int{0, 1}, order)
	assert.Empty(t, r.results("send"), "its owner may only be slow, and would answer too")
	r.run(r.config(), 0)
	assert.Equal(t, events.Applied, r.await("send").Status)
}

func TestACommitWithNoReplyHasOneEffect(t *testing.T) {
	for name, lands := range map[string]bool{"it landed": true, "it did not land": false} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var faulted atomic.Bool
			config := r.config()
			config.Store = commitHook{r.store, func(ctx context.Context, tx store.Tx, batch store.Batch) error {
				if faulted.Swap(true) {
					return tx.Commit(ctx, batch)
				}
				if lands {
					assert.NoError(t, tx.Commit(ctx, batch))
				}
				return errInjected
			}}
			r.send(grant(alice, "first", 10))
			r.run(config)
			assert.EqualValues(t, 10, r.gold("first"))
			r.send(grant(alice, "second", 1))
			assert.EqualValues(t, 11, r.gold("second"))
			assert.Positive(t, r.counted("lane_failures"))
			assert.Equal(t, []int64{1, 2}, positions(r.events()))
		})
	}
}

func TestAFormerOwnerCannotCommit(t *testing.T) {
	r := newRig(t)
	frozen, thaw, outcome := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	var once sync.Once
	zombie := r.config()
	zombie.Store = commitHook{r.store, func(ctx context.Context, tx store.Tx, batch store.Batch) error {
		err := errInjected
		once.Do(func() {
			close(frozen)
			<-thaw
			err = tx.Commit(ctx, batch)
			outcome <- err
		})
		return err
	}}
	r.send(grant(alice, "contested", 10))
	_, stopZombie := r.run(zombie)
	<-frozen

	r.run(r.config())
	assert.EqualValues(t, 10, r.gold("contested"))
	close(thaw)
	var fenced *store.FencedError
	require.ErrorAs(t, <-outcome, &fenced)
	assert.Equal(t, []int{0}, fenced.Partitions)
	stopZombie()
	assert.Positive(t, r.counted("fenced"))

	r.send(grant(alice, "after", 1))
	assert.EqualValues(t, 11, r.gold("after"))
	r.requireVerified()
}

func TestABatchTooLargeForTheDatabaseIsSplit(t *testing.T) {
	r := newRig(t)
	var refused atomic.Int64
	config := r.config()
	config.Store = commitHook{r.store, func(ctx context.Context, tx store.Tx, batch store.Batch) error {
		if len(batch.Entries) > 6 {
			refused.Add(1)
			return store.ErrUnstorable
		}
		return tx.Commit(ctx, batch)
	}}
	r.send(grants(bob, 20)...)
	r.send(append(grants(alice, 20), grant(alice, "last", 1))...)
	r.run(config)
	assert.EqualValues(t, 21, r.gold("last"))
	testenv.Eventually(t, "every event", func() bool { return len(r.events()) == 41 })
	assert.Positive(t, refused.Load())
	assert.EqualValues(t, refused.Load(), r.counted("validator_failures"))
	r.requireVerified()
}

func TestACommandThatAlwaysFailsStopsOnlyItsPartitionUntilSkipped(t *testing.T) {
	poison := playerOn(0, "poison")
	causes := map[string]func(*rig) store.Store{
		"validation": func(r *rig) store.Store {
			_, err := r.store.Prepare(r.t.Context(), store.Settings{Format: format.Latest, Partitions: partitionCount, Secret: []byte("secret")})
			require.NoError(r.t, err)
			if r.Postgres != nil {
				_, err := r.Postgres.Exec(r.t.Context(), "ALTER TABLE "+r.StateName()+".player_documents ADD CONSTRAINT validation CHECK (player_id <> '"+poison+"')")
				require.NoError(r.t, err)
				return r.store
			}
			require.NoError(r.t, r.StateDB().RunCommand(r.t.Context(), bson.D{
				{Key: "collMod", Value: "players"}, {Key: "validator", Value: bson.M{"_id": bson.M{"$ne": poison}}},
			}).Err())
			return r.store
		},
		"panic": func(r *rig) store.Store {
			return commitHook{r.store, func(ctx context.Context, tx store.Tx, batch store.Batch) error {
				for _, entry := range batch.Entries {
					if entry.Request.PlayerID == poison {
						panic("a bug")
					}
				}
				return tx.Commit(ctx, batch)
			}}
		},
	}
	for cause, sabotage := range causes {
		t.Run(cause, func(t *testing.T) {
			r := newRig(t)
			config := r.config()
			config.Store = sabotage(r)
			r.send(grant(alice, "before", 1), grant(poison, "bad", 1), grant(poison, "bad", 1), grant(alice, "behind", 1))
			r.send(grant(bob, "beside", 1))
			lane, _ := r.run(config)

			r.awaitProblem(lane, `request "bad"`, "offset 1", cause, "satchel partition skip --partition 0")
			r.send(grant(bob, "later", 1))
			assert.EqualValues(t, 2, r.gold("later"))
			assert.EqualValues(t, 1, r.gold("before"))
			assert.Empty(t, r.results("behind"))

			_, complaint, exit := r.CLI(t, "", "partition", "skip", "--partition", "1")
			assert.Equal(t, 1, exit)
			assert.Contains(t, complaint, "not stopped")
			_, complaint, exit = r.CLI(t, "", "partition", "skip", "--partition", "0")
			require.Zero(t, exit, complaint)
			assert.EqualValues(t, 2, r.gold("behind"))
			for _, answer := range r.awaitResults("bad", 2) {
				assert.Equal(t, events.NotAllowed, answer.Error.Code, "its retry does not stop the partition again")
			}
			letters := r.deadLetters()
			require.Len(t, letters, 1)
			assert.Equal(t, grant(poison, "bad", 1).Value, letters[0].Value)
			r.requireVerified()
		})
	}
}

func TestADamagedPlayerStopsOnlyItsPartition(t *testing.T) {
	filter, profile := `{"_id":"`+alice+`"}`, " WHERE player_id = '"+alice+"' AND part = 'profile'"
	for name, damage := range map[string]struct{ command, statement string }{
		"deleted, with its bag left": {harness.Delete("players", filter), "DELETE FROM player_documents" + profile},
		"unreadable": {
			harness.Update("players", filter, `{"$set":{"level":"high"}}`),
			`UPDATE player_documents SET body = body::jsonb || '{"level":"high"}'` + profile,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			ore := func(request string) stream.Record {
				return command(alice, request, `"type":"grant","payload":{"items":[{"templateId":"1002","quantity":1}]}`)
			}
			r.send(ore("first"))
			_, stop := r.run(r.config())
			r.await("first")
			stop()
			harness.On(t, r.Env).Change(t, damage.command, damage.statement)
			r.send(ore("second"))
			r.send(grant(bob, "beside", 1))
			lane, _ := r.run(r.config())
			r.awaitProblem(lane, "partition 0 is stopped", `request "second"`)
			assert.EqualValues(t, 1, r.gold("beside"))

			r.remedy("replay", "--partition", "0")
			assert.EqualValues(t, 2, r.await("second").Changed.Slots[0].Quantity)
		})
	}
}

// corruptLog cannot read partition 0.
type corruptLog struct{ stream.Log }

type corruptReader struct{ stream.Reader }

func (l corruptLog) NewReader(topic string) stream.Reader {
	return corruptReader{l.Log.NewReader(topic)}
}

func (r corruptReader) Read(ctx context.Context, from map[int]int64, wait time.Duration) ([]stream.Fetched, error) {
	fetches, err := r.Reader.Read(ctx, from, wait)
	for i := range fetches {
		if fetches[i].Partition == 0 {
			fetches[i] = stream.Fetched{Err: errInjected}
		}
	}
	return fetches, err
}

func TestAPartitionThatCannotBeReadIsReportedWhileOthersGoOn(t *testing.T) {
	r := newRig(t)
	config := r.config()
	config.Log = corruptLog{r.Kafka}
	r.send(grant(alice, "unread", 1))
	lane, _ := r.run(config)
	r.awaitProblem(lane, "reading partition 0", errInjected.Error())
	r.send(grant(bob, "beside", 1))
	assert.EqualValues(t, 1, r.gold("beside"))
}
