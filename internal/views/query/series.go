package query

import (
	"cmp"
	"context"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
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

// SeriesCollection holds the buckets of every series, under the ids that [Series.BucketID] makes.
const SeriesCollection = "series"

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

// span is a Range of one series: the ids from first up to end.
type span struct{ prefix, first, end string }

func (s Series) span(r Range) (span, error) {
	r.Resolution = cmp.Or(r.Resolution, Hour)
	length := r.Resolution.Length()
	if length == 0 {
		return span{}, badQuery("resolution must be minute, hour or day")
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
		return span{}, badQuery("the time range has over %d buckets: shorten it or use a coarser resolution", MaxBuckets)
	}
	prefix := Key(string(s), string(r.Resolution), "")
	return span{prefix, s.BucketID(r.Resolution, first), s.BucketID(r.Resolution, end)}, checkOrder(r.From, r.To)
}

// andLater extends the span to the end of its series.
func (s span) andLater() span {
	s.end = strings.TrimSuffix(s.prefix, separator) + afterSeparator
	return s
}

func (s span) filter() bson.M { return bson.M{"_id": bson.M{"$gte": s.first, "$lt": s.end}} }

func readSeries[T any](ctx context.Context, r *Reader, series Series, within Range) ([]T, error) {
	buckets, err := series.span(within)
	if err != nil {
		return nil, err
	}
	return find[T](ctx, r, EconomyView, SeriesCollection, buckets.filter(), byID())
}
