package gateway

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

const aboutFreshness = " An answer that comes from a view, an export or a 404 included, has the headers Satchel-View, " +
	"Satchel-View-Behind (the events that it lacks) and Satchel-View-As-Of (it has every event before this time)."

const (
	// asOfLifetime spares a busy ledger a read of each partition for each request. An earlier asOf stays true.
	asOfLifetime = time.Second
	// parallelReads bounds what one request asks of the database at once.
	parallelReads = 4
)

type ledgerReader interface {
	partitionReader
	Ledger(ctx context.Context, partition int, after int64, limit int) ([]store.Entry, error)
}

// eventAt returns nil if the ledger has no such entry, as while it is being replayed.
func eventAt(ctx context.Context, ledger ledgerReader, at state.Origin) (*events.Event, error) {
	entries, err := ledger.Ledger(ctx, at.Partition, at.Position-1, 1)
	if err != nil || len(entries) == 0 || entries[0].Position != at.Position {
		return nil, err
	}
	e := new(events.Event)
	if err := json.Unmarshal(entries[0].Event, e); err != nil {
		return nil, err
	}
	return e, nil
}

// inParallel calls read for each item, and returns the results in the items' order.
func inParallel[In, Out any](ctx context.Context, items []In, read func(context.Context, In) (Out, error)) ([]Out, error) {
	results := make([]Out, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = read(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}

// backlog is the events of the ledger that a reader of it has not reached.
type backlog struct {
	events int64
	// firsts has the first of each partition that has any.
	firsts []state.Origin
}

func backlogOf(partitions []store.Partition, reached func(store.Partition) int64) (b backlog) {
	for _, p := range partitions {
		if position := reached(p); position < p.Position {
			b.events += p.Position - position
			b.firsts = append(b.firsts, state.Origin{Partition: p.Number, Position: position + 1})
		}
	}
	return b
}

// since returns the time of the oldest event, or now if there is none.
func (b backlog) since(ctx context.Context, ledger ledgerReader, now time.Time) (time.Time, error) {
	firsts, err := inParallel(ctx, b.firsts, func(ctx context.Context, at state.Origin) (*events.Event, error) { return eventAt(ctx, ledger, at) })
	for _, e := range firsts {
		if e != nil && e.Time.Before(now) {
			now = e.Time
		}
	}
	return now.UTC().Truncate(time.Millisecond), err
}

// freshness measures a view against the ledger, so it needs no Kafka and counts unpublished events too.
type freshness struct {
	view   string
	behind int64
	asOf   time.Time
}

// freshViews is the views' database. It tells each request that reads a view how fresh that is, so no route can forget to.
type freshViews struct {
	service.Views
	ledger ledgerReader
	// dated maps a view to its last dating.
	dated sync.Map
}

type dating struct{ asOf, at time.Time }

func (v *freshViews) measure(ctx context.Context, view string) (freshness, error) {
	now := time.Now()
	partitions, err := v.ledger.Partitions(ctx)
	if err != nil {
		return freshness{}, err
	}
	serving, err := copies.FindServing(ctx, v, view)
	if err != nil {
		return freshness{}, err
	}
	lacking := backlogOf(partitions, func(p store.Partition) int64 { return serving.Place(p.Number).Position })
	if last, ok := v.dated.Load(view); ok && lacking.events > 0 && now.Sub(last.(dating).at) < asOfLifetime {
		return freshness{view, lacking.events, last.(dating).asOf}, nil
	}
	asOf, err := lacking.since(ctx, v.ledger, now)
	if err == nil {
		v.dated.Store(view, dating{asOf, now})
	}
	return freshness{view, lacking.events, asOf}, err
}

// Read measures first, so an answer is never older than it says.
func (v *freshViews) Read(ctx context.Context, view string, read func(context.Context, query.Tables) error) error {
	if stamp := stampOf(ctx); stamp != nil {
		if err := stamp.add(ctx, v, view); err != nil {
			return err
		}
	}
	return v.Views.Read(ctx, view, read)
}

// stamp is a response's freshness: that of the stalest view that it has read.
type stamp struct {
	response huma.Context
	mu       sync.Mutex
	measured map[string]bool
	freshness
}

type stampKey struct{}

func withStamp(response huma.Context, next func(huma.Context)) {
	next(huma.WithValue(response, stampKey{}, &stamp{response: response}))
}

func stampOf(ctx context.Context) *stamp {
	s, _ := ctx.Value(stampKey{}).(*stamp)
	return s
}

func (s *stamp) add(ctx context.Context, views *freshViews, view string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.measured[view] {
		return nil
	}
	f, err := views.measure(ctx, view)
	if err != nil {
		return err
	}
	if s.measured == nil {
		s.measured, s.freshness = map[string]bool{}, f
	} else if f.behind > 0 && (s.behind == 0 || f.asOf.Before(s.asOf)) {
		s.freshness = f
	}
	s.measured[view] = true
	s.response.SetHeader("Satchel-View", s.view)
	s.response.SetHeader("Satchel-View-Behind", wholeCell(s.behind))
	s.response.SetHeader("Satchel-View-As-Of", timeCell(s.asOf))
	return nil
}

// withCaveat qualifies a "not found" from a view that is behind.
func withCaveat(ctx context.Context, err error) error {
	if s := stampOf(ctx); errors.Is(err, query.ErrNotFound) && s.behind > 0 {
		return fmt.Errorf("%w so far, but the %s view is behind: it lacks %d of the events since %s", err, s.view, s.behind, timeCell(s.asOf))
	}
	return err
}

// fileName keeps an export's staleness with it once it is saved.
func (f freshness) fileName(name string) string {
	if f.behind > 0 {
		name += "-as-of-" + f.asOf.Format("20060102T150405Z")
	}
	return name + ".csv"
}
