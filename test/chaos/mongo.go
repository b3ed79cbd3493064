package main

import (
	"context"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/app/servers"
)

// mongoSet is a replica set of three.
type mongoSet struct{ set *servers.Mongo }

func (m *mongoSet) start(ctx context.Context, dir string) (err error) {
	args := []string{
		"--setParameter", "enableTestCommands=1", "--oplogSize", "1024", "--slowms", "5000",
		// Only a twentieth of the cache may stay dirty, and the audit view's index soon needs 200 MB of that.
		"--wiredTigerCacheSizeGB", "4",
		// The members share one machine, where processor time is scarcer than disk or network.
		"--networkMessageCompressors", "disabled", "--wiredTigerJournalCompressor", "none", "--wiredTigerCollectionBlockCompressor", "none",
	}
	m.set, err = servers.StartMongo(ctx, servers.MongoConfig{Dir: dir, Members: replicas, Args: args})
	return err
}

func (m *mongoSet) uri(program string) string { return m.set.URI + "&appName=" + program }

func (m *mongoSet) awaitHealth(ctx context.Context) error {
	for _, member := range m.set.Members {
		if err := member.Await(ctx, func(ctx context.Context) error { return replicaSetIsWhole(ctx, member) }); err != nil {
			return err
		}
	}
	return nil
}

// replicaSetIsWhole checks that a member sees a primary and two secondaries. The majority that commits
// need keeps one of them current. The other may trail for as long as the load lasts.
func replicaSetIsWhole(ctx context.Context, member *servers.MongoMember) error {
	var status struct {
		Members []struct {
			State string `bson:"stateStr"`
		} `bson:"members"`
	}
	if err := member.Run(ctx, doc("replSetGetStatus", 1)).Decode(&status); err != nil {
		return err
	}
	states := map[string]int{}
	for _, m := range status.Members {
		states[m.State]++
	}
	if states["PRIMARY"] != 1 || states["SECONDARY"] != replicas-1 {
		return fmt.Errorf("the members are %v", states)
	}
	return nil
}

func (m *mongoSet) kill() {
	if m.set != nil {
		m.set.Kill()
	}
}

func (m *mongoSet) kinds() []kind {
	return []kind{
		{"primary-step-down", 4, m.stepDown},
		{"primary-kill", 2, m.killPrimary},
		{"commit-failed", 9, m.failCommits(bson.E{Key: "errorCode", Value: noSuchTransaction})},
		// MongoDB commits, and then replies that it cannot tell whether the commit will last.
		{"commit-unanswered", 9, m.failCommits(bson.E{Key: "writeConcernError", Value: doc("code", writeConcernFailed, bson.E{Key: "errmsg", Value: "chaos"})})},
	}
}

// MongoDB's error codes. Its driver retries neither by itself.
const (
	writeConcernFailed = 64
	noSuchTransaction  = 251
)

func (m *mongoSet) killPrimary(ctx context.Context, _ *saboteur) (fault, error) {
	primary, err := m.set.Primary(ctx)
	if err != nil {
		return fault{}, err
	}
	return kill(primary.Process), nil
}

// stepDown tries again if MongoDB declines, as it does while no secondary can be elected.
func (m *mongoSet) stepDown(ctx context.Context, _ *saboteur) (f fault, err error) {
	err = await(ctx, "the primary to step down", func(ctx context.Context) error {
		primary, err := m.set.Primary(ctx)
		if err != nil {
			return err
		}
		f = fault{victim: primary.Process, at: time.Now()}
		return primary.Run(ctx, doc("replSetStepDown", 4, bson.E{Key: "secondaryCatchUpPeriodSecs", Value: 3})).Err()
	})
	return f, err
}

// failCommits spoils a few of the processors' commits, and afterwards one of the projectors'.
func (m *mongoSet) failCommits(how bson.E) strike {
	return func(ctx context.Context, s *saboteur) (fault, error) {
		primary, err := m.set.Primary(ctx)
		if err != nil {
			return fault{}, err
		}
		f := fault{victim: primary.Process, at: time.Now(), after: func() error { return spoil(ctx, primary, projector, 1, how) }}
		return f, spoil(ctx, primary, processor, 1+s.rng.IntN(3), how)
	}
}

// spoil returns when the fail point has caught that many of a program's commits.
func spoil(ctx context.Context, primary *servers.MongoMember, appName string, commits int, how bson.E) error {
	var before struct {
		Count int `bson:"count"`
	}
	err := primary.Run(ctx, doc("configureFailPoint", "failCommand",
		bson.E{Key: "mode", Value: doc("times", commits)},
		bson.E{Key: "data", Value: doc("failCommands", []string{"commitTransaction"}, bson.E{Key: "appName", Value: appName}, how)},
	)).Decode(&before)
	if err != nil {
		return err
	}
	return primary.Run(ctx, doc("waitForFailPoint", "failCommand",
		bson.E{Key: "timesEntered", Value: before.Count + commits}, bson.E{Key: "maxTimeMS", Value: patience.Milliseconds()},
	)).Err()
}

func doc[T any](key string, value T, more ...bson.E) bson.D {
	return append(bson.D{{Key: key, Value: value}}, more...)
}
