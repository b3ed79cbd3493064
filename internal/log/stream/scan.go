package stream

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"
)

const (
	// scanPatience is how long Scan goes without progress before it gives up.
	scanPatience = 30 * time.Second
	scanStep     = 250 * time.Millisecond
)

// Scan yields one partition's records from offset from up to, but not including, end, which
// normally comes from Bounds. It waits out an outage of up to 30 seconds. An error is the last
// thing it yields; without one, every committed record in the range was seen.
func Scan(ctx context.Context, log Log, topic string, partition int, from, end int64) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		reader := log.NewReader(topic)
		defer reader.Close()
		for next := from; next < end; {
			fetched, err := readPatiently(ctx, reader, partition, next)
			if err != nil {
				yield(Record{}, fmt.Errorf("read %s at offset %d: %w", topic, next, err))
				return
			}
			for _, record := range fetched.Records {
				if record.Offset >= end || !yield(record, nil) {
					return
				}
			}
			next = fetched.Next
		}
	}
}

func readPatiently(ctx context.Context, reader Reader, partition int, offset int64) (Fetched, error) {
	cause := fmt.Errorf("partition %d has nothing there", partition)
	// Counting tries as well as time lets a simulated log, which never waits, reach the end.
	began := time.Now()
	for try := 0; try < int(scanPatience/scanStep) && time.Since(began) < scanPatience; try++ {
		fetched, err := reader.Read(ctx, map[int]int64{partition: offset}, scanStep)
		if err == nil && len(fetched) > 0 {
			if err = fetched[0].Err; err == nil {
				return fetched[0], nil
			}
		}
		if err == nil {
			continue
		}
		if ctx.Err() != nil || errors.Is(err, ErrNoTopic) || errors.Is(err, ErrOutOfRange) || errors.Is(err, ErrRefused) {
			return Fetched{}, err
		}
		cause = err
		// Reading no partition pauses by the log's own clock.
		_, _ = reader.Read(ctx, nil, scanStep)
	}
	return Fetched{}, fmt.Errorf("no progress for %v: %w", scanPatience, cause)
}
