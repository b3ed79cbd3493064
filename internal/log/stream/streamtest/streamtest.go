// Package streamtest is the conformance suite that every stream.Log passes.
package streamtest

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/log/stream"
)

// patience is generous because tests share their machine. Only a failure waits that long.
const patience = time.Minute

// Subject is a log and the administration that stream.Log leaves out.
type Subject struct {
	Log stream.Log
	// Create makes an empty topic that takes records of up to 2 MiB, and returns its name.
	Create func(t *testing.T, partitions int) string
	// Recreate deletes a topic and makes it again.
	Recreate func(t *testing.T, topic string, partitions int)
	// Trim drops a partition's records below start.
	Trim func(t *testing.T, topic string, partition int, start int64)
}

// Run checks the duties that stream's interfaces list.
func Run(t *testing.T, s Subject) {
	for name, check := range map[string]func(*testing.T, Subject){
		"records come back as written":           roundTrip,
		"a missing topic is reported, not made":  missingTopic,
		"a recreated topic has a new id":         recreatedTopic,
		"offsets outside the log are errors":     outOfRange,
		"batches succeed and fail on their own":  independentBatches,
		"a large batch is split in order":        largeBatch,
		"nothing overtakes a refused record":     refusedRecord,
		"a value too large to hold is cut":       oversizedValue,
		"the caller moves between reads":         movingOffsets,
		"reads are bounded and starve no one":    fairness,
		"an ended context stops every call":      endedContext,
		"scan yields exactly the range it names": scanRange,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, s)
		})
	}
}

// Append writes a record for each value, and fails the test if it cannot.
func Append(t *testing.T, log stream.Log, topic string, partition int, values ...string) {
	t.Helper()
	require.NoError(t, log.Append(t.Context(), []stream.Batch{Batch(topic, partition, values...)})[0].Err)
}

// Batch has a record for each value.
func Batch(topic string, partition int, values ...string) stream.Batch {
	batch := stream.Batch{Topic: topic, Partition: partition}
	for _, value := range values {
		batch.Records = append(batch.Records, stream.Record{Value: []byte(value)})
	}
	return batch
}

// Records returns everything committed to a partition.
func Records(t *testing.T, log stream.Log, topic string, partition int) []stream.Record {
	t.Helper()
	bounds, err := log.Bounds(t.Context(), topic)
	require.NoError(t, err)
	return Range(t, log, topic, partition, bounds[partition].Start, bounds[partition].End)
}

// Range returns what stream.Scan yields.
func Range(t *testing.T, log stream.Log, topic string, partition int, from, end int64) (records []stream.Record) {
	t.Helper()
	for record, err := range stream.Scan(t.Context(), log, topic, partition, from, end) {
		require.NoError(t, err)
		records = append(records, record)
	}
	return records
}

// Values returns the records' values as text.
func Values(records []stream.Record) (values []string) {
	for _, record := range records {
		values = append(values, string(record.Value))
	}
	return values
}

// noise does not compress, so its size on the wire is known.
func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it cannot fail
	return string(data)
}

func newReader(t *testing.T, s Subject, topic string) stream.Reader {
	reader := s.Log.NewReader(topic)
	t.Cleanup(reader.Close)
	return reader
}

// readOne reads a single partition that has something to say.
func readOne(t *testing.T, reader stream.Reader, partition int, offset int64, wait time.Duration) stream.Fetched {
	t.Helper()
	fetched, err := reader.Read(t.Context(), map[int]int64{partition: offset}, wait)
	require.NoError(t, err)
	require.Len(t, fetched, 1)
	require.Equal(t, partition, fetched[0].Partition)
	return fetched[0]
}

func roundTrip(t *testing.T, s Subject) {
	topic := s.Create(t, 2)
	stamp := time.UnixMilli(time.Now().UnixMilli())
	want := []stream.Record{
		{Offset: 0, Time: stamp, Key: []byte("k"), Value: []byte("v"), Headers: []stream.Header{
			{Key: "a", Value: []byte("1")}, {Key: "a", Value: []byte{}}, {Key: "b"},
		}},
		{Offset: 1, Time: stamp.Add(-time.Hour), Key: []byte{}, Value: []byte{0, 0xff}},
		{Offset: 2, Time: stamp.Add(time.Second)},
	}
	sent := slices.Clone(want)
	sent[0].Offset, sent[0].Time = 99, stamp.Add(time.Microsecond)
	sent = append(sent, stream.Record{Value: []byte("no time")})
	require.Equal(t, []stream.Appended{{Last: 3}}, s.Log.Append(t.Context(), []stream.Batch{{Topic: topic, Partition: 1, Records: sent}}))

	got := Records(t, s.Log, topic, 1)
	require.Len(t, got, 4)
	require.Equal(t, want, got[:3])
	require.WithinRange(t, got[3].Time, stamp, time.Now())
	bounds, err := s.Log.Bounds(t.Context(), topic)
	require.NoError(t, err)
	require.Equal(t, []stream.Bounds{{}, {End: 4, HighWatermark: 4}}, bounds)

	require.Equal(t, []stream.Appended{{Last: 7}}, s.Log.Append(t.Context(), []stream.Batch{{Topic: topic, Partition: 1, Records: sent}}))
	require.Equal(t, slices.Repeat(Values(got), 2), Values(Records(t, s.Log, topic, 1)), "a batch can be sent again")
}

