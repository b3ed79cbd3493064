package kafkalog

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go/compress"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/log/stream"
)

// Codec is a way in which producers pack a batch.
type Codec struct {
	Name        string
	Compression compress.Compression
	Writer      func(io.Writer) io.WriteCloser
}

// Codecs begins with zstd.
var Codecs = []Codec{
	{"zstd", compress.Zstd, compress.Zstd.Codec().NewWriter},
	{"gzip", compress.Gzip, fastGzip.NewWriter},
	{"lz4", compress.Lz4, compress.Lz4.Codec().NewWriter},
	{"snappy", compress.Snappy, compress.Snappy.Codec().NewWriter},
	{"bare snappy", compress.Snappy, whole(func(data []byte) []byte { return snappy.Encode(nil, data) })},
}

var uncompressed = Codec{"none", compress.None, whole(bytes.Clone)}

type wholeWriter struct {
	bytes.Buffer
	close func([]byte) error
}

func (w *wholeWriter) Close() error { return w.close(w.Bytes()) }

func whole(pack func([]byte) []byte) func(io.Writer) io.WriteCloser {
	return func(to io.Writer) io.WriteCloser {
		return &wholeWriter{close: func(data []byte) error { _, err := to.Write(pack(data)); return err }}
	}
}

// Entry is a record to pack. The counts add zeros to its key and value, and empty headers after
// its own, without any being held in memory.
type Entry struct {
	Value                              string
	Headers                            []stream.Header
	KeyZeros, ValueZeros, EmptyHeaders int
}

// Pack makes a batch of count records.
func (c Codec) Pack(count int, entry func(i int) Entry) kmsg.RecordBatch {
	var packed bytes.Buffer
	writer, zeros := c.Writer(&packed), make([]byte, 1<<20)
	write := func(data []byte, padding int) {
		for _, _ = writer.Write(data); padding > 0; padding -= len(zeros) {
			_, _ = writer.Write(zeros[:min(padding, len(zeros))])
		}
	}
	number := func(to []byte, n int) []byte { return binary.AppendVarint(to, int64(n)) }
	for i := range count {
		e := entry(i)
		key := number(number([]byte{0, 0}, i), e.KeyZeros)
		value := append(number(nil, len(e.Value)+e.ValueZeros), e.Value...)
		headers := number(nil, len(e.Headers)+e.EmptyHeaders)
		for _, h := range e.Headers {
			headers = append(number(append(number(headers, len(h.Key)), h.Key...), len(h.Value)), h.Value...)
		}
		write(append(number(nil, len(key)+e.KeyZeros+len(value)+e.ValueZeros+len(headers)+2*e.EmptyHeaders), key...), e.KeyZeros)
		write(value, e.ValueZeros)
		write(headers, 2*e.EmptyHeaders)
	}
	_ = writer.Close() // a bytes.Buffer cannot fail
	now := time.Now().UnixMilli()
	return kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, FirstTimestamp: now, MaxTimestamp: now,
		Attributes: int16(c.Compression), NumRecords: int32(count), LastOffsetDelta: int32(count - 1), Records: packed.Bytes(),
	}
}

// Around packs an entry between two ordinary ones.
func (c Codec) Around(middle Entry) kmsg.RecordBatch {
	return c.Pack(3, func(i int) Entry { return []Entry{{Value: "before"}, middle, {Value: "after"}}[i] })
}

// Seal encodes a batch with its length and checksum.
func Seal(batch kmsg.RecordBatch) []byte {
	batch.Length = int32(batchHeaderEnd + len(batch.Records) - batchLengthEnd)
	data := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(data[batchCRCEnd-4:], crc32.Checksum(data[batchCRCEnd:], castagnoli))
	return data
}

// Widen has a zstd batch ask for a window of 1<<log bytes.
func Widen(batch kmsg.RecordBatch, log int) kmsg.RecordBatch {
	var header zstd.Header
	body, _ := header.DecodeAndStrip(batch.Records)
	header = zstd.Header{HasCheckSum: header.HasCheckSum, WindowSize: zstd.MinWindowSize}
	frame, _ := header.AppendTo(nil)
	frame[5] = byte(log-10) << 3
	batch.Records = append(frame, body...)
	return batch
}

