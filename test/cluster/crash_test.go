package cluster

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func TestAProcessorFailsUnderLoadWithEveryCommandSentTwice(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP, "stopped": syscall.SIGTERM} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newPair(t)
			const rounds = 20
			players := append(names("player", 32), onEachPartition("home")...)
			victim, survivor := c.processors[0], c.processors[1]
			c.must(players[0], commands.GuildCreate{GuildID: "guild"})
			var deposits []commands.Command
			for _, player := range players[32:] {
				c.must(players[0], commands.GuildSetMember{GuildID: "guild", MemberID: player, Role: commands.RoleMember})
				deposits = append(deposits, client.NewCommand(player, commands.GuildDeposit{GuildID: "guild", Goods: c.sword(player)}))
			}
			c.must(players[0], commands.MailSend{To: "absent", Goods: c.sword(players[0]), ExpiresInSeconds: 2})

			var waits []func() []events.Result
			for round := range rounds {
				load := each(players, commands.Grant(gold(1)))
				if round == rounds/2 {
					load = append(deposits, load...)
				}
				waits = append(waits, c.submit(append(load, load...)...))
				if round == rounds/2 {
					// The signal then meets the later rounds on their way.
					waits[2]()
					require.NoError(t, victim.Signal(signal))
				}
			}
			for _, wait := range waits {
				results := wait()
				for i, first := range results[:len(results)/2] {
					second := results[len(results)/2+i]
					first.Duplicate, second.Duplicate = false, false
					require.Nil(t, first.Error)
					require.Equal(t, first, second)
				}
			}
			c.awaitShares(survivor)
			c.awaitClaim(players[0])

			switch signal {
			case syscall.SIGSTOP:
				require.NoError(t, victim.Signal(syscall.SIGCONT))
				c.awaitShares(victim, survivor)
			case syscall.SIGTERM:
				require.NoError(t, victim.Wait())
			}
			for _, last := range c.all(each(players, commands.Grant(gold(1)))...) {
				assert.EqualValues(t, rounds+1, last.Changed.Currencies["gold"], last.PlayerID)
			}
			c.verify()
		})
	}
}

func TestFaultsThatMongodItselfRaises(t *testing.T) {
	t.Parallel()
	mongo, err := servers.StartMongo(t.Context(), servers.MongoConfig{Dir: t.TempDir(), Args: []string{"--setParameter", "enableTestCommands=1"}})
	require.NoError(t, err)
	t.Cleanup(mongo.Kill)
	c := newCluster(t, testenv.NewOn(t, testenv.Brokers(t), mongo.URI, 1))
	fail := func(times int, how bson.M) {
		require.NoError(t, mongo.Members[0].Run(t.Context(), bson.D{
			{Key: "configureFailPoint", Value: "failCommand"}, {Key: "mode", Value: bson.M{"times": times}}, {Key: "data", Value: how},
		}).Err())
	}

	const transactionTooLargeForCache = 388
	fail(2, bson.M{"failCommands": bson.A{"bulkWrite"}, "errorCode": transactionTooLargeForCache})
	backlog := c.submit(each(names("p", 40), commands.Grant(gold(1)))...)
	testenv.Eventually(t, "a backlog", func() bool {
		bounds, err := c.Kafka.Bounds(t.Context(), c.Namespace.Commands())
		return err == nil && bounds[0].End >= 40
	})
	p := c.Start(t, "processor")
	assert.Equal(t, map[events.Code]int{"": 40}, tally(backlog()))
	_, metrics := p.Get("/metrics")
	assert.Contains(t, metrics, `satchel_transaction_retries_total{cause="split"} 2`)

	fail(2, bson.M{"failCommands": bson.A{"commitTransaction"}, "closeConnection": true})
	assert.EqualValues(t, 11, c.must("p0", commands.Grant(gold(10))).Changed.Currencies["gold"])
	assert.EqualValues(t, 41, c.verify().Events)

	const noSuchTransaction = 251
	stop(t, p)
	fail(1, bson.M{"failCommands": bson.A{"bulkWrite"}, "errorCode": noSuchTransaction})
	_, stderr, exit := c.CLI(t, "", "replay", "--all")
	assert.Zero(t, exit, stderr)
	assert.EqualValues(t, 41, c.verify().Events)
}

func TestACommandPendingThroughAnOutageAndARestartAppliesOnce(t *testing.T) {
	t.Parallel()
	database, err := servers.StartDatabase(t.Context(), testenv.Store(), t.TempDir(), 0)
	require.NoError(t, err)
	t.Cleanup(database.Halt)
	c := newCluster(t, testenv.NewOn(t, testenv.Brokers(t), database.URI, partitions))
	first := c.Start(t, "processor")
	c.must("p", commands.Grant(gold(1)))

	database.Stop()
	pending := c.submit(client.Grant("p", gold(10)))
	testenv.Eventually(t, "readiness to fail", func() bool {
		status, _ := first.Get("/readyz")
		return status == http.StatusServiceUnavailable
	})
	status, _ := first.Get("/healthz")
	assert.Equal(t, http.StatusOK, status)
	stop(t, first)

	c.Launch(t, "processor")
	require.NoError(t, database.Start())
	assert.EqualValues(t, 11, pending()[0].Changed.Currencies["gold"])
	assert.EqualValues(t, 2, c.verify().Events)
}
