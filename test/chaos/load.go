package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/harness/traffic"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const (
	players = 1000
	// grinders send the plain commands, and their ids start with grinder.
	grinders = 100
	grinder  = "grinder-"
	// One command in repeatEvery is sent again at once, and as many again later.
	repeatEvery = 50
	// remembered is how many commands are kept for the later repeats.
	remembered = 500
)

// load is the game servers: it sends every command of a run, and notes each in the journal.
type load struct {
	client  *client.Client
	journal *journal
	// probers has a player for each partition, and probes counts the rounds that they have sent.
	probers []string
	probes  int
}

func newLoad(c *cluster) (*load, error) {
	sender, err := client.New(client.Config{Brokers: c.kafka.Addresses, Namespace: namespace})
	l := &load{client: sender, journal: newJournal()}
	for i := 0; len(l.probers) < partitions; i++ {
		if id := fmt.Sprintf("prober-%d", i); stream.PartitionOf(id, partitions) == len(l.probers) {
			l.probers = append(l.probers, id)
		}
	}
	return l, err
}

type answer struct {
	command commands.Command
	repeat  bool
	result  events.Result
	err     error
}

// submit needs room in answers. Only one goroutine may submit for a player, or the journal's order
// would not be the client's.
func (l *load) submit(ctx context.Context, command commands.Command, answers chan<- answer) error {
	repeat := l.journal.submitted(requestOf(command))
	return l.client.Submit(ctx, command, func(result events.Result, err error) { answers <- answer{command, repeat, result, err} })
}

// receive notes the next answer. A rejection is an answer like any other.
func (l *load) receive(answers <-chan answer) (answer, error) {
	select {
	case a := <-answers:
		if a.result.Status == "" {
			return a, fmt.Errorf("%s got no answer: %w", requestOf(a.command), a.err)
		}
		return a, l.journal.answered(requestOf(a.command), a.result)
	case <-time.After(patience):
		return answer{}, fmt.Errorf("no answer came for %s", patience)
	}
}

func requestOf(command commands.Command) request { return request{command.PlayerID, command.RequestID} }

// play sends the full mix until stop is closed, and then waits for the answers that are due.
func (l *load) play(ctx context.Context, f flags, stop <-chan struct{}) error {
	script := script{generator: traffic.New(f.Seed, players), rng: rand.New(rand.NewPCG(f.Seed, 1)), plain: f.Plain}
	window := f.InFlight
	answers := make(chan answer, window)
	for inFlight := 0; ; {
		select {
		case <-stop:
			window = 0
		default:
		}
		switch {
		case inFlight < window && len(answers) == 0:
			if err := l.submit(ctx, script.next(), answers); err != nil {
				return err
			}
			inFlight++
		case inFlight == 0:
			return nil
		default:
			a, err := l.receive(answers)
			if err != nil {
				return err
			}
			if inFlight--; !a.repeat && !strings.HasPrefix(a.command.PlayerID, grinder) {
				script.generator.Observe(a.command, a.result)
			}
		}
	}
}

// script mixes deliberate repeats into the generator's commands.
type script struct {
	generator *traffic.Generator
	rng       *rand.Rand
	plain     int
	last      commands.Command
	earlier   []commands.Command
}

func (s *script) next() commands.Command {
	if len(s.earlier) > 0 {
		switch s.rng.IntN(repeatEvery) {
		case 0:
			return s.last
		case 1:
			return s.earlier[s.rng.IntN(len(s.earlier))]
		}
	}
	s.last = s.fresh()
	// Slow turnover keeps commands from before the last few faults.
	if len(s.earlier) < remembered {
		s.earlier = append(s.earlier, s.last)
	} else if s.rng.IntN(repeatEvery) == 0 {
		s.earlier[s.rng.IntN(remembered)] = s.last
	}
	return s.last
}

// fresh makes a new command. A grinder spends about what it earns, so that whether a plain command
// is rejected depends on the order of all before it.
func (s *script) fresh() commands.Command {
	if s.rng.IntN(100) >= s.plain {
		return s.generator.Next()
	}
	player, gold := fmt.Sprint(grinder, s.rng.IntN(grinders)), client.Currency("gold", 1+s.rng.Int64N(20))
	if s.rng.IntN(2) == 0 {
		return client.Grant(player, gold)
	}
	return client.Consume(player, gold)
}

// probe sends a new command to every partition and waits for the answers. The players cannot
// stand in for it: one stalled partition soon holds all their commands in flight.
func (l *load) probe(ctx context.Context) error {
	l.probes++
	answers := make(chan answer, len(l.probers))
	for _, id := range l.probers {
		grant := commands.Grant{Currencies: map[string]int64{"gold": 1}}
		if err := l.submit(ctx, commands.Command{RequestID: fmt.Sprintf("probe-%d", l.probes), PlayerID: id, Payload: grant}, answers); err != nil {
			return err
		}
	}
	for range l.probers {
		if _, err := l.receive(answers); err != nil {
			return err
		}
	}
	return nil
}
