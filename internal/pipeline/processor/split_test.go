package processor_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/pipeline/processor"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/events"
)

// skip passes partition 0's command. It may have to wait for a try of that command to end.
func (r *rig) skip() (output string) {
	r.t.Helper()
	testenv.Eventually(r.t, "a skip", func() bool {
		var exit int
		output, _, exit = r.CLI(r.t, "", "partition", "skip", "--partition", "0")
		return exit == 0
	})
	return output
}

func TestACommandThatKeepsFailingIsFoundAndCanBeSkipped(t *testing.T) {
	for name, failure := range map[string]error{"expiry": store.ErrExpired, "conflict": store.ErrConflict, "an unknown outcome": errInjected} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			config := r.config()
			config.Store = commitHook{r.store, func(ctx context.Context, tx store.Tx, batch store.Batch) error {
				if slices.ContainsFunc(batch.Entries, func(e store.Entry) bool { return e.Request.ID == "bad" }) {
					return failure
				}
				return tx.Commit(ctx, batch)
			}}
			r.send(append(grants(alice, 3), grant(alice, "bad", 100), grant(alice, "behind", 1))...)
			r.send(grant(bob, "beside", 1))
			lane, _ := r.run(config)

			r.awaitProblem(lane, `request "bad"`, failure.Error(), "by itself", "satchel partition skip --partition 0")
			assert.EqualValues(t, 1, r.gold("beside"))
			assert.EqualValues(t, 3, r.gold("g2"))
			r.skip()
			assert.EqualValues(t, 4, r.gold("behind"))
			assert.Equal(t, events.NotAllowed, r.await("bad").Error.Code)
			testenv.Eventually(t, "the lane to be ready", func() bool { return lane.Status().Problem == nil })
			assert.Equal(t, name == "an unknown outcome", r.counted("lane_failures") > 2, "only that calls for a takeover each time")
			r.requireVerified()
		})
	}
}

func TestAConflictThatMayMeanTooLargeIsSplitAtOnce(t *testing.T) {
	r := newRig(t)
	var sizes []int
	config := r.config()
	config.Store = commitHook{r.store, func(ctx context.Context, tx store.Tx, batch store.Batch) error {
		if sizes = append(sizes, len(batch.Entries)); len(batch.Entries) > 10 {
			return store.ErrMaybeTooLarge
		}
		return tx.Commit(ctx, batch)
	}}
	r.send(grants(alice, 40)...)
	_, stop := r.run(config)
	assert.EqualValues(t, 40, r.gold("g39"))
	stop()
	assert.Equal(t, []int{40, 20, 10}, sizes[:3])
	assert.Zero(t, r.counted("lane_failures"))
}

func TestAFailingLaneSaysThatItSplitsAndGoesOnOnceMended(t *testing.T) {
	r := newRig(t)
	var mended atomic.Bool
	config := r.config()
	config.Store = commitHook{r.store, func(ctx context.Context, tx store.Tx, batch store.Batch) error {
		if len(batch.Entries) > 0 && !mended.Load() {
			return store.ErrExpired
		}
		return tx.Commit(ctx, batch)
	}}
	r.send(grants(alice, 40)...)
	lane := processor.NewLane(config, []int{0})
	stepUntil := func(what string, cond func() bool) {
		testenv.Eventually(t, what, func() bool {
			lane.Step(t.Context())
			return cond()
		})
	}
	stepUntil("a split", func() bool { return lane.Status().Problem != nil && r.counted("transaction_retries") > 0 })
	require.ErrorContains(t, lane.Status().Problem, "partition 0 fails again and again, so its batches are being split")
	stepUntil("a stop", func() bool { return strings.Contains(lane.Status().Problem.Error(), "is stopped") })
	mended.Store(true)
	stepUntil("every command", func() bool { return r.counted("commands_applied") == 40 })
	assert.NoError(t, lane.Status().Problem)
}

func TestATransactionThatMongoExpiresIsSplit(t *testing.T) {
	t.Parallel()
	server, err := servers.StartMongo(t.Context(), servers.MongoConfig{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	env := testenv.NewOn(t, testenv.Brokers(t), server.URI, partitionCount)
	r := &rig{env, t, env.State(), processor.NewMetrics(env.Metrics)}
	limit := bson.D{{Key: "setParameter", Value: 1}, {Key: "transactionLifetimeLimitSeconds", Value: 1}}
	require.NoError(t, env.Mongo.Database("admin").RunCommand(t.Context(), limit).Err())

	config := r.config()
	config.Store = commitHook{r.store, func(ctx context.Context, tx store.Tx, batch store.Batch) error {
		for len(batch.Entries) > 1 {
			if _, err := tx.Players(ctx, []string{alice}); err != nil {
				break
			}
			_ = config.Clock.Sleep(ctx, 100*time.Millisecond)
		}
		err := tx.Commit(ctx, batch)
		if len(batch.Entries) > 1 {
			assert.ErrorIs(t, err, store.ErrExpired)
		}
		return err
	}}
	r.send(grants(alice, 2)...)
	r.run(config)
	assert.EqualValues(t, 2, r.gold("g1"))
}
