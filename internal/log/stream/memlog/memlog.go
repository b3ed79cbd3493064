// Package memlog is a stream.Log in memory, for the deterministic simulation. It starts no
// goroutine and never waits, and the same calls always give the same answers.
package memlog

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/klauspost/compress/snappy"

	"github.com/satchel/satchel/internal/log/stream"
)

const (
	// maxRecordBytes is the limit that topics.yaml gives the event topic.
	maxRecordBytes     = 2 << 20
	readPartitionBytes = 256 << 10
)

// Log implements stream.Log. Set its fields before using it.
type Log struct {
	// Now stamps records that have no time. It defaults to time.Now.
	Now func() time.Time
	// Idle, if set, is called in place of waiting when a Read finds nothing. Read then looks again.
	Idle func(wait time.Duration)

	mu      sync.Mutex
	topics  map[string]*topic
	created int
}

var _ stream.Log = (*Log)(nil)

type topic struct {
	id         string
	partitions []partition
}

type partition struct {
	start   int64
	records []stream.Record
}

func (p *partition) end() int64 { return p.start + int64(len(p.records)) }

// New returns a log with no topics.
func New() *Log { return &Log{Now: time.Now, topics: map[string]*topic{}} }

// Create makes an empty topic with a new id, replacing any of that name.
func (l *Log) Create(name string, partitions int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.created++
	l.topics[name] = &topic{id: "topic-" + strconv.Itoa(l.created), partitions: make([]partition, partitions)}
}

// Delete removes a topic.
func (l *Log) Delete(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.topics, name)
}

// Trim drops a partition's records below start, as retention does.
func (l *Log) Trim(name string, number int, start int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	p, err := l.partitionAt(name, number, start)
	if err == nil {
		p.start, p.records = start, p.records[start-p.start:]
	}
	return err
}

func (l *Log) topic(ctx context.Context, name string) (*topic, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	t := l.topics[name]
	if t == nil {
		return nil, fmt.Errorf("topic %s: %w", name, stream.ErrNoTopic)
	}
	return t, nil
}

func (l *Log) partition(name string, number int) (*partition, error) {
	t := l.topics[name]
	if t == nil || number < 0 || number >= len(t.partitions) {
		return nil, fmt.Errorf("topic %s, partition %d: %w", name, number, stream.ErrNoTopic)
	}
	return &t.partitions[number], nil
}

func (l *Log) partitionAt(name string, number int, offset int64) (*partition, error) {
	p, err := l.partition(name, number)
	if err == nil && (offset < p.start || offset > p.end()) {
		return nil, fmt.Errorf("topic %s, partition %d: %w", name, number, stream.ErrOutOfRange)
	}
	return p, err
}

// Describe implements stream.Log.
func (l *Log) Describe(ctx context.Context, name string) (stream.Topic, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t, err := l.topic(ctx, name)
	if err != nil {
		return stream.Topic{}, err
	}
	return stream.Topic{ID: t.id, Partitions: len(t.partitions)}, nil
}

// Bounds implements stream.Log.
func (l *Log) Bounds(ctx context.Context, name string) ([]stream.Bounds, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t, err := l.topic(ctx, name)
	if err != nil {
		return nil, err
	}
	bounds := make([]stream.Bounds, len(t.partitions))
	for i, p := range t.partitions {
		bounds[i] = stream.Bounds{Start: p.start, End: p.end(), HighWatermark: p.end()}
	}
	return bounds, nil
}

// Append implements stream.Log.
func (l *Log) Append(ctx context.Context, batches []stream.Batch) []stream.Appended {
	now := l.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	results := make([]stream.Appended, len(batches))
	for i, batch := range batches {
		results[i] = l.appendBatch(ctx, batch, now)
	}
	return results
}

func (l *Log) appendBatch(ctx context.Context, batch stream.Batch, now time.Time) stream.Appended {
	last := int64(-1)
	for _, record := range batch.Records {
		p, err := l.partition(batch.Topic, batch.Partition)
		switch {
		case ctx.Err() != nil:
			err = ctx.Err()
		case err == nil && !fits(record):
			err = fmt.Errorf("%w: a record of %d bytes is too large", stream.ErrRefused, size(record))
		}
		if err != nil {
			return stream.Appended{Last: last, Err: err}
		}
		if record.Time.IsZero() {
			record.Time = now
		}
		last = p.end()
		record.Offset, record.Time = last, time.UnixMilli(record.Time.UnixMilli())
		if record.Omitted = max(0, len(record.Value)-stream.MaxValueBytes); record.Omitted > 0 {
			record.Value = record.Value[:stream.MaxValueBytes]
		}
		p.records = append(p.records, clone(record))
	}
	return stream.Appended{Last: last}
}

// NewReader implements stream.Log.
func (l *Log) NewReader(name string) stream.Reader { return reader{l, name} }

type reader struct {
	log   *Log
	topic string
}

func (reader) Close() {}

func (r reader) Read(ctx context.Context, from map[int]int64, wait time.Duration) ([]stream.Fetched, error) {
	fetched, err := r.readNow(ctx, from)
	if err == nil && len(fetched) == 0 && wait > 0 && r.log.Idle != nil {
		r.log.Idle(wait)
		return r.readNow(ctx, from)
	}
	return fetched, err
}

func (r reader) readNow(ctx context.Context, from map[int]int64) (fetched []stream.Fetched, err error) {
	if len(from) == 0 {
		return nil, ctx.Err()
	}
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	if _, err := r.log.topic(ctx, r.topic); err != nil {
		return nil, err
	}
	for _, number := range slices.Sorted(maps.Keys(from)) {
		f := stream.Fetched{Partition: number, Next: from[number]}
		var p *partition
		if p, f.Err = r.log.partitionAt(r.topic, number, f.Next); f.Err == nil {
			f.End, f.HighWatermark = p.end(), p.end()
			for taken := 0; f.Next < f.End && taken < readPartitionBytes; f.Next++ {
				record := p.records[f.Next-p.start]
				f.Records = append(f.Records, clone(record))
				taken += size(record)
			}
		}
		if f.Err != nil || len(f.Records) > 0 {
			fetched = append(fetched, f)
		}
	}
	return fetched, nil
}

func size(record stream.Record) int {
	const overhead = 16
	total := overhead + len(record.Key) + len(record.Value)
	for _, header := range record.Headers {
		total += len(header.Key) + len(header.Value)
	}
	return total
}

// fits judges a record as a broker does: by its size once compressed.
func fits(record stream.Record) bool {
	if size(record) <= maxRecordBytes {
		return true
	}
	record.Value = snappy.Encode(nil, record.Value)
	return size(record) <= maxRecordBytes
}

// clone keeps callers from sharing memory with the log, as a network would.
func clone(record stream.Record) stream.Record {
	headers := record.Headers
	record.Key, record.Value, record.Headers = bytes.Clone(record.Key), bytes.Clone(record.Value), nil
	for _, header := range headers {
		record.Headers = append(record.Headers, stream.Header{Key: header.Key, Value: bytes.Clone(header.Value)})
	}
	return record
}
