// Package views_test holds the duties of copies.Store, fold.Writer, query.Source and query.Tables.
// It runs on the database that `make test` is given.
package views_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/fold"
	"github.com/satchel/satchel/internal/views/mongoviews"
	"github.com/satchel/satchel/internal/views/pgviews"
	"github.com/satchel/satchel/internal/views/query"
)

const view = "v"

var everyKind = []query.Table{query.SeriesTable, query.StepsTable, query.EdgesTable, query.PagesTable, query.RunsTable}

// subject is a database with one view, which has a table of every kind.
type subject struct {
	service.Views
	t        *testing.T
	registry copies.Registry
}

func newEmpty(t *testing.T) subject {
	t.Parallel()
	views := testenv.Database(t).Views()
	return subject{views, t, copies.Registry{Store: views}}
}

func newSubject(t *testing.T) subject {
	s := newEmpty(t)
	require.NoError(t, s.registry.Register(t.Context(), view))
	s.prepare(s.serving())
	return s
}

func (s subject) serving() copies.Copy {
	serving, err := copies.FindServing(s.t.Context(), s, view)
	require.NoError(s.t, err)
	return serving
}

func (s subject) prepare(c copies.Copy) {
	switch store := s.Views.(type) {
	case mongoviews.Store:
		require.NoError(s.t, store.Tables(c).Prepare(s.t.Context(), everyKind, 0))
	case pgviews.Store:
		require.NoError(s.t, pgviews.Prepare(s.t.Context(), store.Pool, store.Names(c), everyKind, 0))
	}
}

// advance moves a copy to a position in its one partition.
func (s subject) advance(c copies.Copy, position int64, write func(context.Context, fold.Writer) error) error {
	ctx := s.t.Context()
	next := copies.Progress{Commit: copies.NewCommit(), Topic: "t", Partitions: []copies.Place{{Position: position, EventID: "e", Offset: 1 << 60, Seen: 9}}}
	if store, ok := s.Views.(mongoviews.Store); ok {
		return store.Advance(ctx, c, next, func(ctx context.Context) error { return write(ctx, store.Tables(c)) })
	}
	store := s.Views.(pgviews.Store)
	return store.Advance(ctx, c, next, func(tx pgx.Tx) error { return write(ctx, pgviews.Tables{Tx: tx, Names: store.Names(c)}) })
}

func putting(table query.Table, rows ...fold.Row) func(context.Context, fold.Writer) error {
	return func(ctx context.Context, w fold.Writer) error { return w.Put(ctx, table, rows) }
}

func (s subject) put(table query.Table, rows ...fold.Row) {
	require.NoError(s.t, s.advance(s.serving(), 1, putting(table, rows...)))
}

func (s subject) read(read func(context.Context, query.Tables)) {
	require.NoError(s.t, s.Read(s.t.Context(), view, func(ctx context.Context, tables query.Tables) error {
		read(ctx, tables)
		return nil
	}))
}

type note struct {
	Text string      `bson:"text" json:"text"`
	Sum  query.Total `bson:"sum" json:"sum"`
}

func noted(key, text string) fold.Row { return fold.Row{Key: key, Value: note{text, "0"}} }

func (s subject) texts(documents iter.Seq2[query.Stored, error]) (texts []string) {
	for stored, err := range documents {
		require.NoError(s.t, err)
		var n note
		require.NoError(s.t, stored.Decode(&n))
		texts = append(texts, stored.Key+"="+n.Text)
	}
	return texts
}

var everything = query.Span{Before: "\x7f"}

func (s subject) scan(span query.Span) (texts []string) {
	s.read(func(ctx context.Context, tables query.Tables) {
		texts = s.texts(tables.Scan(ctx, query.SeriesTable, span))
	})
	return texts
}

