package bench

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/commands"
)

const (
	baselineCommands        = 3000
	fewWorkers, manyWorkers = 16, 64
)

// shop is the purchase that a studio would write by hand. It has every advantage that is honest:
// no Kafka, no validator, no second index, no read of the player and a short log entry.
type shop struct {
	buy func(context.Context, commands.Command) error
	// buyInOneTrip, if the database has such a thing, is buy as a single statement.
	buyInOneTrip func(context.Context, commands.Command) error
	close        func()
	// round is how many purchases take a few seconds.
	round int
}

// baseline gives a trial for a number of workers. oneTrip may be nil.
type baseline struct {
	usual, oneTrip func(workers int) trial
	close          func()
}

func (b *bench) handWritten(ctx context.Context, players int) (baseline, error) {
	env, closeEnv, err := b.open(ctx)
	if err != nil {
		return baseline{}, err
	}
	newShop := newMongoShop
	if env.Postgres != nil {
		newShop = newPostgresShop
	}
	s, err := newShop(ctx, env, players)
	if err != nil {
		closeEnv()
		return baseline{}, err
	}
	work := newWorkload(players, false)
	trials := func(buy func(context.Context, commands.Command) error) func(int) trial {
		if buy == nil {
			return nil
		}
		return func(workers int) trial {
			return func() (float64, error) {
				all := work.next(b.scaled(min(s.round, s.round/5*workers)))
				took, err := spread(ctx, all, workers, buy)
				return sample{len(all), took}.rate(), err
			}
		}
	}
	return baseline{trials(s.buy), trials(s.buyInOneTrip), func() {
		s.close()
		closeEnv()
	}}, nil
}

func (b *bench) ruleDriven(ctx context.Context, players int) (baseline, error) {
	d, closeEnv, err := b.newDirect(ctx, newWorkload(players, true))
	return baseline{close: closeEnv, usual: func(workers int) trial {
		return func() (float64, error) {
			s, err := d.oneByOne(ctx, d.work.next(b.scaled(baselineCommands/2)), workers)
			return s.rate(), err
		}
	}}, err
}

// spread runs commands one at a time on each of some workers. A player keeps to one worker, which
// spares a baseline the write conflicts that it would meet in a real game.
func spread(ctx context.Context, all []commands.Command, workers int, apply func(context.Context, commands.Command) error) (time.Duration, error) {
	queues := make([][]commands.Command, workers)
	for _, command := range all {
		worker := stream.PartitionOf(command.PlayerID, workers)
		queues[worker] = append(queues[worker], command)
	}
	start := time.Now()
	running, ctx := errgroup.WithContext(ctx)
	for _, queue := range queues {
		running.Go(func() error {
			for _, command := range queue {
				if err := apply(ctx, command); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := running.Wait()
	return time.Since(start), err
}
