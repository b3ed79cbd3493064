package sim

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/store"
)

// fault is something that can strike at a call.
type fault string

const (
	crash        fault = "crash"
	stall        fault = "stall"
	outage       fault = "outage"
	lostCommit   fault = "lost commit reply"
	failedAppend fault = "failed append"
	lostMark     fault = "lost published mark"
)

var errInjected = errors.New("injected fault")

// chooseOdds turns some faults off and others up. Varying the mix reaches states that an even
// sprinkling of everything would always disturb too early.
func (s *simulation) chooseOdds() {
	s.odds = map[fault]float64{}
	for _, f := range []struct {
		fault fault
		usual float64
	}{{crash, 0.004}, {stall, 0.02}, {outage, 0.005}, {lostCommit, 0.1}, {failedAppend, 0.08}, {lostMark, 0.2}} {
		s.odds[f.fault] = f.usual * pick(s, []float64{0, 1, 1, 3})
	}
}

func (s *simulation) strikes(f fault) bool {
	return s.odds[f] > 0 && s.rng.Float64() < s.odds[f]
}

// actor is one thread of a program, as a coroutine that stops at every call on the log, the store
// or the clock. It is also that program's clock.Clock.
type actor struct {
	sim  *simulation
	name string
	// skew is how wrong its clock is.
	skew time.Duration
	// restart, if set, is called some time after a crash.
	restart func()

	next   func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
	cancel context.CancelFunc

	wakeAt time.Time
	// listening is set while a new command would end its sleep.
	listening bool
	dead      bool
	// open is the transaction that it has begun and not ended.
	open store.Tx
}

func (s *simulation) spawn(role string, main func(context.Context, *actor)) *actor {
	s.seen[role]++
	ctx, cancel := context.WithCancel(context.Background())
	a := &actor{sim: s, name: fmt.Sprint(role, "-", s.seen[role]), skew: s.upTo(400*time.Millisecond) - 200*time.Millisecond, cancel: cancel}
	a.next, a.stop = iter.Pull(func(yield func(struct{}) bool) {
		a.yield = yield
		main(ctx, a)
	})
	s.actors = append(s.actors, a)
	return a
}

func (s *simulation) resume(a *actor) {
	if s.strikes(crash) {
		s.note(string(crash))
		s.crash(a)
		s.checkWhole()
	} else if _, running := a.next(); !running {
		s.kill(a)
	}
}

func (s *simulation) crash(a *actor) {
	s.kill(a)
	if a.restart != nil {
		s.after(s.delay(), func() {
			if a.restart != nil {
				a.restart()
			}
		})
	}
}

// kill ends an actor where it stands. The calls that it makes as it unwinds have no effect.
func (s *simulation) kill(a *actor) {
	if a.dead {
		return
	}
	s.tracef("%s ends", a.name)
	a.dead = true
	a.cancel()
	a.stop()
	s.actors = slices.DeleteFunc(s.actors, func(other *actor) bool { return other == a })
	if tx := a.open; tx != nil {
		// Its locks last until the server gives up on it.
		s.after(s.delay()/4, func() { tx.Abort(context.Background()) })
	}
}

func (s *simulation) killAll() {
	for len(s.actors) > 0 {
		s.kill(s.actors[0])
	}
}

// pause lets the others run, and fails if the actor was killed meanwhile.
func (a *actor) pause(wait time.Duration) error {
	a.wakeAt = a.sim.now.Add(wait)
	if a.dead || !a.yield(struct{}{}) {
		return context.Canceled
	}
	return nil
}

// call comes before each call on a server, and says whether that is to fail.
func (a *actor) call(what string) error {
	s, wait := a.sim, time.Duration(0)
	if !a.dead && s.strikes(stall) {
		s.note(string(stall))
		wait = s.delay()
	}
	if err := a.pause(wait); err != nil {
		return err
	}
	s.tracef("%s %s", a.name, what)
	if s.strikes(outage) {
		s.note(string(outage))
		return errInjected
	}
	return nil
}

func (a *actor) Now() time.Time { return a.sim.now.Add(a.skew) }

func (a *actor) Sleep(_ context.Context, wait time.Duration) error { return a.pause(wait) }

func (a *actor) Random() uint64 { return a.sim.rng.Uint64() }
