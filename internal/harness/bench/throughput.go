package bench

import (
	"context"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/app/projectord"
	"github.com/satchel/satchel/internal/recovery/replay"
	"github.com/satchel/satchel/internal/views/query"
)

const (
	manyPlayers   = 20_000
	roundCommands = 40_000
)

func (b *bench) purchases(ctx context.Context) error {
	return b.compare(ctx, "purchases", b.scaled(manyPlayers), b.scaled(roundCommands), false)
}

func (b *bench) hotPlayers(ctx context.Context) error {
	return b.compare(ctx, "hot", 200, b.scaled(100_000), false)
}

func (b *bench) mix(ctx context.Context) error {
	return b.compare(ctx, "mix", b.scaled(manyPlayers), b.scaled(roundCommands), true)
}

// compare runs one workload on Satchel, the floor, and the baseline at two levels of concurrency.
func (b *bench) compare(ctx context.Context, name string, players, count int, mixed bool) error {
	floor, closeFloor, err := b.newDirect(ctx, newWorkload(players, mixed))
	if err != nil {
		return err
	}
	defer closeFloor()
	newBaseline := b.handWritten
	if mixed {
		newBaseline = b.ruleDriven
	}
	baseline, err := newBaseline(ctx, players)
	if err != nil {
		return err
	}
	defer baseline.close()
	return b.withPipeline(ctx, newWorkload(players, mixed), func(p *pipeline) error {
		trials := []trial{p.trial(ctx, count), func() (float64, error) {
			s, err := floor.floor(ctx, floor.work.next(count))
			return s.rate(), err
		}, baseline.usual(fewWorkers), baseline.usual(manyWorkers)}
		if baseline.oneTrip != nil {
			trials = append(trials, baseline.oneTrip(fewWorkers), baseline.oneTrip(manyWorkers))
		}
		rates, err := b.alternate(trials...)
		if err != nil {
			return err
		}
		best := slices.Max(rates[2:4])
		b.report.add(name, "Satchel", rates[0], perSecond)
		b.report.add(name, "baseline", best, perSecond)
		b.report.add(name, "floor", rates[1], perSecond)
		b.report.add(name, "Satchel over baseline", rates[0]/best, times)
		b.report.add(name, "Satchel over floor", 100*rates[0]/rates[1], percent)
		if baseline.oneTrip != nil {
			best := slices.Max(rates[4:])
			b.report.add(name, "baseline as one statement", best, perSecond)
			b.report.add(name, "Satchel over one statement", rates[0]/best, times)
		}
		return nil
	})
}

func (b *bench) singlePlayer(ctx context.Context) error {
	return b.withPipeline(ctx, newWorkload(1, false), func(p *pipeline) error {
		rates, err := b.alternate(p.trial(ctx, b.scaled(roundCommands)))
		if err == nil {
			b.report.add("single", "one player alone", rates[0], perSecond)
		}
		return err
	})
}

// growth compares a namespace with one that has ten times its players and ledger.
func (b *bench) growth(ctx context.Context) error {
	players, count := b.scaled(manyPlayers), b.scaled(roundCommands)
	return b.withPipeline(ctx, newWorkload(players, false), func(small *pipeline) error {
		return b.withPipeline(ctx, newWorkload(10*players, false), func(large *pipeline) error {
			// By the middle round the small ledger has grown by half of all that is played on it.
			if _, err := large.play(ctx, newWorkload(min(200, players), false).next(9*count*b.Rounds/2)); err != nil {
				return err
			}
			rates, err := b.alternate(small.trial(ctx, count), large.trial(ctx, count))
			if err == nil {
				b.report.add("growth", "purchases", rates[0], perSecond)
				b.report.add("growth", "with ten times the players and ledger", rates[1], perSecond)
				b.report.add("growth", "kept", 100*rates[1]/rates[0], percent)
			}
			return err
		})
	})
}

// replayAndProject times the projector and a replay, each alone, on the events of live purchases.
func (b *bench) replayAndProject(ctx context.Context) error {
	players, count := b.scaled(manyPlayers), b.scaled(roundCommands)
	return b.withPipeline(ctx, newWorkload(players, false), func(p *pipeline) error {
		if _, err := p.project(ctx, players); err != nil {
			return err
		}
		live, err := b.alternate(p.trial(ctx, count), func() (float64, error) { return p.project(ctx, count) })
		if err != nil {
			return err
		}
		p.stopProcessor()
		replayed, err := b.alternate(func() (float64, error) { return p.replay(ctx) })
		if err != nil {
			return err
		}
		b.report.add("replay", "live purchases", live[0], perSecond)
		b.report.add("replay", "replay into an empty database", replayed[0], perSecond)
		b.report.add("replay", "replay over live", replayed[0]/live[0], times)
		b.report.add("replay", "projector, all views", live[1], perSecond)
		b.report.add("replay", "projector over live", live[1]/live[0], times)
		return nil
	})
}

// project runs a projector until it has caught up with the count events that it lacks.
func (p *pipeline) project(ctx context.Context, count int) (float64, error) {
	start, flags := time.Now(), projectord.Defaults()
	defer p.serve(ctx, func(ctx context.Context) error { return projectord.Serve(ctx, p.Env, flags) })()
	ctx, cancel := context.WithTimeout(ctx, stallLimit)
	defer cancel()
	for _, view := range flags.Views {
		if err := query.NewReader(p.Views()).CatchUp(ctx, p.Kafka, p.Namespace, view); err != nil {
			return 0, err
		}
	}
	return sample{count, time.Since(start)}.rate(), nil
}

// replay drops the state and rebuilds it, so the verify that follows checks the replay too.
func (p *pipeline) replay(ctx context.Context) (float64, error) {
	if err := p.Drop(ctx, p.StateName()); err != nil {
		return 0, err
	}
	start := time.Now()
	summary, err := replay.Run(ctx, replay.Config{Namespace: p.Namespace, Log: p.Kafka, Store: p.State()})
	if err != nil {
		return 0, err
	}
	return sample{int(summary.Events), time.Since(start)}.rate(), nil
}
