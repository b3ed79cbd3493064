package replay_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/internal/recovery/replay"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/client"
)

// BenchmarkReplay serves a backlog of purchases, then loses the database and replays them.
// Run it with -benchtime=1x.
func BenchmarkReplay(b *testing.B) {
	const players, rounds = 10_000, 8
	r := rig.New(b, 4)
	for round := range rounds {
		var parcel outbox.Parcel
		for i := range players {
			command := client.Buy(fmt.Sprint("player-", i), "potion", 1)
			if round == 0 {
				command = client.Grant(command.PlayerID, gold(1000))
			}
			value, err := command.MarshalJSON()
			require.NoError(b, err)
			parcel.Add(r.Namespace.Commands(), stream.PartitionOf(command.PlayerID, r.Partitions), stream.Record{Key: []byte(command.PlayerID), Value: value})
		}
		_, err := parcel.Send(b.Context(), r.Kafka, clock.System{})
		require.NoError(b, err)
	}
	rate := func(work func()) float64 {
		_, err := r.Store.Prepare(b.Context(), store.Settings{Format: format.Latest, Partitions: r.Partitions, Secret: []byte("not a secret")})
		require.NoError(b, err)
		began := time.Now()
		work()
		return players * rounds / time.Since(began).Seconds()
	}
	live := rate(func() {
		defer r.Serve(b, 0, 1).Stop()
		defer r.Serve(b, 2, 3).Stop()
		testenv.Eventually(b, "the backlog is served", func() bool {
			stored, err := r.Store.Partitions(b.Context())
			require.NoError(b, err)
			return stored[0].Position+stored[1].Position+stored[2].Position+stored[3].Position == players*rounds
		})
	})
	var replayed float64
	for b.Loop() {
		require.NoError(b, r.Drop(b.Context(), r.StateName()))
		replayed = rate(func() {
			_, err := r.Replay(b.Context(), replay.Config{})
			require.NoError(b, err)
		})
	}
	b.ReportMetric(live, "live/s")
	b.ReportMetric(replayed, "replayed/s")
	b.ReportMetric(replayed/live, "times-live")
	b.ReportMetric(rate(func() { require.NoError(b, r.Verify(b).Err()) }), "verified/s")
}
