package processor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/log/stream"
)

// idleWait is how long a read waits for a first record. A record that arrives ends it at once.
const idleWait = 500 * time.Millisecond

const (
	// queueBytes is how much a lane's queues hold before each new one is cut to its share.
	queueBytes = 16 << 20
	// What an arrival and a header take in memory when they are empty.
	arrivalBytes, headerBytes = 160, 48
)

// arrival is a record in a partition's queue, with only the headers that are carried on.
type arrival struct {
	stream.Record
	partition *partition
	// sorted is set once the record is parsed and, if it is not this partition's to apply, sent on.
	sorted bool
	// request is nil for a record that was sent on.
	request *intake.Request
}

// fetch refills the queues that are empty, so a backlog in one partition neither fills memory nor
// keeps the others waiting.
func (l *Lane) fetch(ctx context.Context) error {
	from, wait, room := map[int]int64{}, idleWait, l.queueRoom()
	for _, p := range l.partitions {
		switch {
		case len(p.queue) > 0:
			wait = 0
		case p.owned() && p.needsRoom <= room:
			from[p.number] = p.readFrom
		}
	}
	if len(from) == 0 {
		if wait == 0 {
			return nil
		}
		return l.Clock.Sleep(ctx, wait)
	}
	fetches, err := l.reader.Read(ctx, from, wait)
	if err != nil {
		return fmt.Errorf("reading %s: %w", l.Namespace.Commands(), err)
	}
	var unreadable error
	for _, fetched := range fetches {
		if fetched.Err == nil {
			l.partition(fetched.Partition).enqueue(fetched, room)
			wait = 0
			continue
		}
		unreadable = fmt.Errorf("reading partition %d of %s: %w", fetched.Partition, l.Namespace.Commands(), fetched.Err)
		l.partition(fetched.Partition).trouble.note(unreadable, l.Clock.Now())
		if errors.Is(fetched.Err, stream.ErrOutOfRange) || errors.Is(fetched.Err, stream.ErrNoTopic) || errors.Is(fetched.Err, stream.ErrRefused) {
			return unreadable
		}
	}
	// One partition between leaders is no reason to stop the others, but must not make an idle lane spin.
	if unreadable != nil && wait > 0 {
		return l.Clock.Sleep(ctx, idleWait/10)
	}
	return nil
}

func (l *Lane) partition(number int) *partition {
	return l.partitions[slices.IndexFunc(l.partitions, func(p *partition) bool { return p.number == number })]
}

// queueRoom is the most that a queue may take from the next read. The shares add up to half of
// queueBytes, so a record that is larger than its share finds room once the long queues are served.
func (l *Lane) queueRoom() int {
	held := 0
	for _, p := range l.partitions {
		if len(p.queue) > 0 {
			held += p.heldBytes
		}
	}
	if held < queueBytes {
		return math.MaxInt
	}
	return queueBytes / 2 / len(l.partitions)
}

// enqueue keeps the records that fit, and leaves the rest to be read again.
func (p *partition) enqueue(fetched stream.Fetched, room int) {
	p.readFrom, p.end, p.trouble = fetched.Next, fetched.HighWatermark, readTrouble{}
	p.queue, p.heldBytes, p.needsRoom = nil, 0, 0
	for _, record := range fetched.Records {
		// A record that was read shares memory with its batch, and even with other partitions'.
		record.Key, record.Value, record.Headers = bytes.Clone(record.Key), bytes.Clone(record.Value), carriedHeaders(record.Headers)
		size := arrivalBytes + len(record.Key) + len(record.Value)
		for i, header := range record.Headers {
			record.Headers[i].Value = bytes.Clone(header.Value)
			size += headerBytes + len(header.Value)
		}
		if size > room-p.heldBytes {
			p.readFrom, p.needsRoom = record.Offset, size
			return
		}
		p.queue, p.heldBytes = append(p.queue, &arrival{Record: record, partition: p}), p.heldBytes+size
	}
}

// troubleSpan is how long failed reads go on before they are reported, and how long without one
// ends them: a read that succeeds and finds nothing says nothing.
const troubleSpan = 5 * time.Second

// readTrouble is a partition's current run of failed reads.
type readTrouble struct {
	err         error
	first, last time.Time
}

func (t *readTrouble) note(err error, now time.Time) {
	if now.Sub(t.last) > troubleSpan {
		t.first = now
	}
	t.err, t.last = err, now
}

func (t *readTrouble) lasting(now time.Time) error {
	if t.last.Sub(t.first) > troubleSpan && now.Sub(t.last) <= troubleSpan {
		return t.err
	}
	return nil
}

// offsetAfter is where the partition stands once the first count of its queue are committed.
func (p *partition) offsetAfter(count int) int64 {
	if count < len(p.queue) {
		return p.queue[count].Offset
	}
	return p.readFrom
}