func TestAnEmptyDatabaseHasNoViews(t *testing.T) {
	s := newEmpty(t)
	all, err := s.Copies(t.Context(), "")
	require.NoError(t, err)
	require.Empty(t, all)
	require.ErrorIs(t, s.Read(t.Context(), view, nil), query.ErrNotBuilt)
	_, err = s.registry.Rebuild(t.Context(), view)
	require.ErrorIs(t, err, copies.ErrNotBuilt)
	require.ErrorIs(t, s.advance(copies.Copy{ID: "v.1"}, 1, nil), copies.ErrMoved)
}

func TestRivalsRegisterAndRebuildOneCopyEach(t *testing.T) {
	s := newEmpty(t)
	var rivals errgroup.Group
	for _, name := range []string{"v", "v", "v", "V", "v-1", "v-1"} {
		rivals.Go(func() error {
			if err := s.registry.Register(t.Context(), name); err != nil {
				return err
			}
			_, err := s.registry.Rebuild(t.Context(), name)
			return err
		})
	}
	require.NoError(t, rivals.Wait())
	for name, want := range map[string][]string{
		"":  {"V.1 serving", "V.2 building", "v-1.1 serving", "v-1.2 building", "v.1 serving", "v.2 building"},
		"v": {"v.1 serving", "v.2 building"},
	} {
		all, err := s.Copies(t.Context(), name)
		require.NoError(t, err)
		var got []string
		for _, c := range all {
			got = append(got, c.ID+" "+string(c.State))
		}
		require.Equal(t, want, got)
	}
}

func TestWritesAndProgressCommitTogetherAndOnce(t *testing.T) {
	s := newSubject(t)
	read, failure := s.serving(), errors.New("no")
	require.ErrorIs(t, s.advance(read, 7, func(ctx context.Context, w fold.Writer) error {
		return errors.Join(w.Put(ctx, query.SeriesTable, []fold.Row{noted("undone", "")}), failure)
	}), failure)
	require.Equal(t, read, s.serving())

	require.NoError(t, s.advance(read, 7, putting(query.SeriesTable, noted("first", ""))))
	require.ErrorIs(t, s.advance(read, 8, putting(query.SeriesTable, noted("late", ""))), copies.ErrMoved)
	require.Equal(t, []copies.Place{{Position: 7, EventID: "e", Offset: 1 << 60, Seen: 9}}, s.serving().Partitions)
	require.Equal(t, []string{"first="}, s.scan(everything))
}

func TestACopyServesOnlyOnceLevelAndTheOldOneIsFenced(t *testing.T) {
	ctx, s := t.Context(), newSubject(t)
	require.NoError(t, s.advance(s.serving(), 2, putting(query.SeriesTable, noted("k", "old"))))
	old := s.serving()
	building, err := s.registry.Rebuild(ctx, view)
	require.NoError(t, err)
	s.prepare(building)
	for i, want := range []string{"k=old", "k=new"} {
		building, err = s.registry.Get(ctx, building.ID)
		require.NoError(t, err)
		require.NoError(t, s.advance(building, int64(i+1), putting(query.SeriesTable, noted("k", "new"))))
		serves, err := s.registry.Promote(ctx, building.ID)
		require.NoError(t, err)
		require.Equal(t, i == 1, serves)
		require.Equal(t, []string{want}, s.scan(everything))
	}
	require.ErrorIs(t, s.advance(old, 3, nil), copies.ErrMoved)

	for range 2 {
		require.NoError(t, s.Drop(ctx, old))
	}
	all, err := s.Copies(ctx, view)
	require.NoError(t, err)
	require.Equal(t, []copies.Copy{s.serving()}, all)
	require.Equal(t, []string{"k=new"}, s.scan(everything))
}

func TestAReadSeesOneMoment(t *testing.T) {
	s := newSubject(t)
	s.put(query.SeriesTable, noted("k", "before"))
	s.read(func(ctx context.Context, tables query.Tables) {
		s.put(query.SeriesTable, noted("k", "after"))
		require.Equal(t, []string{"k=before"}, s.texts(tables.Scan(ctx, query.SeriesTable, everything)))
	})
}