// decodeAll visits what a reader would return of one batch, a Read at a time.
func decodeAll(ctx context.Context, sealed []byte, from int64, visit func([]stream.Record)) error {
	fetched, _, large := decodePartition(&kmsg.FetchResponseTopicPartition{RecordBatches: sealed}, from, readPartitionBytes)
	if large == nil {
		visit(fetched.Records)
		return fetched.Err
	}
	return unpackAll(ctx, *large, from, visit)
}

func unpackAll(ctx context.Context, batch kmsg.RecordBatch, from int64, visit func([]stream.Record)) error {
	u := startUnpacker(ctx, batch, stream.Fetched{Next: from}, func() {})
	defer u.cancel()
	for {
		p := <-u.pieces
		if visit(p.records); p.last {
			return p.err
		}
		u.asks <- struct{}{}
	}
}

// decodeAround returns the middle record of a batch from Around, and the bytes allocated. Its
// callers must not be parallel.
func decodeAround(t *testing.T, batch kmsg.RecordBatch) (middle stream.Record, allocated int) {
	t.Helper()
	var records []stream.Record
	var before, after runtime.MemStats
	sealed := Seal(batch)
	runtime.ReadMemStats(&before)
	require.NoError(t, decodeAll(t.Context(), sealed, 0, func(some []stream.Record) { records = append(records, some...) }))
	runtime.ReadMemStats(&after)
	require.Len(t, records, 3)
	require.Equal(t, []string{"before", "after"}, []string{string(records[0].Value), string(records[2].Value)})
	return records[1], int(after.TotalAlloc - before.TotalAlloc)
}

func TestAHugeRecordIsCutWithoutBeingHeld(t *testing.T) {
	for _, codec := range Codecs {
		t.Run(codec.Name, func(t *testing.T) {
			size, most := 80<<20, 64<<20
			if codec.Name == "bare snappy" { // its one block is its window; this is what 1 MiB can hold
				size = 21 << 20
			}
			record, allocated := decodeAround(t, codec.Around(Entry{Value: "head", ValueZeros: size - 4}))
			require.Equal(t, "head", string(record.Value[:4]))
			require.Equal(t, [2]int{stream.MaxValueBytes, size - stream.MaxValueBytes}, [2]int{len(record.Value), record.Omitted})
			require.Less(t, allocated, most)

			first := stream.Header{Key: "first", Value: []byte("1")}
			record, allocated = decodeAround(t, codec.Around(Entry{Value: "v", Headers: []stream.Header{first}, EmptyHeaders: 10_000_000}))
			require.Equal(t, "v", string(record.Value))
			require.Equal(t, first, record.Headers[0])
			require.LessOrEqual(t, len(record.Headers), maxHeaderBytes/headerCost)
			require.Less(t, allocated, most)
		})
	}
}

func TestAHugeKeyOrHeaderCostsTheRecordNothingElse(t *testing.T) {
	kept := stream.Header{Key: "kept", Value: []byte("1")}
	for _, size := range []int{maxHeaderBytes, 2 * smallBatchBytes} {
		headers := []stream.Header{{Key: "huge", Value: make([]byte, size)}, {Key: string(make([]byte, size))}, kept}
		record, _ := decodeAround(t, Codecs[0].Around(Entry{KeyZeros: size, Value: "v", Headers: headers}))
		require.Len(t, record.Key, maxKeyBytes)
		require.Equal(t, "v", string(record.Value))
		require.Zero(t, record.Omitted)
		require.Equal(t, []stream.Header{kept}, record.Headers)
	}
}

func TestAWideWindowIsBounded(t *testing.T) {
	for _, log := range []int{27, 31, 41} {
		_, allocated := decodeAround(t, Widen(Codecs[0].Around(Entry{ValueZeros: 8 << 20}), log))
		require.Less(t, allocated, maxWindow+32<<20)
	}
	_, allocated := decodeAround(t, Widen(Codecs[0].Around(Entry{Value: "small"}), 27))
	require.Less(t, allocated, 16<<20, "an ordinary batch from a producer at a high level needs no window")
}

func TestFramesShareOneWindow(t *testing.T) {
	batch := uncompressed.Around(Entry{ValueZeros: 8 << 20})
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	require.NoError(t, err)
	frames, log := []byte("\x50\x2a\x4d\x18\x02\x00\x00\x00no"), 22 // one that is to be skipped
	for part := range slices.Chunk(batch.Records, 2<<20) {
		log++
		frames = append(frames, Widen(kmsg.RecordBatch{Records: encoder.EncodeAll(part, nil)}, log).Records...)
	}
	batch.Attributes, batch.Records = int16(compress.Zstd), frames
	_, allocated := decodeAround(t, batch)
	require.Less(t, allocated, maxWindow+32<<20)
}