func missingTopic(t *testing.T, s Subject) {
	topic := s.Create(t, 1) + "-missing"
	require.ErrorIs(t, s.Log.Append(t.Context(), []stream.Batch{Batch(topic, 0, "a")})[0].Err, stream.ErrNoTopic)
	_, err := newReader(t, s, topic).Read(t.Context(), map[int]int64{0: 0}, patience)
	require.ErrorIs(t, err, stream.ErrNoTopic)
	_, err = s.Log.Bounds(t.Context(), topic)
	require.ErrorIs(t, err, stream.ErrNoTopic)
	s.Create(t, 1) // a broker works in order, so any topic made by accident exists after this
	_, err = s.Log.Describe(t.Context(), topic)
	require.ErrorIs(t, err, stream.ErrNoTopic)
	require.ErrorContains(t, err, topic)
}

func recreatedTopic(t *testing.T, s Subject) {
	topic := s.Create(t, 2)
	before, err := s.Log.Describe(t.Context(), topic)
	require.NoError(t, err)
	require.Equal(t, 2, before.Partitions)
	Append(t, s.Log, topic, 0, "old")
	same, err := s.Log.Describe(t.Context(), topic)
	require.NoError(t, err)
	require.Equal(t, before, same)

	s.Recreate(t, topic, 3)
	after, err := s.Log.Describe(t.Context(), topic)
	require.NoError(t, err)
	require.NotEqual(t, before.ID, after.ID)
	require.Equal(t, 3, after.Partitions)
	Append(t, s.Log, topic, 0, "new")
	require.Equal(t, []string{"new"}, Values(Records(t, s.Log, topic, 0)))
}

func outOfRange(t *testing.T, s Subject) {
	topic := s.Create(t, 1)
	for _, value := range []string{"a", "b", "c"} {
		Append(t, s.Log, topic, 0, value)
	}
	s.Trim(t, topic, 0, 2)
	bounds, err := s.Log.Bounds(t.Context(), topic)
	require.NoError(t, err)
	require.Equal(t, []stream.Bounds{{Start: 2, End: 3, HighWatermark: 3}}, bounds)

	reader := newReader(t, s, topic)
	for _, offset := range []int64{1, 4, 4} {
		fetched := readOne(t, reader, 0, offset, patience)
		require.ErrorIs(t, fetched.Err, stream.ErrOutOfRange)
		require.Equal(t, offset, fetched.Next)
	}
	require.Equal(t, []string{"c"}, Values(readOne(t, reader, 0, 2, patience).Records))
	require.ErrorIs(t, readOne(t, reader, 1, 0, patience).Err, stream.ErrNoTopic)
}

func independentBatches(t *testing.T, s Subject) {
	first, second := s.Create(t, 2), s.Create(t, 1)
	results := s.Log.Append(t.Context(), []stream.Batch{
		Batch(first, 0, "a", "b"), Batch(first, 2, "no such partition"), Batch(second, 0, "c"),
		Batch(second+"-missing", 0, "no such topic"), Batch(first, 1),
	})
	require.Len(t, results, 5)
	require.Equal(t, stream.Appended{Last: 1}, results[0])
	require.ErrorIs(t, results[1].Err, stream.ErrNoTopic)
	require.Equal(t, stream.Appended{Last: 0}, results[2])
	require.ErrorIs(t, results[3].Err, stream.ErrNoTopic)
	require.Equal(t, stream.Appended{Last: -1}, results[4])
	require.Equal(t, []string{"a", "b"}, Values(Records(t, s.Log, first, 0)))
	require.Equal(t, []string{"c"}, Values(Records(t, s.Log, second, 0)))
}

func largeBatch(t *testing.T, s Subject) {
	topic := s.Create(t, 1)
	var values []string
	for i := range 25 {
		values = append(values, noise(byte(i), 100<<10))
	}
	values = slices.Insert(values, 12, noise(100, 1536<<10))
	require.Equal(t, []stream.Appended{{Last: 25}}, s.Log.Append(t.Context(), []stream.Batch{Batch(topic, 0, values...)}))
	require.True(t, slices.Equal(values, Values(Records(t, s.Log, topic, 0))), "the records differ")
}

