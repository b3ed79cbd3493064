package projection_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection"
)

func TestThePostgresExampleCountsPurchasesInUnderFortyLines(t *testing.T) {
	f := newFixture(t)
	rejected := purchase(0, 3)
	rejected.Type = events.TypeCommandRejected
	f.publish(0, 1, 2, 1, 2)
	f.append(0, f.encode(rejected))
	f.start(buyers)

	await := func(want int64) {
		var count int64
		testenv.Eventually(t, "the count", func() bool {
			serving, err := projection.ServingPostgres(t.Context(), f.Postgres, f.ViewsName(), "buyers")
			return err == nil && f.Postgres.QueryRow(t.Context(), `SELECT purchases FROM `+serving.Table("players")+` WHERE id = 'p0'`).Scan(&count) == nil &&
				count >= want
		})
		require.Equal(t, want, count)
	}
	await(2)
	f.publish(0, 4)
	await(3)
	requireShortAndInTheManual(t, "example_postgres_test.go")
}

func TestPostgresEndsAFrozenWriterSoThatItsRivalGoesOn(t *testing.T) {
	f := newFixture(t)
	frozen := newGate()
	f.publish(0, upTo(3)...)
	zombie := f.start(tally("a", func(ctx context.Context, _ string, _ []*events.Event) error { return frozen.pass(ctx) }))
	frozen.awaitArrival(t)

	successor := f.start(tally("a", nil))
	f.expect("a", 0, 3)
	successor.stop()
	require.Zero(t, zombie.metric("satchel_view_failures_total", "a"), "it is still frozen")

	close(frozen.opened)
	f.publish(0, 4)
	f.expect("a", 0, 4)
}
