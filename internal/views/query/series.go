package query

import (
	"cmp"
	"context"
	"strings"
	"time"
)

// Resolution is the length of a bucket. Buckets follow UTC.
type Resolution string

// Only minute buckets expire.
const (
	Minute Resolution = "minute"
	Hour   Resolution = "hour"
	Day    Resolution = "day"
)

// Resolutions lists every resolution, finest first.
var Resolutions = [...]Resolution{Minute, Hour, Day}

// Length is zero for an unknown resolution.
func (r Resolution) Length() time.Duration {
	switch r {
	case Minute:
		return time.Minute
	case Hour:
		return time.Hour
	case Day:
		return 24 * time.Hour
	}
	return 0
}

// The number of buckets in a Range.
const (
	DefaultBuckets = 60
	MaxBuckets     = 1500
)

// Range selects the buckets that overlap the time from From up to To.
// Series are oldest first, and leave out the buckets in which nothing happened.
type Range struct {
	// Resolution is Hour by default.
	Resolution Resolution
	// To is the present by default, and From is DefaultBuckets before To.
	From, To time.Time
}

// Series is one sequence of buckets, at every resolution.
type Series string

// The series of the whole namespace.
const (
	ActivitySeries  Series = "activity"
	RejectionSeries Series = "rejections"
)

// FlowSeries has a bucket for each direction, activity and reason.
func FlowSeries(asset string) Series { return Series(Key("flow", asset)) }

// SupplySeries sums an asset's flows.
func SupplySeries(asset string) Series { return Series(Key("supply", asset)) }

// PriceSeries holds an asset's sales for one currency, which is given as an asset too.
func PriceSeries(asset, currency string) Series { return Series(Key("price", asset, currency)) }

// BucketID sorts a series by time, so that the index on ids serves every query.
func (s Series) BucketID(resolution Resolution, start time.Time, labels ...string) string {
	return Key(append([]string{string(s), string(resolution), start.UTC().Format(time.RFC3339)}, labels...)...)
}

// whole fills in a range's defaults, and moves its ends out to those of its buckets.
func (r Range) whole() (Range, error) {
	r.Resolution = cmp.Or(r.Resolution, Hour)
	length := r.Resolution.Length()
	if length == 0 {
		return r, badQuery("resolution must be minute, hour or day")
	}
	if r.To.IsZero() {
		r.To = time.Now()
	}
	end := r.To.Add(length - 1).Truncate(length)
	if r.From.IsZero() {
		r.From = end.Add(-DefaultBuckets * length)
	}
	first := r.From.Truncate(length)
	if end.Sub(first) > MaxBuckets*length {
		return r, badQuery("the time range has over %d buckets: shorten it or use a coarser resolution", MaxBuckets)
	}
	return Range{r.Resolution, first.UTC(), end.UTC()}, checkOrder(r.From, r.To)
}

func (s Series) span(r Range) (Span, error) {
	r, err := r.whole()
	return s.between(r.Resolution, r.From, r.To), err
}

func (s Series) between(resolution Resolution, from, to time.Time) Span {
	return Span{From: s.BucketID(resolution, from), Before: s.BucketID(resolution, to)}
}

// prefix starts the ids of all the buckets at a range's resolution.
func (s Series) prefix(r Range) string { return Key(string(s), string(cmp.Or(r.Resolution, Hour)), "") }

// end is above the ids of all the buckets at a range's resolution.
func (s Series) end(r Range) string {
	return strings.TrimSuffix(s.prefix(r), separator) + afterSeparator
}

// readSeries is for a series that has few rows to a bucket, so that it needs no pages.
func readSeries[T any](ctx context.Context, r *Reader, view string, series Series, within Range) ([]T, error) {
	buckets, err := series.span(within)
	if err != nil {
		return nil, err
	}
	return read(ctx, r, view, func(ctx context.Context, tables Tables) ([]T, error) {
		return readAll[T](ctx, tables, SeriesTable, buckets)
	})
}

// readSeriesPage is for a series whose labels may be many.
func readSeriesPage[T any](ctx context.Context, r *Reader, view string, series Series, within Range, cursor string, limit int) (rows []T, next string, err error) {
	buckets, err := series.span(within)
	after, cursorErr := decodeCursor(cursor, series.prefix(within))
	if err := cmp.Or(err, bounded("limit", &limit, MaxRows, MaxRows), cursorErr); err != nil {
		return nil, "", err
	}
	buckets.From, buckets.Limit = max(buckets.From, following(after)), limit
	found, err := read(ctx, r, view, func(ctx context.Context, tables Tables) (page[T], error) {
		return readPage[T](ctx, tables, SeriesTable, buckets)
	})
	rows, next = found.cut()
	return rows, next, err
}
