package bench

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const lightLoad = 200

// latency times purchases from the moment that each is due until the Go client has its result.
func (b *bench) latency(ctx context.Context) error {
	players := b.scaled(manyPlayers)
	baseline, err := b.handWritten(ctx, players)
	if err != nil {
		return err
	}
	defer baseline.close()
	return b.withPipeline(ctx, newWorkload(players, false), func(p *pipeline) error {
		peak, err := b.alternate(p.trial(ctx, b.scaled(roundCommands)))
		if err != nil {
			return err
		}
		c, err := client.New(client.Config{Brokers: p.KafkaConfig.Brokers, TLS: p.KafkaConfig.TLS, SASL: p.KafkaConfig.SASL, Namespace: string(p.Namespace)})
		if err != nil {
			return err
		}
		defer c.Close()
		if _, err := c.Do(ctx, p.work.next(1)[0]); err != nil {
			return err
		}
		// The first of a pair of trials runs the load, and the second reports its tail.
		at := func(rate float64) (p50, p99 func() (float64, error)) {
			var waits []float64
			return func() (median float64, err error) {
				all := p.work.next(int(rate*b.scaledTime(8*time.Second).Seconds()) + 1)
				if waits, err = openLoop(ctx, c, all, rate); err != nil {
					return 0, err
				}
				return quantile(waits, 0.5), nil
			}, func() (float64, error) { return quantile(waits, 0.99), nil }
		}
		light50, light99 := at(lightLoad)
		half50, half99 := at(peak[0] / 2)
		figures, err := b.alternate(baseline.usual(1), light50, light99, half50, half99)
		if err != nil {
			return err
		}
		lone := 1000 / figures[0]
		b.report.add("latency", "a lone baseline transaction, mean", lone, milliseconds)
		b.report.add("latency", fmt.Sprintf("p50 at %d/s", lightLoad), figures[1], milliseconds)
		b.report.add("latency", fmt.Sprintf("p99 at %d/s", lightLoad), figures[2], milliseconds)
		b.report.add("latency", "p50 over the lone transaction", figures[1]/lone, times)
		b.report.add("latency", "half of peak", peak[0]/2, perSecond)
		b.report.add("latency", "p50 at half of peak", figures[3], milliseconds)
		b.report.add("latency", "p99 at half of peak", figures[4], milliseconds)
		return nil
	})
}

// openLoop sends on a fixed schedule whatever the answers do, and counts each wait in milliseconds
// from the schedule. A stall then shows in every command that it delays.
func openLoop(ctx context.Context, c *client.Client, all []commands.Command, rate float64) ([]float64, error) {
	ctx, cancel := context.WithTimeout(ctx, stallLimit)
	defer cancel()
	waits, failures := make([]float64, len(all)), make([]error, len(all))
	var pending sync.WaitGroup
	start := time.Now()
	for i, command := range all {
		due := start.Add(time.Duration(float64(i) / rate * float64(time.Second)))
		if early := time.Until(due); early > 0 {
			if err := (clock.System{}).Sleep(ctx, early); err != nil {
				return nil, err
			}
		}
		pending.Add(1)
		err := c.Submit(ctx, command, func(_ events.Result, err error) {
			waits[i], failures[i] = time.Since(due).Seconds()*1000, err
			pending.Done()
		})
		if err != nil {
			return nil, err
		}
	}
	pending.Wait()
	return waits, cmp.Or(failures...)
}
