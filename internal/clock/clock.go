// Package clock lets the simulation stand in for time and chance.
package clock

import (
	"context"
	"math/rand/v2"
	"time"
)

// Clock is every source of nondeterminism that the processor has, besides its log and store.
type Clock interface {
	Now() time.Time
	// Sleep returns ctx's error if that ends first.
	Sleep(ctx context.Context, d time.Duration) error
	// Random returns 64 random bits, for jitter and owner tokens.
	Random() uint64
}

// System is the real Clock.
type System struct{}

// Now implements Clock.
func (System) Now() time.Time { return time.Now() }

// Sleep implements Clock.
func (System) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// Random implements Clock.
func (System) Random() uint64 { return rand.Uint64() }

// Jitter returns a duration from 0 up to most.
func Jitter(c Clock, most time.Duration) time.Duration {
	return time.Duration(c.Random() % uint64(most))
}

// Backoff is how long to wait after a number of earlier failures in a row.
func Backoff(c Clock, failures int) time.Duration {
	const first, longest = 50 * time.Millisecond, 500 * time.Millisecond
	return min(first<<min(failures, 4)+Jitter(c, first), longest)
}
