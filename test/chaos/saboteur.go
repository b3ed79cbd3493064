package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/clock"
)

// chooseKinds returns the named kinds, or all that the database has.
func chooseKinds(d database, names []string) ([]kind, error) {
	all := slices.Concat(commonKinds, d.kinds())
	var known []string
	for _, k := range all {
		known = append(known, k.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("--kinds: on this store there is no %q, only %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(all, func(k kind) bool { return len(names) > 0 && !slices.Contains(names, k.name) }), nil
}

// schedule deals count faults from a deck that holds each kind as often as its weight.
// Every kind comes once before any comes twice, and the hand is then shuffled.
func schedule(rng *rand.Rand, kinds []kind, count int) []kind {
	chosen := slices.Clone(kinds)
	var deck []kind
	for round := 1; len(chosen) > 0; round++ {
		deck = append(deck, chosen...)
		chosen = slices.DeleteFunc(chosen, func(k kind) bool { return k.weight == round })
	}
	hand := make([]kind, count)
	for i := range hand {
		hand[i] = deck[i%len(deck)]
	}
	rng.Shuffle(count, func(a, b int) { hand[a], hand[b] = hand[b], hand[a] })
	return hand
}

// saboteur injects faults one at a time.
type saboteur struct {
	*cluster
	load            *load
	rng             *rand.Rand
	resumed         resumeTimes
	projectorFaults int
}

// run returns when the faults are over and that many commands have been sent.
func (s *saboteur) run(ctx context.Context, plan []kind, commands int) error {
	if err := s.load.probe(ctx); err != nil {
		return err
	}
	for i, k := range plan {
		// Otherwise quick faults would be over early, and leave most commands undisturbed.
		if err := s.awaitCommands(ctx, commands*i/len(plan)); err != nil {
			return err
		}
		label := fmt.Sprintf("fault %d/%d, %s", i+1, len(plan), k.name)
		if err := s.inject(ctx, k, label); err != nil {
			return fmt.Errorf("%s: %w", label, err)
		}
	}
	return s.awaitCommands(ctx, commands)
}

// awaitCommands needs no deadline, because the load gives up if answers stop.
func (s *saboteur) awaitCommands(ctx context.Context, count int) error {
	for s.load.journal.commands() < count {
		if err := (clock.System{}).Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

func (s *saboteur) inject(ctx context.Context, k kind, label string) error {
	f, err := k.strike(ctx, s)
	if err != nil {
		return err
	}
	if err := s.load.probe(ctx); err != nil {
		return err
	}
	if f.hitsViews {
		if err := s.awaitViewsMoving(ctx); err != nil {
			return err
		}
	}
	took := time.Since(f.at)
	s.resumed[k.name] = append(s.resumed[k.name], took)
	if f.after != nil {
		if err := f.after(); err != nil {
			return err
		}
	}
	if err := s.awaitHealth(ctx); err != nil {
		return err
	}
	say("%s on %s: resumed in %.1f s, whole in %.1f s; %d commands so far",
		label, nameOf(f.victim), took.Seconds(), time.Since(f.at).Seconds(), s.load.journal.commands())
	return nil
}

func (s *saboteur) awaitViewsMoving(ctx context.Context) error {
	before, err := s.applied(ctx)
	if err != nil {
		return err
	}
	return await(ctx, "the views to move", func(ctx context.Context) error {
		now, err := s.applied(ctx)
		for _, view := range viewNames {
			if err == nil && now[view] == before[view] {
				err = fmt.Errorf("view %s stays at %d events", view, now[view])
			}
		}
		return err
	})
}

// resumeTimes holds, for each kind, how long service took to resume after each fault.
type resumeTimes map[string][]time.Duration

func (r resumeTimes) print(out io.Writer) {
	_, _ = fmt.Fprintf(out, "\n%-18s %5s %8s %8s\n", "Time to resume", "count", "median", "worst")
	for _, name := range slices.Sorted(maps.Keys(r)) {
		times := slices.Sorted(slices.Values(r[name]))
		n := len(times)
		median := (times[(n-1)/2] + times[n/2]) / 2
		_, _ = fmt.Fprintf(out, "%-18s %5d %6.1f s %6.1f s\n", name, n, median.Seconds(), times[n-1].Seconds())
	}
	_, _ = fmt.Fprintln(out)
}
