//go:build shards

package shards

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/harness/traffic"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const twoShards = "a: partitions [0 1]\nb: partitions [2 3]\n"

func TestOnAMongoCluster(t *testing.T) {
	cluster := startCluster(t)
	t.Run("refusals", func(t *testing.T) { refusals(t, cluster) })
	t.Run("a shard of one member is a concern", func(t *testing.T) {
		concerns, err := newSite(t, cluster).Env.State().CheckReplication(t.Context())
		require.NoError(t, err)
		require.Len(t, concerns, 1)
		require.Contains(t, concerns[0].Problem, "shard a has 1 of the 3 members")
	})
	t.Run("a new namespace", func(t *testing.T) { newNamespace(t, newSite(t, cluster)) })
	t.Run("a live namespace", func(t *testing.T) { liveNamespace(t, newSite(t, cluster)) })
}

func refusals(t *testing.T, cluster *servers.Cluster) {
	refuses := func(env *testenv.Env, why string, args ...string) {
		t.Helper()
		_, stderr, exit := env.CLI(t, "", append([]string{"shard"}, args...)...)
		require.Equal(t, 1, exit)
		require.Contains(t, stderr, why)
	}
	refuses(testenv.New(t, partitions), "not a mongos")
	s := newSite(t, cluster)
	refuses(s.Env, "is not among the cluster's usable shards", "--shards", "a,z")
	refuses(s.Env, "satchel topics apply", "--namespace", "unmade")
	s.prepareAtFormat1(t)
	refuses(s.Env, "satchel upgrade")
}

func (s site) prepareAtFormat1(t *testing.T) {
	_, err := s.Store.Prepare(t.Context(), store.Settings{Format: format.One, Partitions: partitions, Secret: []byte("not a secret")})
	require.NoError(t, err)
}

func newNamespace(t *testing.T, s site) {
	require.Equal(t, twoShards, s.satchel(t, "shard"))
	require.Equal(t, twoShards, s.satchel(t, "shard"), "a second run changes nothing")
	s.startProcessor(t)
	gateway := s.Start(t, "gateway", "--read-token", readToken)
	s.requireOneShardACommit(t)

	// Each of the balancer's rounds asks every shard about every collection.
	s.admin(t, `{"balancerStop":1}`)
	defer s.admin(t, `{"balancerStart":1}`)
	onA, onB := s.calls(t, "a"), s.calls(t, "b")
	for _, answer := range s.shop(t, "b-only", 2, 3)[:6] {
		s.requireFirstAnswers(t, answer)
		require.Contains(t, get(t, gateway, "/v1/players/"+answer.Command.PlayerID+"/lobby"), `"gold":40`)
	}
	tx, err := s.Store.Begin(t.Context())
	require.NoError(t, err)
	uncached, err := tx.Players(t.Context(), []string{s.Player("b-only0", 3), s.Player("b-only1", 3), s.Player("b-only2", 3), s.Player("b-only3", 3)})
	tx.Abort(t.Context())
	require.NoError(t, err)
	require.Len(t, uncached, 4)

	// Each read goes through a router that has not heard of the commit before it.
	player := s.Player("reader", 3)
	for gold := int64(1); gold <= 5; gold++ {
		s.Apply(t, player, commands.Grant(client.Currency("gold", 1)))
		held, err := s.Store.Lobby(t.Context(), player, 0)
		require.NoError(t, err)
		require.Equal(t, gold, held.Profile.Currencies["gold"])
	}

	require.Equal(t, onA, s.calls(t, "a"), "no read or write is scattered")
	for collection, count := range s.calls(t, "b") {
		// Nobody reads the ledger of format 1 while it is empty.
		require.True(t, count > onB[collection] || collection == "ledger", collection)
	}
	s.requireTogether(t, "a", "b")
	s.requireVersionCheck(t, uncached[:2])
	s.requireVersionCheck(t, uncached) // enough to share a statement
}

