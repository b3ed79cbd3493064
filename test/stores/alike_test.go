package stores

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
	"github.com/satchel/satchel/internal/log/topics"
	"github.com/satchel/satchel/pkg/commands"
)

// stoppedClock gives both databases' lanes the same time.
type stoppedClock struct {
	clock.System
	at time.Time
}

func (c stoppedClock) Now() time.Time { return c.at }

// One partition puts all commands in one order, and each database decides them by itself.
func TestMongoAndPostgresGiveTheSameEventsAndAnswersForTheSameCommands(t *testing.T) {
	t.Parallel()
	for name, file := range map[string]string{"the default catalog": "", "the gacha catalog": "../../examples/gacha.catalog.yaml"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			compare(t, file)
		})
	}
}

func compare(t *testing.T, catalogFile string) {
	first := rig.New(t, 1)
	first.CatalogFile = catalogFile
	// Ahead of the gateways' time, so that no escrow passes its deadline between their answers.
	first.Clock = stoppedClock{at: time.Now().Add(10 * time.Minute)}
	events := func() []string {
		return streamtest.Values(streamtest.Records(t, first.Kafka, first.Namespace.Events(), 0))
	}
	lane := first.Serve(t)
	known := knownValues(first.Play(t, 13, 1500))
	operate(t, first)
	lane.Stop()
	wantEvents, onMongo := events(), startGateway(t, first)

	require.NoError(t, first.Kafka.DeleteTopics(t.Context(), first.Namespace.Events()))
	testenv.Eventually(t, "an empty event topic", func() bool {
		_, err := topics.Apply(t.Context(), first.Kafka, first.Namespace, topics.Default().WithPartitions(1))
		return err == nil && len(events()) == 0
	})
	second := first.With(t, testenv.PostgresURI(t))
	second.Serve(t)
	testenv.Eventually(t, "PostgreSQL's events", func() bool { return len(events()) >= len(wantEvents) })
	for i, event := range events() {
		require.Equal(t, wantEvents[i], event)
	}
	startGateway(t, second).requireSameAs(t, onMongo, known)
}

// operate gives the routes of live operations something to show.
func operate(t *testing.T, r *rig.Rig) {
	_, text, err := catalog.Read(r.CatalogFile)
	require.NoError(t, err)
	staff := liveops.Action{RequestID: "staff", Actor: "gm", Reason: "test"}
	raised := liveops.Publication{Text: bytes.Replace(text, []byte("cap: "), []byte("cap: 1"), 1)}
	require.NoError(t, liveops.Publish(t.Context(), r.Store, r.Client, staff.Part("publish"), raised))
	shop := commands.AdminSwitch{Kind: commands.SwitchCommand, ID: "shop.buy", Off: true}
	require.NoError(t, liveops.Switch(t.Context(), r.Store, r.Client, staff.Part("switch"), shop))
	gift := commands.AdminBroadcast{Goods: commands.Goods{Currencies: map[string]int64{"gold": 5}}}
	_, err = liveops.Broadcast(t.Context(), r.Client, staff.Part("broadcast"), gift)
	require.NoError(t, err)
}