func refusedRecord(t *testing.T, s Subject) {
	topic := s.Create(t, 2)
	results := s.Log.Append(t.Context(), []stream.Batch{Batch(topic, 0, "a", noise(0, 2<<20+1), "b"), Batch(topic, 1, "c")})
	require.ErrorIs(t, results[0].Err, stream.ErrRefused)
	require.NoError(t, results[1].Err)
	require.Equal(t, []string{"a"}, Values(Records(t, s.Log, topic, 0)))
}

func oversizedValue(t *testing.T, s Subject) {
	topic := s.Create(t, 1)
	longest := strings.Repeat("x", stream.MaxValueBytes)
	Append(t, s.Log, topic, 0, "a", longest, longest+"y", longest+longest+longest, "b")
	records := Records(t, s.Log, topic, 0)
	require.True(t, slices.Equal([]string{"a", longest, longest, longest, "b"}, Values(records)), "the records differ")
	for i, omitted := range []int{0, 0, 1, 2 * stream.MaxValueBytes, 0} {
		require.Equal(t, omitted, records[i].Omitted)
	}
}

func movingOffsets(t *testing.T, s Subject) {
	topic := s.Create(t, 2)
	reader := newReader(t, s, topic)
	for _, wait := range []time.Duration{0, 20 * time.Millisecond, 0} {
		fetched, err := reader.Read(t.Context(), map[int]int64{0: 0, 1: 0}, wait)
		require.NoError(t, err)
		require.Empty(t, fetched)
	}
	Append(t, s.Log, topic, 0, "a", "b", "c")
	Append(t, s.Log, topic, 1, "z")
	for _, wait := range []time.Duration{0, patience} {
		for _, offset := range []int64{1, 0, 2, 2} {
			fetched := readOne(t, reader, 0, offset, wait)
			require.Equal(t, []string{"a", "b", "c"}[offset:], Values(fetched.Records))
			require.Equal(t, offset, fetched.Records[0].Offset)
			require.Equal(t, [3]int64{3, 3, 3}, [3]int64{fetched.Next, fetched.End, fetched.HighWatermark})
		}
		require.Equal(t, []string{"z"}, Values(readOne(t, reader, 1, 0, wait).Records))
	}
	for offset := int64(3); offset < 20; offset++ {
		_, err := reader.Read(t.Context(), map[int]int64{0: offset}, time.Millisecond)
		require.NoError(t, err)
		Append(t, s.Log, topic, 0, "fresh")
		require.Len(t, readOne(t, reader, 0, offset, 0).Records, 1, "no wait still sees an acknowledged record")
	}
}

func fairness(t *testing.T, s Subject) {
	const partitions, depth = 20, 3
	topic := s.Create(t, partitions)
	value := noise(0, 240<<10)
	from := map[int]int64{}
	for range depth {
		var batches []stream.Batch
		for partition := range partitions {
			batches, from[partition] = append(batches, Batch(topic, partition, value)), 0
		}
		for _, result := range s.Log.Append(t.Context(), batches) {
			require.NoError(t, result.Err)
		}
	}
	// The offsets never move, so every partition always has more than a share waiting.
	reader, unserved := newReader(t, s, topic), maps.Clone(from)
	for deadline := time.Now().Add(patience); len(unserved) > 0; {
		require.True(t, time.Now().Before(deadline), "starved: %v", unserved)
		fetched, err := reader.Read(t.Context(), from, patience)
		require.NoError(t, err)
		for _, f := range fetched {
			require.NoError(t, f.Err)
			require.Less(t, f.Next, int64(depth))
			require.True(t, bytes.Equal([]byte(value), f.Records[0].Value))
			delete(unserved, f.Partition)
		}
	}
}

func endedContext(t *testing.T, s Subject) {
	topic := s.Create(t, 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Log.Describe(ctx, topic)
	require.ErrorIs(t, err, context.Canceled)
	_, err = s.Log.Bounds(ctx, topic)
	require.ErrorIs(t, err, context.Canceled)
	_, err = newReader(t, s, topic).Read(ctx, map[int]int64{0: 0}, patience)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorIs(t, s.Log.Append(ctx, []stream.Batch{Batch(topic, 0, "a")})[0].Err, context.Canceled)
	require.Empty(t, Records(t, s.Log, topic, 0))
}

func scanRange(t *testing.T, s Subject) {
	topic := s.Create(t, 1)
	var values []string
	for i := range 2000 { // enough to be compressed, and to take several reads
		values = append(values, fmt.Sprintf("%0700d", i))
	}
	Append(t, s.Log, topic, 0, values...)
	require.True(t, slices.Equal(values[7:1993], Values(Range(t, s.Log, topic, 0, 7, 1993))), "the records differ")
	require.Empty(t, Range(t, s.Log, topic, 0, 2000, 2000))
}
