package verify

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"os"
	"sync"
)

const buckets = 1024

var bucketSeed = maphash.MakeSeed()

// spool groups records by subject without holding them all in memory. Records go to a bucket by
// their subject's hash, and a bucket that grows too large moves to a temporary file.
type spool struct {
	spillAt int

	mu      sync.Mutex
	buckets map[int]*bucket
	file    *os.File
	size    int64
}

type bucket struct {
	spilled []extent
	tail    []byte
}

type extent struct {
	offset int64
	length int
}

// side says where a record comes from.
type side byte

const (
	// fromEvents is a document as the events make it, and fromStore as it is stored.
	fromEvents side = iota
	fromStore
	// fromHolder says that a stored document lists an instance.
	fromHolder
)

// subject names a document. Player is set on those that only their player writes.
type subject struct{ player, document string }

type record struct {
	subject
	side    side
	version int64
	body    []byte
}

func (s *spool) add(r record) error {
	number := int(maphash.Comparable(bucketSeed, r.subject) % buckets)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buckets == nil {
		s.buckets = map[int]*bucket{}
	}
	b := s.buckets[number]
	if b == nil {
		b = &bucket{}
		s.buckets[number] = b
	}
	b.tail = binary.AppendVarint(append(b.tail, byte(r.side)), r.version)
	b.tail = appendField(appendField(appendField(b.tail, r.player), r.document), r.body)
	if len(b.tail) < s.spillAt {
		return nil
	}
	if err := s.spill(b); err != nil {
		return fmt.Errorf("writing to the temporary directory (TMPDIR): %w", err)
	}
	return nil
}

func (s *spool) spill(b *bucket) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "satchel-verify-"); err != nil {
			return err
		}
	}
	if _, err := s.file.Write(b.tail); err != nil {
		return err
	}
	b.spilled = append(b.spilled, extent{s.size, len(b.tail)})
	s.size += int64(len(b.tail))
	b.tail = b.tail[:0]
	return nil
}

// each visits a bucket's records. It is for use once all have been added.
func (s *spool) each(b *bucket, visit func(record)) error {
	for _, extent := range b.spilled {
		data := make([]byte, extent.length)
		if _, err := s.file.ReadAt(data, extent.offset); err != nil {
			return fmt.Errorf("reading a temporary file: %w", err)
		}
		decodeRecords(data, visit)
	}
	decodeRecords(b.tail, visit)
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

func appendField[T string | []byte](data []byte, field T) []byte {
	return append(binary.AppendVarint(data, int64(len(field))), field...)
}

func decodeRecords(data []byte, visit func(record)) {
	number := func() int64 {
		value, size := binary.Varint(data)
		data = data[size:]
		return value
	}
	field := func() []byte {
		length := number()
		value := data[:length]
		data = data[length:]
		return value
	}
	for len(data) > 0 {
		r := record{side: side(data[0])}
		data = data[1:]
		r.version, r.player, r.document, r.body = number(), string(field()), string(field()), field()
		visit(r)
	}
}
