package main

import (
	"context"
	"errors"
	"syscall"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/app/servers"
)

// kind is one way to break the cluster.
type kind struct {
	name string
	// weight is its share of the schedule. The kinds that wait out no timeout have more.
	weight int
	strike strike
}

// strike returns once its fault has taken hold.
type strike func(context.Context, *saboteur) (fault, error)

// fault is one that has been injected.
type fault struct {
	victim *servers.Process
	at     time.Time
	// hitsViews is set if service has not resumed until the views move again.
	hitsViews bool
	// after, if set, follows once service has resumed without the victim.
	after func() error
}

var kinds = []kind{
	{"processor-kill", 1, onProcessor(kill)},
	{"processor-freeze", 1, onProcessor(freeze)},
	{"processor-stop", 5, onProcessor(stop)},
	{"projector-kill", 1, onProjector(kill)},
	{"projector-freeze", 1, onProjector(freeze)},
	{"projector-stop", 1, onProjector(stop)},
	{"broker-kill", 1, killBroker},
	{"primary-step-down", 3, stepDown},
	{"primary-kill", 1, killPrimary},
	{"commit-failed", 5, failCommits(bson.E{Key: "errorCode", Value: noSuchTransaction})},
	// MongoDB commits, and then replies that it cannot tell whether the commit will last.
	{"commit-unanswered", 5, failCommits(bson.E{Key: "writeConcernError", Value: doc("code", writeConcernFailed, bson.E{Key: "errmsg", Value: "chaos"})})},
}

// MongoDB's error codes. Its driver retries neither by itself.
const (
	writeConcernFailed = 64
	noSuchTransaction  = 251
)

func kill(p *servers.Process) fault {
	defer p.Kill()
	return fault{victim: p, at: time.Now(), after: p.Start}
}

func stop(p *servers.Process) fault {
	defer p.Stop()
	return fault{victim: p, at: time.Now(), after: p.Start}
}

// freeze lasts until others have taken over, which for a processor is past its session.
func freeze(p *servers.Process) fault {
	defer p.Signal(syscall.SIGSTOP)
	return fault{victim: p, at: time.Now(), after: func() error {
		p.Signal(syscall.SIGCONT)
		return nil
	}}
}

func onProcessor(hit func(*servers.Process) fault) strike {
	return func(_ context.Context, s *saboteur) (fault, error) {
		return hit(s.processors[s.rng.IntN(len(s.processors))].Process), nil
	}
}

// onProjector takes them in turn, since the last victim is likely to be standing by.
func onProjector(hit func(*servers.Process) fault) strike {
	return func(_ context.Context, s *saboteur) (fault, error) {
		s.projectorFaults++
		f := hit(s.projectors[s.projectorFaults%len(s.projectors)].Process)
		f.hitsViews = true
		return f, nil
	}
}

// killBroker picks a partition's leader, since a broker that has just come back leads nothing.
func killBroker(ctx context.Context, s *saboteur) (fault, error) {
	all, err := partitionsOf(ctx, s.kafka.Addresses[0])
	if err != nil {
		return fault{}, err
	}
	leader := all[s.rng.IntN(partitions)].Leader.ID
	if leader < 1 {
		return fault{}, errors.New("a partition has no leader")
	}
	return kill(s.kafka.Brokers[leader-1]), nil
}

func killPrimary(ctx context.Context, s *saboteur) (fault, error) {
	primary, err := s.mongo.Primary(ctx)
	if err != nil {
		return fault{}, err
	}
	return kill(primary.Process), nil
}

// stepDown tries again if MongoDB declines, as it does while no secondary can be elected.
func stepDown(ctx context.Context, s *saboteur) (f fault, err error) {
	err = await(ctx, "the primary to step down", func(ctx context.Context) error {
		primary, err := s.mongo.Primary(ctx)
		if err != nil {
			return err
		}
		f = fault{victim: primary.Process, at: time.Now()}
		return primary.Run(ctx, doc("replSetStepDown", 4, bson.E{Key: "secondaryCatchUpPeriodSecs", Value: 3})).Err()
	})
	return f, err
}

// failCommits spoils a few of the processors' commits, and afterwards one of the projectors'.
func failCommits(how bson.E) strike {
	return func(ctx context.Context, s *saboteur) (fault, error) {
		primary, err := s.mongo.Primary(ctx)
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
