// Package cluster tests processors as real processes that share a namespace.
package cluster

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/recovery/verify"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const partitions = 8

type cluster struct {
	*testenv.Env
	t          testing.TB
	client     *client.Client
	store      store.Database
	processors []*testenv.Process
}

func newCluster(t testing.TB, env *testenv.Env) *cluster {
	c, err := client.New(client.Config{Brokers: env.KafkaConfig.Brokers, Namespace: string(env.Namespace)})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return &cluster{Env: env, t: t, client: c, store: env.State()}
}

// newPair returns once two processors each serve half of the partitions.
func newPair(t testing.TB) *cluster {
	c := newCluster(t, testenv.New(t, partitions))
	for range 2 {
		c.processors = append(c.processors, c.Launch(t, "processor", "--session-timeout", "4s"))
	}
	c.awaitShares(c.processors...)
	return c
}

// with returns the same cluster for a subtest.
func (c *cluster) with(t testing.TB) *cluster {
	sub := *c
	sub.t = t
	return &sub
}

func (c *cluster) awaitShares(processors ...*testenv.Process) {
	testenv.Eventually(c.t, "the processors to share the partitions", func() bool {
		for _, p := range processors {
			if _, metrics := p.Get("/metrics"); strings.Count(metrics, "\nsatchel_processor_lag_commands{") != partitions/len(processors) {
				return false
			}
		}
		return true
	})
}

func (c *cluster) awaitOutput(p *testenv.Process, phrase string) {
	testenv.Eventually(c.t, fmt.Sprintf("%q in the log", phrase), func() bool { return strings.Contains(p.Output(), phrase) })
}

// submit sends commands all at once. wait returns their results, in the same order.
func (c *cluster) submit(all ...commands.Command) (wait func() []events.Result) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	c.t.Cleanup(cancel)
	results, failures := make([]events.Result, len(all)), make([]error, len(all))
	var pending sync.WaitGroup
	for i, command := range all {
		pending.Add(1)
		require.NoError(c.t, c.client.Submit(ctx, command, func(result events.Result, err error) {
			results[i], failures[i] = result, err
			pending.Done()
		}))
	}
	return func() []events.Result {
		c.t.Helper()
		pending.Wait()
		for i, result := range results {
			require.NotEmpty(c.t, result.Status, "%v", failures[i])
		}
		return results
	}
}

func (c *cluster) all(all ...commands.Command) []events.Result {
	c.t.Helper()
	return c.submit(all...)()
}

// must sends one command, which must apply.
func (c *cluster) must(player string, payload commands.Payload) events.Result {
	c.t.Helper()
	result := c.all(client.NewCommand(player, payload))[0]
	require.Nil(c.t, result.Error)
	return result
}

func (c *cluster) sword(player string) commands.Goods {
	c.t.Helper()
	return commands.Goods{Instances: c.must(player, commands.Grant(client.Items("3001", 1))).Created.Instances}
}

func (c *cluster) fund(players []string, amount int64) {
	c.t.Helper()
	require.Equal(c.t, map[events.Code]int{"": len(players)}, tally(c.all(each(players, commands.Grant(gold(amount)))...)))
}

func (c *cluster) goldOf(players ...string) (total int64) {
	c.t.Helper()
	for _, player := range c.owned(players...) {
		total += player.Profile.Currencies["gold"]
	}
	return total
}

func (c *cluster) owned(players ...string) []state.Owned {
	c.t.Helper()
	tx, err := c.store.Begin(c.t.Context())
	require.NoError(c.t, err)
	defer tx.Abort(c.t.Context())
	owned, err := tx.Players(c.t.Context(), players)
	require.NoError(c.t, err)
	return owned
}

// verify proves conservation, one holder for each instance, and positions with no gap.
func (c *cluster) verify() *verify.Report {
	c.t.Helper()
	report, err := verify.Run(c.t.Context(), verify.Config{Namespace: c.Namespace, Log: c.Kafka, Store: c.store})
	require.NoError(c.t, err)
	require.NoError(c.t, report.Err())
	return report
}

func gold(amount int64) commands.Goods { return client.Currency("gold", amount) }

func names(prefix string, count int) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprint(prefix, i))
	}
	return all
}

// onEachPartition returns one player for each partition, and so some on each processor.
func onEachPartition(prefix string) []string {
	players := make([]string, partitions)
	for _, name := range names(prefix, 50*partitions) {
		players[stream.PartitionOf(name, partitions)] = name
	}
	return players
}

func each(players []string, payload commands.Payload) (all []commands.Command) {
	for _, player := range players {
		all = append(all, client.NewCommand(player, payload))
	}
	return all
}

// tally counts results by code, and those that applied under "".
func tally(results []events.Result) map[events.Code]int {
	counts := map[events.Code]int{}
	for _, result := range results {
		if result.Error == nil {
			counts[""]++
		} else {
			counts[result.Error.Code]++
		}
	}
	return counts
}
