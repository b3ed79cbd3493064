package bench

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/events"
)

const (
	lightLoad = 200
	// lead is how long a load runs on either side of a disturbance.
	lead = time.Second
)

// latency times purchases from the moment that each is due until the Go client has its result. The
// projector runs, and every round holds a checkpoint.
func (b *bench) latency(ctx context.Context) error {
	p, peak, err := b.peak(ctx)
	if err != nil {
		return err
	}
	if len(p.children) == 0 {
		p.startProcessor(ctx)
	}
	projector, err := p.project(ctx)
	if err != nil {
		return err
	}
	defer projector.stop()
	c, err := p.connect(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	for _, load := range []struct {
		name string
		rate float64
		// median and worst are the targets for the rounds' p99s, or 0.
		median, worst float64
	}{
		{fmt.Sprintf("%d/s", lightLoad), lightLoad, b.byDatabase(40, 25), 0},
		{"a quarter of peak", peak / 4, 0, 0},
		{"half of peak", peak / 2, 0, 250},
	} {
		var p50s, p99s []float64
		var total sample
		// A tail needs more rounds than a rate does: five for its three.
		for range b.Rounds * 5 / 3 {
			var waits []float64
			s, err := b.timed(p.children, func() (err error) {
				waits, err = p.openLoop(ctx, c, load.rate, b.scaledTime(10*time.Second), p.checkpoint)
				return err
			})
			if err != nil {
				return err
			}
			s.applied = len(waits)
			total.add(s)
			p50s, p99s = append(p50s, quantile(waits, 0.5)), append(p99s, quantile(waits, 0.99))
		}
		b.Progress(fmt.Sprintf("  p99 of each round at %.0f/s: %.0f", load.rate, p99s))
		// A projector that had died or fallen behind would have left the cores to the rest.
		ended := time.Now()
		if err := p.awaitViews(ctx); err != nil {
			return err
		}
		b.report.add("latency", "views catch up after "+load.name, time.Since(ended).Seconds()*1000, milliseconds)
		if load.rate != lightLoad {
			b.report.add("latency", load.name, load.rate, perSecond)
		}
		b.report.add("latency", "p50 at "+load.name, quantile(p50s, 0.5), milliseconds)
		b.report.add("latency", "p99 at "+load.name, quantile(p99s, 0.5), milliseconds).atMost(load.median)
		b.report.add("latency", "p99 at "+load.name+", worst round", slices.Max(p99s), milliseconds).atMost(load.worst)
		b.report.addCPU("latency", "at "+load.name, total)
	}
	return nil
}

// connect returns a client that has had an answer.
func (p *pipeline) connect(ctx context.Context) (*client.Client, error) {
	c, err := client.New(client.Config{Brokers: p.KafkaConfig.Brokers, TLS: p.KafkaConfig.TLS, SASL: p.KafkaConfig.SASL, Namespace: string(p.Namespace)})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, stallLimit)
	defer cancel()
	if _, err := c.Do(ctx, p.work.next(1)[0]); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// openLoop sends on a fixed schedule whatever the answers do, and counts each wait in milliseconds
// from the schedule. A stall then shows in every command that it delays. The load lasts for length,
// and for as long as disturb does.
func (p *pipeline) openLoop(ctx context.Context, c *client.Client, rate float64, length time.Duration, disturb func(context.Context) error) (waits []float64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, length+stallLimit)
	defer cancel()
	start, margin := time.Now(), p.bench.scaledTime(lead)/2
	sending, finish := context.WithCancel(ctx)
	var disturbing errgroup.Group
	disturbing.Go(func() error {
		defer finish()
		if err := (clock.System{}).Sleep(ctx, margin); err != nil {
			return err
		}
		if err := disturb(ctx); err != nil {
			return err
		}
		return clock.System{}.Sleep(ctx, max(margin, length-time.Since(start)))
	})
	var (
		mu      sync.Mutex
		failure error
		pending sync.WaitGroup
	)
	for i := 0; sending.Err() == nil; i++ {
		due := start.Add(time.Duration(float64(i) / rate * float64(time.Second)))
		time.Sleep(time.Until(due))
		answered := func(result events.Result, err error) {
			mu.Lock()
			defer mu.Unlock()
			defer pending.Done()
			waits = append(waits, time.Since(due).Seconds()*1000)
			if err != nil {
				failure = err
			} else if result.Status != events.Applied {
				failure = fmt.Errorf("a purchase was %s", result.Status)
			}
		}
		pending.Add(1)
		if err := c.Submit(ctx, p.work.next(1)[0], answered); err != nil {
			answered(events.Result{}, err)
		}
	}
	pending.Wait()
	if err := disturbing.Wait(); err != nil {
		return nil, err
	}
	return waits, failure
}
