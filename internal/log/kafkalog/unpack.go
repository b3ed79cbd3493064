package kafkalog

import (
	"bytes"
	"context"
	"io"
	"runtime"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/log/stream"
)

// leastTurn is how long an unpacker may keep its slot while it waits for its reader.
const leastTurn = 500 * time.Millisecond

// Slots bound the memory of codecs' windows across the process. Wide windows queue apart, so that
// they do not delay a batch that is merely large.
var (
	narrowSlots = make(chan struct{}, 2)
	wideSlots   = make(chan struct{}, 1)
)

// unpacker decodes one large batch on its own goroutine, a piece each time that it is asked, so
// that the batch costs other partitions no time, and the process only a piece and a window.
type unpacker struct {
	cancel context.CancelFunc
	asks   chan struct{}
	pieces chan piece
	// The rest belongs to the reader. progress has no records, and its Next is where the coming
	// piece begins.
	progress stream.Fetched
	asked    bool
}

// piece is a run of a batch's records. The last has an error, or ends where the batch does.
type piece struct {
	records []stream.Record
	next    int64
	size    int
	last    bool
	err     error
}

// startUnpacker begins on the piece at progress.Next, and calls ready after making each piece.
func startUnpacker(ctx context.Context, batch kmsg.RecordBatch, progress stream.Fetched, ready func()) *unpacker {
	ctx, cancel := context.WithCancel(ctx)
	u := &unpacker{cancel: cancel, asks: make(chan struct{}, 1), pieces: make(chan piece, 1), progress: progress, asked: true}
	batch.Records = bytes.Clone(batch.Records) // or it would keep the whole response
	job := &unpacking{batch: &batch, next: progress.Next, asks: u.asks, deliver: func(p piece) { u.pieces <- p; ready() }}
	go job.run(ctx)
	return u
}

// ask has the next piece made, unless it has been asked for.
func (u *unpacker) ask() {
	if !u.asked {
		u.asked = true
		u.asks <- struct{}{}
	}
}

// unpacking is the side of an unpacker that its goroutine owns.
type unpacking struct {
	batch   *kmsg.RecordBatch
	asks    <-chan struct{}
	deliver func(piece)
	// next is the first offset not yet delivered.
	next int64
}

func (u *unpacking) run(ctx context.Context) {
	packed, err := inspect(u.batch)
	slots := narrowSlots
	if packed.window > narrowWindow {
		slots = wideSlots
	}
	for done := false; err == nil; {
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		done, err = u.takeTurn(ctx, packed)
		if slots == wideSlots {
			runtime.GC() // or the next window would be allocated beside this one
		}
		<-slots
		if done || (err == nil && !u.awaitAsk(ctx, nil)) {
			return
		}
	}
	if packed.window > maxWindow && ctx.Err() == nil {
		u.omitRest(ctx)
		return
	}
	u.deliver(piece{next: u.next, last: true, err: err})
}

// takeTurn inflates from the batch's start and delivers pieces for a while. A turn is longer than
// the time spent getting back to u.next, so turns at most double the work.
func (u *unpacking) takeTurn(ctx context.Context, packed packing) (done bool, err error) {
	began := time.Now()
	inflated, err := packed.open()
	if err != nil {
		return false, err
	}
	defer func() { _ = inflated.Close() }()
	parser := recordParser{batch: u.batch, next: u.batch.FirstOffset, more: untilEnded{ctx, inflated}, buffer: make([]byte, 64<<10)}
	var turnOver <-chan time.Time
	for unparsed := u.batch.NumRecords; ; {
		var p piece
		for parser.held, parser.parsed = 0, 0; unparsed > 0 && parser.err == nil; unparsed-- {
			if len(p.records) > 0 && (parser.held >= readPartitionBytes || parser.parsed >= smallBatchBytes) {
				break
			}
			if record, ok := parser.record(u.next); ok {
				p.records = append(p.records, record)
			}
		}
		if parser.err != nil && len(p.records) == 0 {
			return false, parser.err
		}
		// What precedes an error is delivered first, and the error on the next round.
		p.next, p.size, p.last = parser.next, parser.held, unparsed <= 0 && parser.err == nil
		if p.last {
			p.next = batchEnd(u.batch)
		}
		u.next = p.next
		if u.deliver(p); p.last {
			return true, nil
		}
		if turnOver == nil {
			turnOver = time.After(leastTurn + 2*time.Since(began))
		}
		if !u.awaitAsk(ctx, turnOver) {
			return false, nil
		}
	}
}

// omitRest stands in for records that no window within maxWindow can reach, so that they can be
// accounted for and passed. Their size is unknown, so each is given the batch's.
func (u *unpacking) omitRest(ctx context.Context) {
	for end := batchEnd(u.batch); ; {
		var p piece
		for u.next = max(u.next, u.batch.FirstOffset); u.next < end && p.size < readPartitionBytes; u.next++ {
			p.records = append(p.records, stream.Record{Offset: u.next, Time: time.UnixMilli(u.batch.MaxTimestamp), Omitted: len(u.batch.Records)})
			p.size += recordCost
		}
		p.next, p.last = u.next, u.next >= end
		if u.deliver(p); p.last || !u.awaitAsk(ctx, nil) {
			return
		}
	}
}

func (u *unpacking) awaitAsk(ctx context.Context, giveUp <-chan time.Time) bool {
	select {
	case <-u.asks:
		return true
	case <-giveUp:
	case <-ctx.Done():
	}
	return false
}

// untilEnded stops a long record from being inflated for a reader that has gone.
type untilEnded struct {
	ctx context.Context
	io.Reader
}

func (r untilEnded) Read(into []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(into)
}
