package cluster

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func TestAPostgresFailoverThatLosesCommitsIsNoticedAndReplayMendsIt(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	primary, err := servers.StartPostgres(ctx, servers.PostgresConfig{Dir: t.TempDir(), Settings: []string{"fsync=off"}})
	require.NoError(t, err)
	t.Cleanup(primary.Halt)
	standby, err := primary.StartStandby(ctx)
	require.NoError(t, err)
	t.Cleanup(standby.Halt)

	c := newCluster(t, testenv.NewOn(t, testenv.Brokers(t), primary.FailoverURI(standby), partitions))
	p := c.Start(t, "processor", "--lanes", "2")
	// These two are in different lanes, and only the first lane loses a commit.
	players := onEachPartition("buyer")
	winner, loser := players[0], players[1]
	c.fund(players, 100)
	buy := commands.MarketBuy{OrderID: c.must("seller", commands.MarketList{Goods: c.sword("seller"), Currency: "gold", Price: 19}).Created.Orders[0]}
	var written string
	require.NoError(t, primary.Exec(ctx, "SELECT pg_current_wal_flush_lsn()::text", &written))
	testenv.Eventually(t, "the standby to follow", func() bool {
		return standby.Exec(ctx, "SELECT true WHERE pg_last_wal_replay_lsn() >= '"+written+"'", new(bool)) == nil
	})

	// The standby stays up and is promoted at once, which leaves the processor the least time to notice.
	require.NoError(t, standby.Exec(ctx, "ALTER SYSTEM SET primary_conninfo = ''"))
	require.NoError(t, standby.Exec(ctx, "SELECT pg_reload_conf()"))
	testenv.Eventually(t, "the standby to be cut off", func() bool {
		return standby.Exec(ctx, "SELECT true WHERE NOT EXISTS (TABLE pg_stat_wal_receiver)", new(bool)) == nil
	})
	lost := client.NewCommand(winner, buy)
	won := c.all(lost)[0]
	require.Nil(t, won.Error)
	require.NoError(t, standby.Promote(ctx))
	primary.Halt()

	late := c.submit(client.NewCommand(loser, buy))
	c.awaitOutput(p, "as after a restored backup")
	testenv.Eventually(t, "readiness to fail", func() bool {
		status, _ := p.Get("/readyz")
		return status == http.StatusServiceUnavailable
	})
	stop(t, p)
	stdout, stderr, exit := c.CLI(t, "", "replay", "--all")
	require.Zero(t, exit, stdout+stderr)

	c.Start(t, "processor")
	assert.Equal(t, map[events.Code]int{events.Closed: 1}, tally(late()))
	won.Duplicate = true
	assert.Equal(t, won, c.all(lost)[0])
	assert.EqualValues(t, 200-19, c.goldOf(winner, loser))
	c.verify()
}

func TestAProcessorOnAReadOnlyPostgresTakesNoPartition(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testenv.New(t, partitions))
	astray := c.Launch(t, "processor", "--postgres-uri", c.PostgresURI+"&default_transaction_read_only=on")
	c.awaitOutput(astray, "read-only standby")
	c.Start(t, "processor")
	c.fund(onEachPartition("buyer"), 100)
	assert.NotContains(t, astray.Output(), "assigned")
}
