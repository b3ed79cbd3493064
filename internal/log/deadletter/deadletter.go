// Package deadletter reads the dead-letter topic.
package deadletter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/events"
)

// Latest returns the newest limit dead letters, newest first, and the number of records on the topic.
// A letter that was written twice, as happens after a crash, is returned once. Each keeps up to
// valueBytes of its key and of its value, so that a caller who shows less does not hold them all.
func Latest(ctx context.Context, log stream.Log, namespace stream.Namespace, limit, valueBytes int) (letters []events.DeadLetter, total int64, err error) {
	topic := namespace.DeadLetters()
	bounds, err := log.Bounds(ctx, topic)
	if err != nil {
		return nil, 0, fmt.Errorf("reading dead letters: %w", err)
	}
	next := map[int]int64{}
	for partition, b := range bounds {
		total += b.End - b.Start
		if from := max(b.Start, b.End-int64(limit)); from < b.End {
			next[partition] = from
		}
	}
	reader := log.NewReader(topic)
	defer reader.Close()
	for len(next) > 0 {
		fetched, err := reader.Read(ctx, next, time.Second)
		if err != nil {
			return nil, 0, fmt.Errorf("reading dead letters: %w", err)
		}
		for _, f := range fetched {
			if f.Err != nil {
				return nil, 0, fmt.Errorf("reading dead letters: %w", f.Err)
			}
			for _, record := range f.Records {
				letter := decode(topic, f.Partition, record)
				letter.Key, letter.Value = start(letter.Key, valueBytes), start(letter.Value, valueBytes)
				letters = append(letters, letter)
			}
			if next[f.Partition] = f.Next; f.Next >= bounds[f.Partition].End {
				delete(next, f.Partition)
			}
		}
		letters = newest(letters, limit)
	}
	return letters, total, nil
}

func start(data []byte, size int) []byte { return slices.Clone(data[:min(len(data), size)]) }

// decode shows a foreign record as a dead letter of its own, rather than hide it or the rest.
func decode(topic string, partition int, record stream.Record) events.DeadLetter {
	var letter events.DeadLetter
	if record.Omitted == 0 && json.Unmarshal(record.Value, &letter) == nil && letter.Cause != "" {
		return letter
	}
	return events.DeadLetter{
		Cause: "this record was not written by Satchel", Topic: topic, Partition: partition, Offset: record.Offset,
		Time: record.Time.UTC(), Key: record.Key, Value: record.Value, Size: len(record.Value) + record.Omitted,
	}
}

func newest(letters []events.DeadLetter, limit int) []events.DeadLetter {
	order := func(a, b events.DeadLetter) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition), cmp.Compare(b.Offset, a.Offset))
	}
	slices.SortFunc(letters, order)
	letters = slices.CompactFunc(letters, func(a, b events.DeadLetter) bool { return order(a, b) == 0 })
	return letters[:min(len(letters), limit)]
}