func liveNamespace(t *testing.T, s site) {
	s.prepareAtFormat1(t)
	processor := s.startProcessor(t)
	s.Start(t, "projector")
	answers := s.shop(t, "early", 0, 1, 2, 3)
	s.satchel(t, "upgrade")
	answers = append(answers, s.shop(t, "upgraded", 0, 1, 2, 3)...)
	moves, stop := s.playOn(t)

	command := exec.Command(testenv.Binary(t, "satchel"), "shard")
	command.Env = s.Variables()
	killed := testenv.Spawn(t, command)
	testenv.Eventually(t, "the first move", func() bool { return strings.Contains(killed.Output(), "moved") || killed.Ended() })
	require.NoError(t, killed.Signal(os.Kill))
	require.ErrorContains(t, killed.Wait(), "killed")
	moves("half sharded")
	require.Equal(t, twoShards, s.satchel(t, "shard"))
	moves("sharded")

	// Partition 1's record and request ids leave its players, and no lane is told.
	s.admin(t, `{"balancerStop":1}`)
	s.admin(t, `{"moveRange":"`+s.StateName()+`.partitions","min":{"_id":1},"max":{"_id":2},"toShard":"b"}`)
	s.requireAReadOutlasts(t, `{"moveRange":"`+s.StateName()+`.ledgerRequests","min":{"_id":"0001"},"max":{"_id":"0002"},"toShard":"b"}`, answers)
	moves("torn apart")
	s.requireFirstAnswers(t, answers...)
	s.requireFencing(t, 1)
	s.admin(t, `{"balancerStart":1}`)

	require.NoError(t, s.cluster.AddShard(t.Context(), "c"))
	require.Equal(t, "a: partitions [0 1]\nb: partitions [2]\nc: partitions [3]\n", s.satchel(t, "shard"))
	testenv.Eventually(t, "a lane for each shard", func() bool { return strings.Contains(processor.Output(), `"lanes":3`) })
	moves("on three shards")

	s.primaryOf(t, "b").Kill()
	s.primaryOf(t, "b")
	moves("after a failover")
	answers = append(answers, stop()...)

	s.requireFirstAnswers(t, answers...)
	s.requireOneShardACommit(t)
	s.requireTogether(t, "a", "b", "c")
	s.satchel(t, "verify")
	require.Contains(t, s.satchel(t, "history", answers[0].Command.PlayerID), "gold")

	// Replay mends a profile, and one that has strayed to another shard.
	s.Change(t, rig.Update("players", `{"_id":"`+s.Player("early0", 0)+`"}`, `{"$set":{"level":9}}`), "")
	strayed := s.Player("early0", 3)
	s.Change(t, rig.Delete("players", `{"_id":"`+strayed+`"}`), "")
	s.Change(t, rig.Insert("players", `{"_id":"`+strayed+`","playerId":"`+strayed+`","partition":0}`), "")
	require.Error(t, s.Verify(t).Err())
	s.satchel(t, "replay", "--partition", "0", "--partition", "3")
	require.NoError(t, s.Verify(t).Err())

	s.satchel(t, "archive", "--to", "file://"+t.TempDir())
	require.Regexp(t, `ledger events [1-9]`, s.satchel(t, "trim", "--older-than", "0s"))
	s.requireFirstAnswers(t, answers[:40]...)
	s.satchel(t, "verify")
}

// requireAReadOutlasts moves request ids in the middle of a transaction that looks them up, as verify does.
func (s site) requireAReadOutlasts(t *testing.T, move string, answers []traffic.Answer) {
	var requests []store.Request
	for _, answer := range answers {
		requests = append(requests, store.Request{PlayerID: answer.Command.PlayerID, ID: intake.CanonicalID(answer.Command.RequestID)})
	}
	tries := 0
	found, err := store.Inspect(t.Context(), s.Store, func(tx store.Tx, ctx context.Context, requests []store.Request) ([]store.Entry, error) {
		if tries++; tries == 1 {
			_, err := tx.Players(ctx, []string{requests[0].PlayerID})
			require.NoError(t, err)
			s.admin(t, move)
		}
		return tx.Answers(ctx, requests)
	}, requests)
	require.NoError(t, err)
	require.Len(t, found, len(requests))
	require.Greater(t, tries, 1, "the move should have ended the first transaction")
}

// shop has players write each of their collections, and no shared document. Each round
// is sent at once, so that batches are large.
func (s site) shop(t *testing.T, name string, homes ...int) (answers []traffic.Answer) {
	for _, build := range []func(player string) commands.Command{
		func(p string) commands.Command { return client.Grant(p, client.Currency("gold", 100)) },
		func(p string) commands.Command { return client.Buy(p, "potion", 1) },
		func(p string) commands.Command { return client.Buy(p, "potion", 1) },
	} {
		var round []commands.Command
		for _, player := range s.players(name, homes) {
			round = append(round, build(player))
		}
		for _, answer := range s.sendAll(t, round) {
			require.NoError(t, answer.Err)
			answers = append(answers, answer)
		}
	}
	return answers
}

// welcome creates the players of a shop. A player's first command reads the broadcasts, which are shared.
func (s site) welcome(t *testing.T, name string, homes ...int) {
	var grants []commands.Command
	for _, player := range s.players(name, homes) {
		grants = append(grants, client.Grant(player, client.Currency("gem", 1)))
	}
	for _, answer := range s.sendAll(t, grants) {
		require.NoError(t, answer.Err)
	}
}

