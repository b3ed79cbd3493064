package projection_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

func TestAFailingViewNamesItsEventAndHoldsUpNoOther(t *testing.T) {
	f := newFixture(t)
	var mended atomic.Bool
	picky := tally("picky", func(_ context.Context, _ string, batch []*events.Event) error {
		if !mended.Load() && slices.ContainsFunc(batch, func(e *events.Event) bool { return e.Data.Position == 6 }) {
			return errors.New("no sixes")
		}
		return nil
	})
	f.publish(0, upTo(8)...)
	runner := f.start(picky, tally("other", nil))
	runner.awaitProblem("view picky: commit the event at partition 0, position 6: no sixes")
	f.publish(0, 9)
	f.expect("other", 0, 9)
	f.expect("picky", 0, 5)

	mended.Store(true)
	f.expect("picky", 0, 9)
	runner.awaitReady()
}

func TestRivalRunnersApplyEachEventOnceAndTakeOver(t *testing.T) {
	f := newFixture(t)
	runners := []running{f.start(tally("a", nil)), f.start(tally("a", nil)), f.start(tally("a", nil))}
	var position int64
	for _, next := range runners {
		next.awaitReady()
	}
	for _, next := range runners {
		for range 2 {
			position++
			f.publish(0, position)
			f.expect("a", 0, position)
		}
		next.stop()
	}
}

func TestAZombieCannotCommitOnAnOldPosition(t *testing.T) {
	f := newFixture(t)
	// Prepare runs after the position is read, so the runner freezes holding that position.
	frozen := newGate()
	view := tally("a", nil)
	view.Prepare = func(ctx context.Context, _ projection.Copy) error { return frozen.pass(ctx) }
	view.Postgres.Prepare = func(ctx context.Context, _ *pgxpool.Pool, _ projection.PostgresCopy) error { return frozen.pass(ctx) }
	zombie := f.start(view)
	frozen.awaitArrival(t)

	f.publish(0, upTo(3)...)
	successor := f.start(tally("a", nil))
	f.expect("a", 0, 3)
	successor.stop()

	close(frozen.opened)
	f.publish(0, 4)
	f.expect("a", 0, 4)
	zombie.stop()
	require.EqualValues(t, 1, zombie.metric("satchel_view_events_total", "a"))
}

// network is the way to the database. It can go down just after it has carried a commit.
type network struct{ downAfterCommit, down atomic.Bool }

var errNetworkDown = errors.New("the network is down")

func (n *network) DialContext(ctx context.Context, kind, address string) (net.Conn, error) {
	if n.down.Load() {
		return nil, errNetworkDown
	}
	conn, err := new(net.Dialer).DialContext(ctx, kind, address)
	return link{conn, n}, err
}

type link struct {
	net.Conn
	*network
}

func (l link) Write(message []byte) (int, error) {
	if l.down.Load() {
		return 0, errNetworkDown
	}
	if (bytes.Contains(message, []byte("commitTransaction")) || bytes.HasSuffix(message, []byte("commit\x00"))) && l.downAfterCommit.CompareAndSwap(true, false) {
		l.down.Store(true)
	}
	return l.Conn.Write(message)
}

func (l link) Read(into []byte) (int, error) {
	n, err := l.Conn.Read(into)
	if l.down.Load() {
		return 0, errNetworkDown
	}
	return n, err
}

func TestALostCommitReplyAndAnOutageApplyNothingTwice(t *testing.T) {
	f := newFixture(t)
	var route network
	config := f.config()
	if f.Postgres != nil {
		settings := f.Postgres.Config()
		settings.ConnConfig.DialFunc = route.DialContext
		pool, err := pgxpool.NewWithConfig(t.Context(), settings)
		require.NoError(t, err)
		t.Cleanup(pool.Close)
		config.Postgres = pool
	} else {
		client, err := mongo.Connect(options.Client().ApplyURI(f.MongoURI).SetDialer(&route).SetServerSelectionTimeout(time.Second))
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, client.Disconnect(context.Background())) })
		config.Database = client.Database(config.Database.Name())
	}
	runner := f.startWith(config, tally("a", nil))
	runner.awaitReady()

	route.downAfterCommit.Store(true)
	f.publish(0, 1)
	f.expect("a", 0, 1)
	runner.awaitProblem("read the views' positions")
	f.publish(0, 2)
	route.down.Store(false)
	f.expect("a", 0, 2)
	runner.awaitReady()
}

func TestADroppedDatabaseIsBuiltAgain(t *testing.T) {
	f := newFixture(t)
	f.publish(0, upTo(3)...)
	f.start(tally("a", nil))
	f.expect("a", 0, 3)
	require.NoError(t, f.Drop(t.Context(), f.ViewsName()))
	f.expect("a", 0, 3)
}
