package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

// BenchmarkLargeBag compares one command at a time on a cached bag of 100,000 slots with the same
// on one of 100, through Kafka and the database, and times the large bag's cold load.
func BenchmarkLargeBag(b *testing.B) {
	c := newCluster(b, testenv.New(b, 1))
	c.Start(b, "processor")
	c.fillBag("large", 100_000)
	c.fillBag("small", 100)
	spent := map[string]time.Duration{}
	for b.Loop() {
		for _, player := range []string{"large", "small"} {
			start := time.Now()
			c.must(player, commands.Consume(client.Items("1002", 1)))
			c.must(player, commands.Grant(client.Items("1002", 1)))
			spent[player] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent["large"])/float64(spent["small"]), "large/small")
	start := time.Now()
	require.Equal(b, 100_000, state.LoadPlayer(c.owned("large")[0]).Bag().Used())
	b.ReportMetric(float64(time.Since(start).Milliseconds()), "cold-load-ms")
}

// BenchmarkBusyVault runs 1,000 unrelated players flat out on two processors, in turn alone and
// while 200 members work one vault flat out. Each player has one command in flight.
func BenchmarkBusyVault(b *testing.B) {
	const spell = 5 * time.Second
	c := newPair(b)
	members, unrelated := newGuild(c, "guild"), names("unrelated", 1000)
	var alone, beside, vault, longest atomic.Int64
	play := func(ctx context.Context, players *sync.WaitGroup, ids []string, count *atomic.Int64, payloads ...commands.Payload) {
		for _, player := range ids {
			players.Go(func() {
				for ctx.Err() == nil {
					for _, payload := range payloads {
						start := time.Now()
						_, err := c.client.Do(b.Context(), client.NewCommand(player, payload))
						assert.NoError(b, err)
						if ctx.Err() == nil {
							count.Add(1)
						}
						for took, most := int64(time.Since(start)), longest.Load(); took > most && !longest.CompareAndSwap(most, took); {
							most = longest.Load()
						}
					}
				}
			})
		}
	}
	for b.Loop() {
		for _, count := range []*atomic.Int64{&alone, &beside} {
			ctx, cancel := context.WithTimeout(b.Context(), spell)
			var players sync.WaitGroup
			play(ctx, &players, unrelated, count, commands.Grant(gold(1)))
			if count == &beside {
				play(ctx, &players, members, &vault, commands.GuildDeposit{GuildID: "guild", Goods: gold(1)}, commands.GuildWithdraw{GuildID: "guild", Goods: gold(1)})
			}
			players.Wait()
			cancel()
		}
	}
	seconds := float64(b.N) * spell.Seconds()
	b.ReportMetric(float64(beside.Load())/float64(alone.Load()), "kept")
	b.ReportMetric(float64(alone.Load())/seconds, "alone/s")
	b.ReportMetric(float64(vault.Load())/seconds, "vault/s")
	b.ReportMetric(time.Duration(longest.Load()).Seconds(), "longest-wait-s")
	c.verify()
}

// BenchmarkExpiry gives 1,000 mails one lifetime, and reports how long after its deadline the
// last was closed.
func BenchmarkExpiry(b *testing.B) {
	c := newPair(b)
	var latest time.Duration
	for b.Loop() {
		for _, granted := range c.all(each(names("idler", 1000), commands.MailGrant{Goods: gold(1), ExpiresInSeconds: 2})...) {
			testenv.Eventually(b, "a mail to expire", func() bool {
				mail, err := store.Find[*state.Mail](b.Context(), c.store, granted.Created.Mail[0])
				require.NoError(b, err)
				latest = max(latest, mail.UpdatedAt.Sub(*mail.ExpiresAt))
				return mail.Status != "open"
			})
		}
	}
	b.ReportMetric(latest.Seconds(), "latest-s")
}
