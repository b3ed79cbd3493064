// Package sendfile sends a file of commands in JSON, and prints their results in order.
package sendfile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/semaphore"

	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/events"
)

// The window bounds what is read but not yet printed. It is wide enough to fill the processor's batches.
const (
	windowLines = 8192
	windowBytes = 16 << 20
)

// Options says where a run writes, and how patient it is.
type Options struct {
	// Results gets one JSON line for each result, and Problems one line for each failure.
	Results, Problems io.Writer
	// Timeout ends the run when the oldest unanswered line has been waited on for this long.
	Timeout time.Duration
}

// Summary counts the commands.
type Summary struct {
	Applied, Rejected int
	// Duplicates are the applied and rejected lines that had been answered before.
	Duplicates int
	// Bad lines were not sent. Unanswered ones may have been.
	Bad, Unanswered int
}

func (s Summary) String() string {
	parts := []string{fmt.Sprintf("%d applied, %d rejected", s.Applied, s.Rejected)}
	if s.Duplicates > 0 {
		parts[0] += fmt.Sprintf(" (%d answered before)", s.Duplicates)
	}
	if s.Bad > 0 {
		parts = append(parts, fmt.Sprintf("%d unreadable", s.Bad))
	}
	if s.Unanswered > 0 {
		parts = append(parts, fmt.Sprintf("%d unanswered", s.Unanswered))
	}
	return strings.Join(parts, ", ")
}

// line is one command on its way through the window.
type line struct {
	place place
	size  int64
	// ended is closed once result and err are set.
	ended  chan struct{}
	result events.Result
	err    error
}

func (l *line) bad() bool {
	return errors.Is(l.err, client.ErrUnanswerable) || errors.Is(l.err, errUnreadable)
}

func (l *line) unanswered() bool { return l.result.Status == "" && !l.bad() }

type run struct {
	Options
	client  *client.Client
	stop    context.CancelCauseFunc
	window  chan *line
	room    *semaphore.Weighted
	results *bufio.Writer
	// readErr may be read once window is closed.
	readErr error

	summary Summary
	failure error
}

// Send sends every line of input. Rejections and bad lines are counted, and the rest go on. An
// unanswered line is an error and stops the run, so that the player's later lines cannot overtake it.
func Send(ctx context.Context, c *client.Client, input io.Reader, options Options) (Summary, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &run{
		Options: options, client: c, stop: stop,
		window: make(chan *line, windowLines), room: semaphore.NewWeighted(windowBytes),
		results: bufio.NewWriterSize(options.Results, 64<<10),
	}
	// Nothing waits for this goroutine, since a read of standard input cannot be interrupted.
	go r.submitAll(ctx, newReader(input))
	for l := r.nextLine(ctx); l != nil; l = r.nextLine(ctx) {
		r.await(l)
		r.report(l)
		r.room.Release(l.size)
	}
	r.flush()
	return r.summary, r.failure
}

func (r *run) submitAll(ctx context.Context, lines *reader) {
	defer close(r.window)
	for {
		text, err := lines.next()
		if err != nil && !errors.Is(err, errUnreadable) {
			if !errors.Is(err, io.EOF) {
				r.readErr = err
			}
			return
		}
		l := &line{place: lines.place, size: int64(len(text)), ended: make(chan struct{})}
		if r.room.Acquire(ctx, l.size) != nil {
			r.readErr = context.Cause(ctx)
			return
		}
		select {
		case r.window <- l:
		case <-ctx.Done():
			r.readErr = context.Cause(ctx)
			return
		}
		end := func(result events.Result, err error) {
			if l.result, l.err = result, err; l.unanswered() {
				r.stop(err)
			}
			close(l.ended)
		}
		if err == nil {
			err = r.client.SubmitJSON(ctx, text, end)
		}
		if err != nil {
			end(events.Result{}, err)
		}
	}
}

// nextLine returns nil at the end of the input, or when the run has stopped and the window is empty.
func (r *run) nextLine(ctx context.Context) *line {
	if len(r.window) > 0 {
		return <-r.window
	}
	r.flush()
	select {
	case l, open := <-r.window:
		if !open {
			r.fail(r.readErr)
		}
		return l
	case <-ctx.Done():
		r.fail(fmt.Errorf("stopped before the end of the input: %w", context.Cause(ctx)))
		return nil
	}
}

func (r *run) await(l *line) {
	select {
	case <-l.ended:
		return
	default:
	}
	r.flush()
	select {
	case <-l.ended:
	case <-time.After(r.Timeout):
		r.stop(fmt.Errorf("no answer in %s: are Kafka and a processor running for this namespace?", r.Timeout))
		<-l.ended
	}
}

func (r *run) report(l *line) {
	switch {
	case l.unanswered():
		r.summary.Unanswered++
		r.fail(fmt.Errorf("stopped at %v: %w", l.place, l.err))
		return
	case l.bad():
		r.summary.Bad++
	case l.result.Status == events.Applied:
		r.summary.Applied++
	default:
		r.summary.Rejected++
	}
	if l.result.Duplicate {
		r.summary.Duplicates++
	}
	if !l.bad() {
		r.fail(json.MarshalWrite(r.results, l.result, json.Deterministic(true)))
		r.fail(r.results.WriteByte('\n'))
	}
	if l.err != nil {
		// Both may be one terminal, where a problem belongs below its result.
		r.flush()
		_, err := fmt.Fprintf(r.Problems, "%v: %v\n", l.place, l.err)
		r.fail(err)
	}
}

func (r *run) flush() { r.fail(r.results.Flush()) }

// fail stops the run at its first error.
func (r *run) fail(err error) {
	if err != nil && r.failure == nil {
		r.failure = err
		r.stop(err)
	}
}