func TestDocumentsAreReplacedAndReadByKey(t *testing.T) {
	s := newSubject(t)
	s.put(query.SeriesTable, noted("a", "1"), noted("B", "1"), noted("a\x1fb", "1"), noted("a b", "1"))
	exact := note{"\x00\t\"\\용", "-9999999999999999999999999999999999"}
	require.NoError(t, s.advance(s.serving(), 1, func(ctx context.Context, w fold.Writer) error {
		require.NoError(t, w.Put(ctx, query.SeriesTable, []fold.Row{noted("a", "2"), {Key: "é", Ends: time.Now(), Value: exact}}))
		require.ElementsMatch(t, []string{"a=2", "B=1"}, s.texts(w.Get(ctx, query.SeriesTable, []string{"a", "B", "b"})))
		var got note
		for stored, err := range w.Get(ctx, query.SeriesTable, []string{"é"}) {
			require.NoError(t, err)
			require.NoError(t, stored.Decode(&got))
		}
		require.Equal(t, exact, got)
		return nil
	}))
	require.Equal(t, []string{"B=1", "a=2", "a\x1fb=1", "a b=1"}, s.scan(everything))
	require.Equal(t, []string{"a=2", "a\x1fb=1"}, s.scan(query.Span{From: "a", Before: "a b"}))
	require.Equal(t, []string{"a b=1", "a\x1fb=1"}, s.scan(query.Span{From: "a", Before: "b", Backward: true, Limit: 2}))

	s.put(query.StepsTable, noted("once", ""))
	require.Error(t, s.advance(s.serving(), 1, putting(query.StepsTable, noted("once", ""))))
}

func TestRunsComeNewestFirstWithinTheirWindow(t *testing.T) {
	s := newSubject(t)
	order := func(n int) string { return fmt.Sprintf("%04x", n) }
	var runs []query.AuditRun
	for n := range 300 {
		for _, player := range []string{"p", "P"} {
			runs = append(runs, query.AuditRun{
				Player: player, Attributes: []string{"", fmt.Sprint("third=", n%3)}, First: order(n), Last: order(n + 5),
				Time: time.Now(), Entries: fmt.Append(nil, player, n),
			})
		}
	}
	require.NoError(t, s.advance(s.serving(), 1, func(ctx context.Context, w fold.Writer) error { return w.InsertRuns(ctx, runs) }))
	s.read(func(ctx context.Context, tables query.Tables) {
		first := func(limit int, attributes ...string) (got []string) {
			q := query.RunQuery{Player: "p", Attributes: attributes, Window: query.Window{From: order(15), Before: order(250), Ceiling: order(260)}}
			for run, err := range tables.Runs(ctx, q) {
				require.NoError(t, err)
				if got = append(got, string(run.Entries)); len(got) == limit {
					break
				}
			}
			return got
		}
		var all, thirds []string
		for n := 249; n >= 10; n-- {
			if all = append(all, fmt.Sprint("p", n)); n%3 == 1 {
				thirds = append(thirds, fmt.Sprint("p", n))
			}
		}
		require.Equal(t, all[:2], first(2, ""))
		require.Equal(t, all, first(-1, ""))
		require.Subset(t, first(-1, "", "third=1"), thirds)
	})
}

