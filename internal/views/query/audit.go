package query

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/s2"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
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
	// Type is a command's type or an event's, as in "shop.buy" or "satchel.command.rejected".
	Type   string
	Reason string
	Actor  string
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
	found, err := r.newestEntries(ctx, q.Player, q.attributes(), window, q.Limit+1)
	if err != nil {
		return AuditPage{}, err
	}
	found, next := cut(found, q.Limit, func(e orderedEntry) string { return e.order })
	page := AuditPage{Entries: make([]Entry, len(found)), Next: next}
	for i, e := range found {
		page.Entries[i] = *e.entry
	}
	return page, nil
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

// attributes lists the filters, the likeliest to be rare first, since the index seeks by the first.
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

// window bounds entries to from ≤ Order < before. A run that holds one ends below ceiling.
type window struct{ from, before, ceiling string }

func (q AuditQuery) window() (window, error) {
	const afterAll = "g"
	ceiling := func(t time.Time) string { return orderAt(t.Truncate(AuditSpan).Add(AuditSpan)) }
	w := window{from: orderAt(q.From), before: afterAll, ceiling: afterAll}
	if !q.To.IsZero() {
		w.before, w.ceiling = orderAt(q.To), ceiling(q.To)
	}
	order, err := decodeCursor(q.Cursor, "")
	if err != nil || order == "" {
		return w, err
	}
	if len(order) != len(EventRef{}.Order()) {
		return w, errBadCursor
	}
	millis, err := strconv.ParseInt(order[:len(w.from)], 16, 64)
	if err != nil {
		return w, errBadCursor
	}
	w.before, w.ceiling = min(w.before, order), min(w.ceiling, ceiling(time.UnixMilli(millis)))
	return w, nil
}

type orderedEntry struct {
	order string
	entry *Entry
}

// newestEntries merges runs, which may overlap, until no further run can hold one of the newest.
func (r *Reader) newestEntries(ctx context.Context, player string, attributes []string, w window, count int) ([]orderedEntry, error) {
	collection, err := r.collection(ctx, AuditView, AuditCollection)
	if err != nil {
		return nil, err
	}
	filter := bson.M{
		"player": player, "attributes": attributes[0],
		"last": bson.M{"$gte": w.from, "$lt": w.ceiling}, "first": bson.M{"$lt": w.before},
	}
	if len(attributes) > 1 {
		// With $all, the planner would seek by whichever attribute won for some earlier query.
		filter["$expr"] = bson.M{"$setIsSubset": bson.A{bson.M{"$literal": attributes[1:]}, "$attributes"}}
	}
	runs, err := collection.Find(ctx, filter, options.Find().SetSort(bson.M{"last": -1}).
		SetProjection(bson.M{"_id": 0, "last": 1, "entries": 1}).SetBatchSize(int32(count+1)))
	if err != nil {
		return nil, err
	}
	defer runs.Close(ctx)
	var found []orderedEntry
	for runs.Next(ctx) {
		var run AuditRun
		if err := runs.Decode(&run); err != nil {
			return nil, err
		}
		if len(found) == count && run.Last < found[count-1].order {
			break
		}
		entries, err := run.decode()
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if order := entry.Order(); w.from <= order && order < w.before && entry.has(attributes) {
				found = append(found, orderedEntry{order, entry})
			}
		}
		slices.SortFunc(found, func(a, b orderedEntry) int { return strings.Compare(b.order, a.order) })
		found = found[:min(count, len(found))]
	}
	return found, runs.Err()
}

func (run AuditRun) decode() (entries []*Entry, err error) {
	text, err := s2.Decode(nil, run.Entries)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &entries)
	return entries, err
}
