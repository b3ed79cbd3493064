package kafkalog

import (
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/log/stream"
)

const (
	logAppendTime protocol.Attributes = 1 << 3

	// The most that is kept of a record, beside stream.MaxValueBytes.
	maxKeyBytes    = 64 << 10
	maxHeaderBytes = 1 << 20

	// What a record and a header take in memory when they are empty.
	recordCost = 128
	headerCost = 48
)

var errMalformed = errors.New("a record is malformed")

// recordParser reads a batch's records one at a time, and passes over what it does not keep.
type recordParser struct {
	batch *kmsg.RecordBatch
	// data is what has been inflated and not yet parsed. If it is the whole batch, more is nil
	// and records point into it. Otherwise it is refilled in buffer.
	data, buffer []byte
	more         io.Reader
	// left counts the unparsed bytes of the current record.
	left int
	// next is the offset after the last record.
	next int64
	// parsed counts inflated bytes, and held the memory of the records returned.
	parsed, held int
	err          error
}

// record returns the next record, unless it lies before from or p.err is set.
func (p *recordParser) record(from int64) (record stream.Record, ok bool) {
	p.left = binary.MaxVarintLen32
	p.left = p.length(0, 1<<31-1)
	p.parsed += p.left
	p.skip(1) // the attributes, of which none is defined
	millis := p.batch.FirstTimestamp + p.varint()
	record.Offset = p.batch.FirstOffset + p.varint()
	if record.Offset < p.next || record.Offset >= batchEnd(p.batch) {
		p.fail(errMalformed)
	}
	if p.err != nil {
		return record, false
	}
	if ok = record.Offset >= from; ok { // a broker sends whole batches
		if protocol.Attributes(p.batch.Attributes)&logAppendTime != 0 {
			millis = p.batch.MaxTimestamp
		}
		record.Time = time.UnixMilli(millis)
		record.Key, _ = p.field(maxKeyBytes)
		record.Value, record.Omitted = p.field(stream.MaxValueBytes)
		record.Headers = p.headers()
		p.held += recordCost + len(record.Key) + len(record.Value)
	}
	if p.skip(p.left); p.err != nil {
		return record, false
	}
	p.next = record.Offset + 1
	return record, ok
}

// headers keeps those that fit. One that does not still has a cost, which bounds the loop.
func (p *recordParser) headers() (headers []stream.Header) {
	room := maxHeaderBytes
	for count := p.length(0, p.left); count > 0 && room >= headerCost && p.err == nil; count-- {
		room -= headerCost
		key, keyFits := p.wholeField(room)
		value, valueFits := p.wholeField(room - len(key))
		if keyFits && valueFits {
			headers = append(headers, stream.Header{Key: string(key), Value: value})
			room -= len(key) + len(value)
		}
	}
	p.held += maxHeaderBytes - room
	return headers
}

// field returns up to limit bytes of a field, and counts the rest.
func (p *recordParser) field(limit int) (kept []byte, omitted int) {
	size := p.length(-1, p.left)
	if size < 0 {
		return nil, 0
	}
	kept, omitted = p.take(min(size, limit)), max(0, size-limit)
	p.skip(omitted)
	return kept, omitted
}

// wholeField returns all of a field or none.
func (p *recordParser) wholeField(limit int) (kept []byte, fits bool) {
	switch size := p.length(-1, p.left); {
	case size < 0:
		return nil, true
	case size > limit:
		p.skip(size)
		return nil, false
	default:
		return p.take(size), true
	}
}

func (p *recordParser) length(least, most int) int {
	n := p.varint()
	if n < int64(least) || n > int64(most) {
		p.fail(errMalformed)
		return 0
	}
	return int(n)
}

func (p *recordParser) varint() int64 {
	for {
		n, size := binary.Varint(p.data)
		if size == 0 && p.refill() {
			continue
		}
		if size <= 0 || size > p.left {
			p.fail(errMalformed)
			return 0
		}
		p.data, p.left = p.data[size:], p.left-size
		return n
	}
}

func (p *recordParser) take(size int) []byte {
	if p.more != nil {
		kept := make([]byte, size)
		p.consume(size, kept)
		return kept
	}
	data := p.data
	if p.skip(size); p.err != nil {
		return nil
	}
	return data[:size:size]
}

func (p *recordParser) skip(size int) { p.consume(size, nil) }

// consume moves over size bytes, and copies as many as fit to into.
func (p *recordParser) consume(size int, into []byte) {
	if p.left -= size; p.left < 0 {
		p.fail(errMalformed)
		return
	}
	for size > 0 && (len(p.data) > 0 || p.refill()) {
		n := min(size, len(p.data))
		into = into[copy(into, p.data[:n]):]
		p.data, size = p.data[n:], size-n
	}
}

// refill adds to data, or fails.
func (p *recordParser) refill() bool {
	if p.more == nil {
		p.fail(io.ErrUnexpectedEOF)
		return false
	}
	kept := copy(p.buffer, p.data)
	n, err := io.ReadAtLeast(p.more, p.buffer[kept:], 1)
	if p.data = p.buffer[:kept+n]; errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		p.fail(err)
	}
	return err == nil
}

// fail keeps the first error, and leaves nothing to parse.
func (p *recordParser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.data, p.more, p.left = nil, nil, 0
}

// batchEnd is the offset after a batch, even if its last records were compacted away.
func batchEnd(batch *kmsg.RecordBatch) int64 {
	return batch.FirstOffset + int64(batch.LastOffsetDelta) + 1
}
