package fold

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/views/query"
)

// sums adds documents to those stored under the same keys. One function adds both within a batch and
// to what is stored, so it must give the same sum in any order.
type sums[T any] struct {
	table query.Table
	plus  func(sum *T, more T)
	rows  map[string]*sum[T]
}

type sum[T any] struct {
	value T
	ends  time.Time
}

func newSums[T any](table query.Table, plus func(sum *T, more T)) *sums[T] {
	return &sums[T]{table, plus, map[string]*sum[T]{}}
}

func (s *sums[T]) add(key string, value T) *sum[T] {
	if row := s.rows[key]; row != nil {
		s.plus(&row.value, value)
	} else {
		s.rows[key] = &sum[T]{value: value}
	}
	return s.rows[key]
}

// addToBucket adds to one of a series' documents for a bucket, which the labels tell apart.
func (s *sums[T]) addToBucket(series query.Series, b bucket, value T, labels ...string) {
	row := s.add(series.BucketID(b.resolution, b.start, labels...), value)
	if b.resolution == query.Minute {
		row.ends = b.start.Add(time.Minute)
	}
}

func (s *sums[T]) Write(ctx context.Context, w Writer) error {
	keys := slices.Sorted(maps.Keys(s.rows))
	if err := load(ctx, w, s.table, keys, func(key string, stored T) { s.add(key, stored) }); err != nil {
		return err
	}
	rows := make([]Row, len(keys))
	for i, key := range keys {
		rows[i] = Row{key, s.rows[key].ends, s.rows[key].value}
	}
	return put(ctx, w, s.table, rows)
}

// bucket is a stretch of time at one resolution.
type bucket struct {
	resolution query.Resolution
	start      time.Time
}

func bucketsOf(t time.Time) (buckets [len(query.Resolutions)]bucket) {
	for i, resolution := range query.Resolutions {
		buckets[i] = bucket{resolution, t.UTC().Truncate(resolution.Length())}
	}
	return buckets
}

// in is something within a bucket.
type in[T comparable] struct {
	bucket
	of T
}
