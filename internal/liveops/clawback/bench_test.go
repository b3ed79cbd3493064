package clawback_test

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/recovery/eventlog"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
)

var benchEvents = flag.Int("events", 1_000_000, "how many events BenchmarkPlan reads")

// BenchmarkPlan times `satchel clawback plan` on a real database, in a process of its own. One player in
// a hundred exploits from the first minute, and everybody trades. Run it with -benchtime=1x.
func BenchmarkPlan(b *testing.B) {
	const partitions = 32
	env := testenv.New(b, partitions)
	began := storeIncident(b, env.State(), partitions)
	satchel := testenv.Binary(b, "satchel")
	debug.FreeOSMemory()
	for b.Loop() {
		var totals strings.Builder
		plan := exec.CommandContext(b.Context(), satchel, "clawback", "plan", "--offer=cheapSword", "--offer=cheapPotion", "--from="+began.Format(time.RFC3339))
		plan.Env, plan.Stderr = env.Variables(), &totals
		text, err := plan.StdoutPipe()
		require.NoError(b, err)
		require.NoError(b, plan.Start())
		// The process cannot end until its plan has been read, so its peak is still there to ask for.
		_, err = text.Read(make([]byte, 1))
		require.NoError(b, err)
		b.ReportMetric(testenv.PeakMiB(b, plan.Process.Pid), "peak-MiB")
		_, _ = io.Copy(io.Discard, text)
		require.NoError(b, plan.Wait(), totals.String())
		require.Contains(b, totals.String(), "item:sword")
		b.ReportMetric((plan.ProcessState.UserTime() + plan.ProcessState.SystemTime()).Seconds(), "cpu-s")
		_, found, _ := strings.Cut(totals.String(), "\nread ")
		b.Log("read", found)
	}
}

// storeIncident decides the events in memory, which is quicker than serving them, and stores them as a replay would.
func storeIncident(b *testing.B, db store.Database, partitions int) (began time.Time) {
	ctx, g, rng, players := b.Context(), newGame(b, partitions), rand.New(rand.NewPCG(1, 1)), max(*benchEvents/20, 100)
	name := func(i int) string { return fmt.Sprint("player-", i) }
	for i := range players {
		g.grant(name(i), stuff{"gold": 500, "potion": 3, "ore": 40})
	}
	g.now = g.now.Add(time.Hour)
	began = g.now
	for g.requests < players+*benchEvents {
		player, other := name(rng.IntN(players)), name(rng.IntN(players))
		resell := func(seller string, wares stuff) {
			for _, order := range g.send(seller, commands.MarketList{Goods: wares.goods(), Currency: "gold", Price: 50 + rng.Int64N(200)}).Created.Orders {
				g.send(other, commands.MarketBuy{OrderID: order})
				g.send(seller, commands.MailClaim{})
			}
		}
		switch exploiter, n := name(rng.IntN(players/100)), rng.IntN(100); {
		case n < 2:
			for _, sword := range g.send(exploiter, commands.ShopBuy{OfferID: "cheapSword", Count: 1}).Created.Instances {
				resell(exploiter, stuff{sword: 1})
			}
		case n < 4:
			g.send(exploiter, commands.ShopBuy{OfferID: "cheapPotion", Count: 10})
			resell(exploiter, stuff{"potion": 10})
		case n < 12:
			resell(player, stuff{"potion": 3})
		case n < 16:
			g.send(player, commands.MailSend{To: other, Goods: stuff{"potion": 2}.goods()})
			g.send(other, commands.MailClaim{})
		case n < 20:
			g.send(player, commands.Craft{RecipeID: "sword", Count: 1})
		case n < 35:
			g.send(player, commands.LootRoll{LootID: "chest", Count: 1})
		case n < 50:
			g.send(player, commands.ItemUse{TemplateID: "potion", Count: 1})
		case n < 75:
			g.send(player, commands.ShopBuy{OfferID: "potion", Count: 2})
		default:
			g.grant(player, stuff{"gold": 30})
		}
	}

	_, err := db.Prepare(ctx, store.Settings{Format: format.Latest, Partitions: partitions, Secret: []byte("not a secret")})
	require.NoError(b, err)
	require.NoError(b, db.BeginReplay(ctx, eventlog.Partitions(partitions), "bench"))
	owned := make([][]state.Owned, partitions)
	for i := range players {
		player := g.world.Player(name(i)).Owned()
		owned[player.Profile.Partition] = append(owned[player.Profile.Partition], player)
	}
	for partition, entries := range g.ledger {
		for page := range slices.Chunk(entries, 2000) {
			require.NoError(b, db.RestoreLedger(ctx, partition, "bench", page))
		}
		require.NoError(b, db.RestorePlayers(ctx, partition, "bench", owned[partition]))
	}
	ends, _ := g.Partitions(ctx)
	require.NoError(b, db.EndReplay(ctx, "bench", ends))
	return began
}