func (s site) players(name string, homes []int) (ids []string) {
	for i := range 10 {
		for _, home := range homes {
			ids = append(ids, s.Player(fmt.Sprint(name, i), home))
		}
	}
	return ids
}

func (s site) sendAll(t *testing.T, all []commands.Command) []traffic.Answer {
	answers := make([]traffic.Answer, len(all))
	var pending sync.WaitGroup
	for i, command := range all {
		pending.Add(1)
		require.NoError(t, s.Client.Submit(t.Context(), command, func(result events.Result, err error) {
			answers[i] = traffic.Answer{Command: command, Result: result, Err: err}
			pending.Done()
		}))
	}
	pending.Wait()
	return answers
}

// playOn sends every kind of command until stop. moves waits until each partition has answered again.
func (s site) playOn(t *testing.T) (moves func(when string), stop func() []traffic.Answer) {
	var answers []traffic.Answer
	var count atomic.Int64
	stopping, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- traffic.Run(t.Context(), s.Client, traffic.Options{Players: 40, Rate: 20, Stop: stopping, OnAnswer: func(answer traffic.Answer) {
			answers = append(answers, answer)
			count.Add(1)
		}})
	}()
	moves = func(when string) {
		before := count.Load()
		var probes []commands.Command
		for home := range partitions {
			probes = append(probes, client.Grant(s.Player("probe", home), client.Currency("gold", 1)))
		}
		for _, answer := range s.sendAll(t, probes) {
			require.NoError(t, answer.Err, when)
		}
		testenv.Eventually(t, "traffic "+when, func() bool { return count.Load() >= before+10 })
		t.Log(when)
	}
	return moves, func() []traffic.Answer {
		close(stopping)
		require.NoError(t, <-ended)
		return answers
	}
}

func (s site) requireFirstAnswers(t *testing.T, firsts ...traffic.Answer) {
	var retries []commands.Command
	for _, first := range firsts {
		retries = append(retries, first.Command)
	}
	for i, again := range s.sendAll(t, retries) {
		want := firsts[i].Result
		want.Duplicate = true
		require.Equal(t, want, again.Result)
	}
}

// requireOneShardACommit reads the router's counts around purchases on every partition. A round may
// meet the expiry of earlier traffic's mail, which is shared, so one clean round is enough.
func (s site) requireOneShardACommit(t *testing.T) {
	var kinds []string
	var started, contacted int64
	for round := range 4 {
		name := fmt.Sprintf("shopper%d-", round)
		s.welcome(t, name, 0, 1, 2, 3)
		before := s.transactions(t)
		s.shop(t, name, 0, 1, 2, 3)
		after := s.transactions(t)
		kinds, started, contacted = nil, after.Started-before.Started, after.Contacted-before.Contacted
		for kind, count := range after.Commits {
			if count != before.Commits[kind] {
				kinds = append(kinds, kind)
			}
		}
		if started == contacted {
			break
		}
	}
	require.Equal(t, started, contacted, "each transaction meets one shard")
	require.Equal(t, []string{"singleShard"}, kinds)
}

// requireFencing takes a partition through one router, and commits under its former token through the other.
func (s site) requireFencing(t *testing.T, number int) {
	former := s.processors.State()
	require.NoError(t, former.TakeOver(t.Context(), []int{number}, "former", format.Latest))
	stored, err := former.Partitions(t.Context())
	require.NoError(t, err)
	tx, err := former.Begin(t.Context())
	require.NoError(t, err)
	_, err = tx.Players(t.Context(), []string{s.Player("probe", number)})
	require.NoError(t, err)
	require.NoError(t, s.Store.TakeOver(t.Context(), []int{number}, "successor", format.Latest))
	from, to := stored[number].Offset, stored[number].Progress
	to.Offset++
	err = tx.Commit(t.Context(), store.Batch{Advances: []store.Advance{{Partition: number, Token: "former", From: from, To: to}}})
	require.Equal(t, &store.FencedError{Partitions: []int{number}}, err)
}

// requireVersionCheck commits profiles, of which the first is not at the version given.
func (s site) requireVersionCheck(t *testing.T, players []state.Owned) {
	tx, err := s.Store.Begin(t.Context())
	require.NoError(t, err)
	var changes state.Changes
	for _, p := range players {
		changes.Profiles = append(changes.Profiles, state.Change[state.Profile]{Image: p.Profile, Was: p.Profile.Version})
	}
	changes.Profiles[0].Was++
	require.ErrorIs(t, tx.Commit(t.Context(), store.Batch{Changes: changes}), store.ErrUnmatched)
}

const readToken = "a-token-for-reading"

func get(t *testing.T, gateway *testenv.Process, path string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, gateway.URL+path, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+readToken)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s", body)
	return string(body)
}
