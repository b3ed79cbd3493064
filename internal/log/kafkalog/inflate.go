package kafkalog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"sync"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// smallBatchBytes is the most that is inflated in one go, on the reader's own goroutine.
	smallBatchBytes = 4 << 20
	// A window is the inflated data that a codec must hold at once. gzip's and lz4's are always
	// narrow. Apache Kafka refuses a zstd batch whose window is above maxWindow.
	narrowWindow = 8 << 20
	maxWindow    = 128 << 20
)

var (
	errLargeBatch = errors.New("the batch is too large to inflate at once")
	errWindow     = errors.New("the batch needs too large a window")

	scratches = sync.Pool{New: func() any { return new([smallBatchBytes]byte) }}
	// smallZstd writes straight to its output, so a frame's window costs it nothing.
	smallZstd = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) })
)

func compressionOf(batch *kmsg.RecordBatch) compress.Compression {
	return protocol.Attributes(batch.Attributes).Compression()
}

// inflateSmall returns a batch's encoded records, or errLargeBatch.
func inflateSmall(batch *kmsg.RecordBatch) ([]byte, error) {
	if compressionOf(batch) == compress.None {
		return batch.Records, nil
	}
	scratch, _ := scratches.Get().(*[smallBatchBytes]byte)
	defer scratches.Put(scratch)
	if compressionOf(batch) == compress.Zstd {
		decoder, err := smallZstd()
		if err != nil {
			return nil, err
		}
		data, err := decoder.DecodeAll(batch.Records, scratch[:0])
		if err != nil {
			// Running out of room has several errors. If it was another, streaming meets it again.
			return nil, errLargeBatch
		}
		return bytes.Clone(data), nil
	}
	packed, err := inspect(batch)
	if err != nil {
		return nil, err
	}
	if packed.window > narrowWindow {
		return nil, errLargeBatch
	}
	reader, err := packed.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	for size := 0; size < len(scratch); {
		n, err := reader.Read(scratch[size:])
		if size += n; errors.Is(err, io.EOF) {
			return bytes.Clone(scratch[:size]), nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, errLargeBatch
}

// packing is a batch's compressed records.
type packing struct {
	// window is what the batch asks for. A reader holds at most maxWindow, and fails if it needs more.
	window uint64
	open   func() (io.ReadCloser, error)
}

// inspect inflates nothing.
func inspect(batch *kmsg.RecordBatch) (packing, error) {
	switch compression := compressionOf(batch); compression {
	case compress.None:
		return packing{open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(batch.Records)), nil }}, nil
	case compress.Gzip, compress.Lz4:
		return packing{open: func() (io.ReadCloser, error) {
			return compression.Codec().NewReader(bytes.NewReader(batch.Records)), nil
		}}, nil
	case compress.Snappy:
		return inspectSnappy(batch.Records)
	case compress.Zstd:
		return inspectZstd(batch.Records)
	default:
		return packing{}, fmt.Errorf("its compression %d is unknown", compression)
	}
}

// inspectZstd gives every frame one window, the widest asked for up to maxWindow, because the
// decoder allocates whatever a header says, and again for each that says more.
func inspectZstd(data []byte) (packing, error) {
	const magic, checksumFlag, checksumBytes, blockHeaderBytes, repeatedByte = "\x28\xb5\x2f\xfd", 1 << 2, 4, 3, 1
	var (
		frames  []byte
		windows []int // where each frame states its window
		widest  = uint64(zstd.MinWindowSize)
	)
	for len(data) > 0 {
		var header zstd.Header
		body, err := header.DecodeAndStrip(data)
		if err != nil {
			return packing{}, err
		}
		size, flags := int(header.SkippableSize), byte(0)
		for last := header.Skippable; !last; {
			if size+blockHeaderBytes > len(body) {
				return packing{}, io.ErrUnexpectedEOF
			}
			block := int(body[size]) | int(body[size+1])<<8 | int(body[size+2])<<16
			content := block >> 3
			if block>>1&3 == repeatedByte {
				content = 1
			}
			size, last = size+blockHeaderBytes+content, block&1 != 0
		}
		if header.HasCheckSum {
			size, flags = size+checksumBytes, checksumFlag
		}
		if size > len(body) {
			return packing{}, io.ErrUnexpectedEOF
		}
		if data = body[size:]; header.Skippable {
			continue
		}
		if header.SingleSegment {
			header.WindowSize = header.FrameContentSize
		}
		widest = max(widest, header.WindowSize)
		frames = append(append(frames, magic...), flags, 0)
		windows = append(windows, len(frames)-1)
		frames = append(frames, body[:size]...)
	}
	for _, at := range windows {
		frames[at] = byte(bits.Len64((min(widest, maxWindow)-1)/zstd.MinWindowSize) << 3)
	}
	return packing{window: widest, open: func() (io.ReadCloser, error) {
		decoder, err := zstd.NewReader(bytes.NewReader(frames), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}}, nil
}

// inspectSnappy takes one bare block, or Java's framing of several. kafka-go's reader allocates
// whatever length a block claims.
func inspectSnappy(data []byte) (packing, error) {
	const javaMagic, javaHeaderBytes = "\x82SNAPPY\x00", 16
	var blocks [][]byte
	if !bytes.HasPrefix(data, []byte(javaMagic)) {
		blocks, data = append(blocks, data), nil
	}
	for len(data) > 0 {
		if len(data) >= javaHeaderBytes && bytes.HasPrefix(data, []byte(javaMagic)) { // streams can be joined
			data = data[javaHeaderBytes:]
			continue
		}
		if len(data) < 4 || int(binary.BigEndian.Uint32(data)) > len(data)-4 {
			return packing{}, io.ErrUnexpectedEOF
		}
		end := 4 + int(binary.BigEndian.Uint32(data))
		blocks, data = append(blocks, data[4:end]), data[end:]
	}
	widest := 0
	for _, block := range blocks {
		size, err := snappy.DecodedLen(block)
		if err != nil {
			return packing{}, err
		}
		widest = max(widest, size)
	}
	return packing{window: uint64(widest), open: func() (io.ReadCloser, error) {
		if widest > maxWindow {
			return nil, errWindow
		}
		return io.NopCloser(&snappyReader{blocks: blocks, buffer: make([]byte, widest)}), nil
	}}, nil
}

type snappyReader struct {
	blocks         [][]byte
	buffer, unread []byte
}

func (r *snappyReader) Read(into []byte) (n int, err error) {
	for len(r.unread) == 0 {
		if len(r.blocks) == 0 {
			return 0, io.EOF
		}
		if r.unread, err = snappy.Decode(r.buffer, r.blocks[0]); err != nil {
			return 0, err
		}
		r.blocks = r.blocks[1:]
	}
	n = copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
