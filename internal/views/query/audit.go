package query

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/s2"
)

// The sizes of a page of history or provenance, and of a player's recent activity.
const (
	DefaultPageSize = 50
	MaxPageSize     = 500
	RecentEntries   = 20
)

// AuditQuery selects a page of a player's history. An entry must match every filter that is set.
type AuditQuery struct {
	Player string
	// Asset is as in "currency:gold" or "item:1001".
	Asset string
	// Type is a command's type, in a batch or not, or an event's, as in "shop.buy" or "satchel.command.rejected".
	Type   string
	Reason string
	Actor  string
	// Maybe adds the entries whose events say too little to rule Asset or Type out.
	Maybe bool
	// From is inclusive and To exclusive.
	From, To time.Time
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// AuditPage is a page of history, newest first.
type AuditPage struct {
	Entries []Entry `json:"entries"`
	// Next is the cursor of the next page, or empty on the last.
	Next string `json:"next,omitempty"`
}

// Audit returns what touched a player, other players' commands included.
func (r *Reader) Audit(ctx context.Context, q AuditQuery) (AuditPage, error) {
	err := cmp.Or(requireText("player", q.Player), checkAsset(q.Asset), checkText("type", q.Type),
		checkText("reason", q.Reason), checkText("actor", q.Actor), checkOrder(q.From, q.To),
		bounded("limit", &q.Limit, DefaultPageSize, MaxPageSize))
	if err != nil {
		return AuditPage{}, err
	}
	window, err := q.window()
	if err != nil {
		return AuditPage{}, err
	}
	return read(ctx, r, AuditView, func(ctx context.Context, tables Tables) (history AuditPage, err error) {
		found := page[Entry]{limit: q.Limit}
		for _, attributes := range q.searches() {
			if err := addNewest(ctx, tables, RunQuery{q.Player, attributes, window}, q.matcher(), &found); err != nil {
				return history, err
			}
		}
		history.Entries, history.Next = found.cut()
		return history, nil
	})
}

// Recent returns a player's last few entries, newest first.
func (r *Reader) Recent(ctx context.Context, player string) ([]Entry, error) {
	page, err := r.Audit(ctx, AuditQuery{Player: player, Limit: RecentEntries})
	return page.Entries, err
}

func checkOrder(from, to time.Time) error {
	if !to.IsZero() && to.Before(from) {
		return badQuery("the time range ends before it starts")
	}
	return nil
}

// attributes lists the filters, the likeliest to be rare first, since an index may seek by the first.
func (q AuditQuery) attributes() (wanted []string) {
	filters := [][2]string{{actorAttribute, q.Actor}, {reasonAttribute, q.Reason}, {assetAttribute, q.Asset}, {typeAttribute, q.Type}}
	if strings.HasPrefix(q.Asset, "currency:") {
		slices.Reverse(filters[2:])
	}
	for _, filter := range filters {
		if filter[1] != "" {
			wanted = append(wanted, filter[0]+filter[1])
		}
	}
	if wanted == nil {
		return []string{anyAttribute}
	}
	return wanted
}

// Window bounds entries to From ≤ Order < Before. A run that holds one ends below Ceiling.
type Window struct{ From, Before, Ceiling string }

// RunQuery selects the runs of a player that overlap a window and have every one of some attributes.
type RunQuery struct {
	Player string
	// Attributes is never empty.
	Attributes []string
	Window
}

// Filtered reports whether a run within the window can fail to match.
func (q RunQuery) Filtered() bool { return !slices.Equal(q.Attributes, []string{anyAttribute}) }

func (q AuditQuery) window() (Window, error) {
	const afterAll = "g"
	ceiling := func(t time.Time) string { return orderAt(t.Truncate(AuditSpan).Add(AuditSpan)) }
	w := Window{From: orderAt(q.From), Before: afterAll, Ceiling: afterAll}
	if !q.To.IsZero() {
		w.Before, w.Ceiling = orderAt(q.To), ceiling(q.To)
	}
	order, err := decodeCursor(q.Cursor, "")
	if err != nil || order == "" {
		return w, err
	}
	if len(order) != len(EventRef{}.Order()) {
		return w, errBadCursor
	}
	millis, err := strconv.ParseInt(order[:len(w.From)], 16, 64)
	if err != nil {
		return w, errBadCursor
	}
	w.Before, w.Ceiling = min(w.Before, order), min(w.Ceiling, ceiling(time.UnixMilli(millis)))
	return w, nil
}

// addNewest merges runs, which may overlap, until no further run can hold one of the newest.
func addNewest(ctx context.Context, tables Tables, q RunQuery, matches func(*Entry) bool, found *page[Entry]) error {
	for run, err := range tables.Runs(ctx, q) {
		if err != nil {
			return err
		}
		if found.full() && run.Last < found.items[len(found.items)-1].key {
			break
		}
		entries, err := run.decode()
		if err != nil {
			return err
		}
		for _, e := range entries {
			if q.From <= e.key && e.key < q.Before && matches(e.value) {
				found.items = append(found.items, e)
			}
		}
		slices.SortFunc(found.items, func(a, b item[Entry]) int { return strings.Compare(b.key, a.key) })
		found.items = slices.CompactFunc(found.items, func(a, b item[Entry]) bool { return a.key == b.key })
		found.trim()
	}
	return nil
}

func (run AuditRun) decode() (entries []item[Entry], err error) {
	text, err := s2.Decode(nil, run.Entries)
	if err != nil {
		return nil, err
	}
	array := jsontext.NewDecoder(bytes.NewBuffer(text))
	if _, err := array.ReadToken(); err != nil {
		return nil, err
	}
	for array.PeekKind() != ']' {
		entry, start := new(Entry), array.InputOffset()
		if err := json.UnmarshalDecode(array, entry); err != nil {
			return nil, err
		}
		// A comma before the entry is not counted, so that a page does not depend on where runs begin.
		size := len(bytes.TrimPrefix(text[start:array.InputOffset()], []byte(",")))
		entries = append(entries, item[Entry]{entry.Order(), entry, size})
	}
	return entries, nil
}
