package main

import (
	"context"
	"errors"
	"syscall"
	"time"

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

// commonKinds are those that do not depend on the database.
var commonKinds = []kind{
	{"processor-kill", 1, onProcessor(kill)},
	{"processor-freeze", 1, onProcessor(freeze)},
	{"processor-stop", 5, onProcessor(stop)},
	{"projector-kill", 1, onProjector(kill)},
	{"projector-freeze", 1, onProjector(freeze)},
	{"projector-stop", 1, onProjector(stop)},
	{"broker-kill", 1, killBroker},
}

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