func TestRecordsBeyondEveryWindowAreAccountedFor(t *testing.T) {
	batch := Codecs[4].Around(Entry{})
	batch.Records = append(binary.AppendUvarint(nil, 3<<30), batch.Records[1:]...)
	var offsets []int64
	require.NoError(t, decodeAll(t.Context(), Seal(batch), 1, func(records []stream.Record) {
		for _, record := range records {
			require.Positive(t, record.Omitted)
			offsets = append(offsets, record.Offset)
		}
	}))
	require.Equal(t, []int64{1, 2}, offsets)
}

func TestManyRecordsComeInBoundedPieces(t *testing.T) {
	for _, codec := range append(slices.Clone(Codecs), uncompressed) {
		for count, entry := range map[int]Entry{50_000: {}, 40: {EmptyHeaders: 10_000}, 30: {ValueZeros: 200 << 10}} {
			next := int64(3)
			require.NoError(t, decodeAll(t.Context(), Seal(codec.Pack(count, func(int) Entry { return entry })), next, func(records []stream.Record) {
				held := 0
				for _, record := range records {
					if record.Offset != next || len(record.Headers) != entry.EmptyHeaders || len(record.Value) != entry.ValueZeros {
						require.Failf(t, "wrong record", "%s, offset %d", codec.Name, next)
					}
					held, next = held+recordCost+len(record.Value)+headerCost*len(record.Headers), next+1
				}
				require.Less(t, held, 2*readPartitionBytes)
			}))
			require.EqualValues(t, count, next)
		}
	}
}

func TestAnUnpackerThatNobodyReadsGivesUpItsSlotAndResumes(t *testing.T) {
	const count = 40_000
	batch := Widen(Codecs[0].Pack(count, func(int) Entry { return Entry{} }), 24)
	seen := 0
	require.NoError(t, unpackAll(t.Context(), batch, 0, func(records []stream.Record) {
		if seen == 0 { // this needs the one wide slot
			require.NoError(t, unpackAll(t.Context(), batch, count-1, func(last []stream.Record) { require.Len(t, last, 1) }))
		}
		require.EqualValues(t, seen, records[0].Offset)
		seen += len(records)
	}))
	require.Equal(t, count, seen)
}

func ordinary(i int) Entry {
	random := rand.New(rand.NewPCG(uint64(i), 0))
	return Entry{
		KeyZeros: 8, Headers: []stream.Header{{Key: "satchel-correlation", Value: fmt.Append(nil, i)}},
		Value: fmt.Sprintf(`{"type":"shop.buy","playerId":"p%d","requestId":"%x","payload":{"offerId":"potion","quantity":2}}`, random.IntN(1e6), random.Uint64()),
	}
}

// FuzzRecord holds the parser to kmsg's, and to itself when the bytes come one at a time.
func FuzzRecord(f *testing.F) {
	for _, entry := range []Entry{{}, ordinary(1), {EmptyHeaders: 300}, {ValueZeros: 200}} {
		data := uncompressed.Pack(1, func(int) Entry { return entry }).Records
		f.Add(data)
		f.Add(data[:len(data)-1])
	}
	f.Add([]byte("\x0c\x00\x00\x00\x01\x01\x00"))                                 // no key and no value
	f.Add([]byte("\x14\x00\x00\x00\x01\x01\xfe\xff\xff\xff\x0f"))                 // two billion headers
	f.Add([]byte("\xfe\xff\xff\xff\x0f\x00\x00\x00\x01\xf0\xff\xff\xff\x07data")) // a gigabyte that is not there
	f.Fuzz(func(t *testing.T, data []byte) {
		batch := &kmsg.RecordBatch{LastOffsetDelta: 1 << 20}
		atOnce := recordParser{batch: batch, data: data}
		trickled := recordParser{batch: batch, more: iotest.OneByteReader(bytes.NewReader(data)), buffer: make([]byte, 16)}
		record, ok := atOnce.record(0)
		same, sameOK := trickled.record(0)
		require.Equal(t, ok, sameOK)
		require.Equal(t, ok, atOnce.err == nil)
		if !ok {
			return
		}
		require.Equal(t, record, same)
		var want kmsg.Record
		if len(data) > headerCost*100 || want.ReadFrom(data) != nil { // kmsg allocates by the counts, and refuses padded numbers
			return
		}
		require.EqualValues(t, want.OffsetDelta, record.Offset)
		require.Equal(t, [][]byte{want.Key, want.Value}, [][]byte{record.Key, record.Value})
		require.Len(t, record.Headers, len(want.Headers))
		for i, header := range want.Headers {
			require.Equal(t, stream.Header(header), record.Headers[i])
		}
	})
}

