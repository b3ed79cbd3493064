package processor

import (
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/satchel/satchel/internal/log/stream"
)

const (
	// maxSightings bounds a partition's history. Records past it get an earlier time than they could.
	maxSightings = 600
	// longTransaction is how long a producer's transaction may stay open before it is reported.
	longTransaction = 5 * time.Second
)

// watermarks is what the processor has seen of the command topic's ends, apart from its lanes,
// which read nothing while they are stopped. It is safe for concurrent use.
type watermarks struct {
	mu         sync.Mutex
	partitions map[int]*watermark
}

type watermark struct {
	stream.Bounds
	// openSince is when an open transaction was first seen at End, and openFor how long it was seen for.
	openSince time.Time
	openFor   time.Duration
	// sightings rise in both fields.
	sightings []sighting
}

// sighting says that no record from an offset on had been written by a time.
type sighting struct {
	offset int64
	at     time.Time
}

// note takes bounds that were asked for at a time. No record before committed will be read again.
func (w *watermarks) note(number int, bounds stream.Bounds, at time.Time, committed int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	m := w.partitions[number]
	if m == nil || bounds.HighWatermark < m.HighWatermark {
		m = &watermark{}
		w.partitions[number] = m
	}
	if bounds.HighWatermark <= bounds.End || bounds.End != m.End || m.HighWatermark <= m.End {
		m.openSince = at
	}
	m.Bounds, m.openFor = bounds, at.Sub(m.openSince)

	m.sightings = slices.Delete(m.sightings, 0, max(0, m.lastBefore(committed)))
	if last := len(m.sightings) - 1; last >= 0 && (m.sightings[last].offset == bounds.HighWatermark || last == maxSightings) {
		m.sightings = m.sightings[:last]
	}
	m.sightings = append(m.sightings, sighting{bounds.HighWatermark, at})
}

// lastBefore returns the index of the last sighting that lacked the record at an offset, or -1.
func (m *watermark) lastBefore(offset int64) int {
	return sort.Search(len(m.sightings), func(i int) bool { return m.sightings[i].offset > offset }) - 1
}

// absentAt returns the last time at which a record was seen not to be in the log yet, or zero.
func (w *watermarks) absentAt(number int, offset int64) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m := w.partitions[number]; m != nil {
		if i := m.lastBefore(offset); i >= 0 {
			return m.sightings[i].at
		}
	}
	return time.Time{}
}

// last returns a partition's bounds, and whether one transaction has long held back its end.
func (w *watermarks) last(number int) (bounds stream.Bounds, heldOpen bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m := w.partitions[number]; m != nil {
		return m.Bounds, m.openFor >= longTransaction
	}
	return stream.Bounds{}, false
}
