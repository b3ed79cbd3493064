package views_test

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection/views"
)

// addLargest adds an event of about 480 KiB, which compresses as badly as any.
func (s *script) addLargest(player string) *events.Event {
	postings := make([]events.Posting, 4000)
	for i := range postings {
		postings[i] = events.Posting{Asset: "currency:gold", Amount: commands.MaxAmount, From: "player:" + player, To: "mail:" + uuid.NewString()}
	}
	return s.add(player, postings...)
}

// change adds an event that leaves an instance at a version.
func (s *script) change(instance events.Instance, version int64) {
	var replay state.Replay
	replay.Effects.Instances = []*state.Instance{{Instance: instance}}
	replay.Effects.Instances[0].Version = version
	text, err := json.Marshal(replay)
	if err != nil {
		panic(err)
	}
	s.add("p1").Data.Replay = text
}

// readPages follows cursors to the end, and checks each page's bytes.
func readPages[T any](t *testing.T, read func(cursor string) (items []T, next string, err error)) (all []T, pages int) {
	for cursor := ""; ; {
		items, next, err := read(cursor)
		require.NoError(t, err)
		bytes := 0
		for _, item := range items {
			text, err := json.Marshal(item)
			require.NoError(t, err)
			bytes += len(text)
		}
		require.LessOrEqual(t, bytes, query.MaxPageBytes)
		all, pages = append(all, items...), pages+1
		if cursor = next; cursor == "" {
			return all, pages
		}
	}
}

func TestHistoryPagesEndByBytesAndLoseNothing(t *testing.T) {
	t.Parallel()
	d, s := newDirect(t, views.Audit(0)), newScript(time.Millisecond)
	for range 5 {
		s.addLargest("whale")
		s.grant("whale", "currency:gold", 1)
	}
	// Two batches make runs that overlap in time.
	var batches [2][]*events.Event
	for i, e := range s.events {
		batches[i%2] = append(batches[i%2], e)
	}
	d.apply(batches[0])
	d.apply(batches[1])

	entries, pages := readPages(t, func(cursor string) ([]query.Entry, string, error) {
		page, err := d.Audit(t.Context(), query.AuditQuery{Player: "whale", Limit: query.MaxPageSize, Cursor: cursor})
		return page.Entries, page.Next, err
	})
	require.Equal(t, 3, pages)
	require.Len(t, entries, len(s.events))
	slices.Reverse(entries)
	for i, entry := range entries {
		require.True(t, slices.Equal(s.events[i].Data.Postings, entry.Postings), "entry %d", i)
	}
	recent, err := d.Recent(t.Context(), "whale")
	require.NoError(t, err)
	require.Len(t, recent, 5)
}

func TestProvenancePagesEndByBytesAndLoseNothing(t *testing.T) {
	t.Parallel()
	const steps = 30
	d, s := newDirect(t, views.Provenance()), newScript(time.Millisecond)
	affixes := slices.Repeat([]commands.Affix{{Stat: strings.Repeat("s", 128), Value: 1}}, 300)
	for version := range int64(steps) {
		s.change(events.Instance{InstanceID: "i", Affixes: affixes}, version+1)
	}
	d.apply(s.events)
	life, pages := readPages(t, func(cursor string) ([]query.Step, string, error) {
		page, err := d.Provenance(t.Context(), query.ProvenanceQuery{InstanceID: "i", Cursor: cursor})
		return page.Steps, page.Next, err
	})
	require.Equal(t, 2, pages)
	require.Len(t, life, steps)
	for i, step := range life {
		require.EqualValues(t, i+1, step.InstanceVersion)
	}
}

func TestAStepKeepsARentalsDeadlineAndProperties(t *testing.T) {
	t.Parallel()
	d, s := newDirect(t, views.Provenance()), newScript(time.Second)
	rental := events.Instance{InstanceID: "i", ExpiresAt: new(s.now), Properties: []byte(`{"z":"\u0000","$a.b":1.50}`)}
	s.change(rental, 1)
	d.apply(s.events)
	life, err := d.Provenance(t.Context(), query.ProvenanceQuery{InstanceID: "i"})
	require.NoError(t, err)
	same(t, rental, life.Current)
}

func TestAnyIDIsKeptExactlyAndSortsByItsBytes(t *testing.T) {
	t.Parallel()
	ids := []string{
		"a", "A", "a ", " a", "a b", "ab", "B", "\u00e9", "e\u0301", "NULL", `"`, `\`, `\u0000`, "{a,b}", "'; DROP TABLE x; --", "%_", "$x", "a.b",
		"\u2028", "\uffff", "\U0010ffff", "용사", strings.Repeat("😀", 32),
	}
	slices.Sort(ids)
	ctx, d, s := t.Context(), newDirect(t, allViews()...), newScript(0)
	for _, id := range ids {
		s.grant(id, "currency:gold", 1).Data.Reason = id
		s.add(id, events.Posting{Asset: "item:" + id, Amount: 1, From: "source:grant", To: "guild:" + id}).Data.Actor = id
	}
	d.apply(s.events)

	within := query.Range{To: s.now.Add(1)}
	flows, _ := readPages(t, func(cursor string) ([]query.Flow, string, error) {
		page, err := d.Flows(ctx, query.FlowQuery{Asset: "currency:gold", Range: within, Cursor: cursor, Limit: 1})
		return page.Flows, page.Next, err
	})
	assets, _ := readPages(t, func(cursor string) ([]query.Asset, string, error) {
		page, err := d.Assets(ctx, query.AssetQuery{Cursor: cursor, Limit: 1})
		return page.Assets, page.Next, err
	})
	holders, err := d.TopHolders(ctx, "currency:gold", query.MaxHolders)
	require.NoError(t, err)
	for i, id := range ids {
		require.Equal(t, []string{id, "item:" + id, id}, []string{flows[i].Reason, assets[i+1].Asset, holders[i].PlayerID})
		history, err := d.Audit(ctx, query.AuditQuery{Player: id, Actor: id})
		require.NoError(t, err)
		require.Len(t, history.Entries, 1, id)
		require.Equal(t, id, history.Entries[0].PlayerID)
		graph, err := d.Transfers(ctx, query.TransferQuery{Account: "guild:" + id, Asset: "item:" + id, Hops: 1})
		require.NoError(t, err)
		require.Len(t, graph.Transfers, 1, id)
		require.Equal(t, "guild:"+id, graph.Transfers[0].To)
	}
}

// BenchmarkLargeHistory has 24 readers at once ask for 200 of the largest entries, and encode the
// page as the gateway does. It reports the peak of the heap.
func BenchmarkLargeHistory(b *testing.B) {
	const readers, entries = 24, 200
	d, s := newDirect(b, views.Audit(0)), newScript(time.Millisecond)
	for range entries {
		e := s.addLargest("whale")
		d.apply([]*events.Event{e})
		e.Data.Postings = nil
	}
	runtime.GC()
	var peak uint64
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for b.Loop() {
		var reading errgroup.Group
		for range readers {
			reading.Go(func() error {
				page, err := d.Audit(b.Context(), query.AuditQuery{Player: "whale", Limit: entries})
				if err != nil || page.Next == "" {
					return fmt.Errorf("no first page: %w", err)
				}
				_, err = json.Marshal(page)
				return err
			})
		}
		done := make(chan error)
		go func() { done <- reading.Wait() }()
		for running := true; running; {
			select {
			case err := <-done:
				require.NoError(b, err)
				running = false
			case <-time.After(time.Millisecond):
			}
			metrics.Read(heap)
			peak = max(peak, heap[0].Value.Uint64())
		}
	}
	b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
}