// FuzzBatch checks that an unpacker returns what is decoded at once, and that neither returns
// records out of order or too large. It seals each batch, or none would pass the checksum.
func FuzzBatch(f *testing.F) {
	for _, codec := range append(slices.Clone(Codecs), uncompressed) {
		batch := codec.Pack(5, ordinary)
		f.Add(batch.Records, uint8(batch.Attributes), uint16(5), uint8(2))
		f.Add(batch.Records, uint8(batch.Attributes), uint16(60_000), uint8(0))
		f.Add(batch.Records[:len(batch.Records)/2], uint8(batch.Attributes), uint16(5), uint8(0))
	}
	f.Add(Codecs[0].Around(Entry{ValueZeros: 5 << 20}).Records, uint8(compress.Zstd), uint16(3), uint8(0))
	f.Add([]byte("\x82SNAPPY\x00\x00\x00\x00\x01\x00\x00\x00\x01\xff\xff\xff\xff"), uint8(compress.Snappy), uint16(1), uint8(0))
	f.Add([]byte("?"), uint8(7), uint16(1), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, codec uint8, count uint16, from uint8) {
		decodePartition(&kmsg.FetchResponseTopicPartition{RecordBatches: data}, int64(from), readPartitionBytes)
		if int(from) >= int(count) {
			return
		}
		batch := kmsg.RecordBatch{Magic: 2, Attributes: int16(codec & 15), NumRecords: int32(count), LastOffsetDelta: int32(count) - 1, Records: data}
		var unpacked []stream.Record
		next := int64(from)
		unpackErr := unpackAll(t.Context(), batch, next, func(records []stream.Record) {
			for _, record := range records {
				require.True(t, next <= record.Offset && record.Offset < int64(count), "offset %d", record.Offset)
				require.LessOrEqual(t, len(record.Value), stream.MaxValueBytes)
				next = record.Offset + 1
			}
			unpacked = append(unpacked, records...)
		})
		fetched, _, large := decodePartition(&kmsg.FetchResponseTopicPartition{RecordBatches: Seal(batch)}, int64(from), readPartitionBytes)
		if large == nil && fetched.Err == nil {
			require.NoError(t, unpackErr)
			require.Equal(t, fetched.Records, unpacked)
		}
	})
}

// BenchmarkDecode sets ordinary batches beside what the libraries do with no limits.
func BenchmarkDecode(b *testing.B) {
	for _, codec := range append(slices.Clone(Codecs), uncompressed) {
		answer := &kmsg.FetchResponseTopicPartition{RecordBatches: Seal(codec.Pack(200, ordinary))}
		b.Run(codec.Name+"/bounded", func(b *testing.B) {
			for b.Loop() {
				if fetched, _, _ := decodePartition(answer, 0, readPartitionBytes); len(fetched.Records) != 200 {
					b.Fatal(fetched.Err)
				}
			}
		})
		b.Run(codec.Name+"/unbounded", func(b *testing.B) {
			for b.Loop() {
				if len(decodeUnbounded(answer.RecordBatches)) != 200 {
					b.Fatal("records are missing")
				}
			}
		})
	}
}

func decodeUnbounded(sealed []byte) []stream.Record {
	batch, _ := readBatch(sealed)
	data, records := batch.Records, make([]stream.Record, 0, batch.NumRecords)
	if codec := compressionOf(&batch).Codec(); codec != nil {
		reader := codec.NewReader(bytes.NewReader(data))
		data, _ = io.ReadAll(reader)
		_ = reader.Close()
	}
	for len(data) > 0 {
		length, prefix := binary.Varint(data)
		var entry kmsg.Record
		if entry.ReadFrom(data[:prefix+int(length)]) != nil {
			break
		}
		record := stream.Record{Time: time.UnixMilli(batch.FirstTimestamp), Key: entry.Key, Value: entry.Value}
		for _, header := range entry.Headers {
			record.Headers = append(record.Headers, stream.Header(header))
		}
		data, records = data[prefix+int(length):], append(records, record)
	}
	return records
}