func TestARunIsFoundByEachOfItsAttributes(t *testing.T) {
	s := newSubject(t)
	// Between them, these set every bit of a signature.
	var runs []query.AuditRun
	for n := range 300 {
		order, attribute := fmt.Sprintf("%04x", n), fmt.Sprint("reason=", n)
		runs = append(runs, query.AuditRun{Player: "p", Attributes: []string{"", attribute}, First: order, Last: order, Time: time.Now(), Entries: []byte(attribute)})
	}
	require.NoError(t, s.advance(s.serving(), 1, func(ctx context.Context, w fold.Writer) error { return w.InsertRuns(ctx, runs) }))
	s.read(func(ctx context.Context, tables query.Tables) {
		var bits int64
		for _, want := range runs {
			var found []string
			for run, err := range tables.Runs(ctx, query.RunQuery{Player: "p", Attributes: want.Attributes[1:], Window: query.Window{Before: "g", Ceiling: "g"}}) {
				require.NoError(t, err)
				found = append(found, string(run.Entries))
			}
			require.Contains(t, found, want.Attributes[1])
			bits |= query.Signature(want.Attributes[1:])
		}
		require.EqualValues(t, -1, bits)
	})
}

func TestPagesLeadByNumberAndThenByPlayer(t *testing.T) {
	s := newSubject(t)
	want := []query.Page{
		{Roster: "r", Top: "100000000000000000001", TopPlayer: "z"}, {Roster: "r", Top: "100000000000000000000", TopPlayer: "y"},
		{Roster: "r", Top: "9", TopPlayer: "B"}, {Roster: "r", Top: "9", TopPlayer: "a"}, {Roster: "r"},
	}
	rows := []fold.Row{{Key: "other", Value: query.Page{Roster: "R", Top: "99", TopPlayer: "a"}}}
	for i, page := range want {
		rows = append(rows, fold.Row{Key: fmt.Sprint(9 - i), Value: page})
	}
	slices.Reverse(rows)
	s.put(query.PagesTable, rows...)
	s.read(func(ctx context.Context, tables query.Tables) {
		for _, n := range []int{3, 5} {
			pages, err := tables.LeadingPages(ctx, "r", n)
			require.NoError(t, err)
			require.Equal(t, want[:n], pages)
		}
	})
}

func TestAWalkListsEachEdgeOnceAtItsNearestHop(t *testing.T) {
	s := newSubject(t)
	start := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
	var rows []fold.Row
	// An edge is its giver, its taker, its asset and the hour of its last transfer.
	for _, edge := range []string{"abx1", "aCx1", "ady2", "bCx5", "Cax3", "Cex4", "efx0"} {
		last := start.Add(time.Duration(edge[3]-'0') * time.Hour)
		transfer := query.Transfer{From: edge[:1], To: edge[1:2], Asset: edge[2:3], Amount: "1", First: start, Last: last}
		rows = append(rows, fold.Row{Key: transfer.Key(), Value: transfer})
	}
	s.put(query.EdgesTable, rows...)
	s.read(func(ctx context.Context, tables query.Tables) {
		for want, q := range map[string]query.TransferQuery{
			"[1ad 1aC 1ab 2bC 2Ce 2Ca 3ef]": {Account: "a", Direction: query.Out, Hops: 5, Limit: 9},
			"[1ad 1aC 1ab 2bC]":             {Account: "a", Direction: query.Out, Hops: 5, Limit: 4},
			"[1aC 1ab]":                     {Account: "a", Direction: query.Out, Hops: 1, Limit: 9, Asset: "x"},
			"[1Ca 2bC 2aC]":                 {Account: "a", Direction: query.In, Hops: 2, Limit: 9},
			"[1Ca 2bC]":                     {Account: "a", Direction: query.In, Hops: 5, Limit: 9, Since: start.Add(3 * time.Hour)},
			"[]":                            {Account: "f", Direction: query.Out, Hops: 5, Limit: 9},
		} {
			reached, err := tables.Walk(ctx, q)
			require.NoError(t, err)
			var got []string
			for _, transfer := range reached {
				got = append(got, fmt.Sprint(transfer.Hop, transfer.From, transfer.To))
			}
			require.Equal(t, want, fmt.Sprint(got))
		}
		late, cancel := context.WithDeadline(ctx, start.AddDate(-100, 0, 0))
		defer cancel()
		_, err := tables.Walk(late, query.TransferQuery{Account: "a", Direction: query.Out, Hops: 1, Limit: 1})
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
