package kafkalog

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/log/stream"
)

const (
	logAppendTime protocol.Attributes = 1 << 3
	// maxUnpackedBytes keeps one absurdly compressible batch from exhausting memory.
	maxUnpackedBytes = 256 << 20
)

// decodePartition returns the committed records at or after from, and their size. It stops after
// the batch that reaches budget, because a broker's limits count compressed bytes.
func decodePartition(answer *kmsg.FetchResponseTopicPartition, from int64, budget int) (fetched stream.Fetched, size int) {
	fetched = stream.Fetched{Partition: int(answer.Partition), Next: from, End: answer.LastStableOffset, HighWatermark: answer.HighWatermark}
	if fetched.Err = codeError(answer.ErrorCode, ""); fetched.Err != nil {
		return fetched, 0
	}
	aborts := newAbortFilter(answer.AbortedTransactions)
	for data := answer.RecordBatches; len(data) >= batchLengthEnd && size < budget; {
		length := batchLengthEnd + int(binary.BigEndian.Uint32(data[batchLengthEnd-4:]))
		if length > len(data) {
			break // a broker cuts the last batch off at the byte limit
		}
		batch, err := readBatch(data[:length])
		data = data[length:]
		if err == nil && aborts.admits(&batch) {
			var unpacked int
			fetched.Records, unpacked, err = appendRecords(fetched.Records, &batch, from)
			size += unpacked
		}
		if err != nil {
			if fetched.Next == from { // otherwise deliver what came before, and fail next time
				fetched.Err = fmt.Errorf("the record batch at offset %d is unreadable: %w", from, err)
			}
			break
		}
		// The header says where a batch ends even if its records are dropped, or were compacted away.
		fetched.Next = max(fetched.Next, batch.FirstOffset+int64(batch.LastOffsetDelta)+1)
	}
	return fetched, size
}

func readBatch(data []byte) (batch kmsg.RecordBatch, err error) {
	switch err := batch.ReadFrom(data); {
	case batch.Magic != 2:
		return batch, fmt.Errorf("it has message format %d, not 2", batch.Magic)
	case err != nil:
		return batch, err
	case uint32(batch.CRC) != crc32.Checksum(data[batchCRCEnd:], castagnoli):
		return batch, errors.New("its checksum is wrong")
	}
	return batch, nil
}

// appendRecords adds all of a batch's records at or after from, or none.
func appendRecords(records []stream.Record, batch *kmsg.RecordBatch, from int64) ([]stream.Record, int, error) {
	data, err := unpack(batch)
	if err != nil {
		return records, 0, err
	}
	before, size := len(records), 0
	records = slices.Grow(records, max(0, min(int(batch.NumRecords), len(data))))
	for range batch.NumRecords {
		length, prefix := binary.Varint(data)
		if prefix <= 0 || length < 0 || length > int64(len(data)-prefix) {
			return records[:before], 0, io.ErrUnexpectedEOF
		}
		var entry kmsg.Record
		if err := entry.ReadFrom(data[:prefix+int(length)]); err != nil {
			return records[:before], 0, err
		}
		data = data[prefix+int(length):]
		record := stream.Record{Offset: batch.FirstOffset + int64(entry.OffsetDelta), Key: entry.Key, Value: entry.Value}
		if record.Offset < from {
			continue // a broker sends whole batches
		}
		if record.Omitted = max(0, len(record.Value)-stream.MaxValueBytes); record.Omitted > 0 {
			record.Value = record.Value[:stream.MaxValueBytes]
		}
		millis := batch.FirstTimestamp + entry.TimestampDelta64
		if protocol.Attributes(batch.Attributes)&logAppendTime != 0 {
			millis = batch.MaxTimestamp
		}
		record.Time = time.UnixMilli(millis)
		for _, header := range entry.Headers {
			record.Headers = append(record.Headers, stream.Header(header))
		}
		records = append(records, record)
		size += int(length)
	}
	return records, size, nil
}

func unpack(batch *kmsg.RecordBatch) ([]byte, error) {
	compression := protocol.Attributes(batch.Attributes).Compression()
	if compression == 0 {
		return batch.Records, nil
	}
	codec := compression.Codec()
	if codec == nil {
		return nil, fmt.Errorf("its compression %d is unknown", compression)
	}
	reader := codec.NewReader(bytes.NewReader(batch.Records))
	defer func() { _ = reader.Close() }()
	data, err := io.ReadAll(io.LimitReader(reader, maxUnpackedBytes+1))
	if len(data) > maxUnpackedBytes {
		return nil, fmt.Errorf("it unpacks to more than %d MiB", maxUnpackedBytes>>20)
	}
	return data, err
}

// abortFilter follows which producers are inside an aborted transaction as batches go by.
type abortFilter struct {
	ahead    []kmsg.FetchResponseTopicPartitionAbortedTransaction // by first offset
	aborting map[int64]bool
}

func newAbortFilter(aborted []kmsg.FetchResponseTopicPartitionAbortedTransaction) abortFilter {
	if len(aborted) == 0 {
		return abortFilter{}
	}
	slices.SortFunc(aborted, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	return abortFilter{ahead: aborted, aborting: map[int64]bool{}}
}

// admits must see every batch in order. It is false for markers and for aborted records.
func (f *abortFilter) admits(batch *kmsg.RecordBatch) bool {
	last := batch.FirstOffset + int64(batch.LastOffsetDelta)
	for len(f.ahead) > 0 && f.ahead[0].FirstOffset <= last {
		f.aborting[f.ahead[0].ProducerID] = true
		f.ahead = f.ahead[1:]
	}
	attributes := protocol.Attributes(batch.Attributes)
	if attributes.Control() {
		// A producer has one transaction open at a time, so its next marker ends that one.
		delete(f.aborting, batch.ProducerID)
		return false
	}
	return !attributes.Transactional() || !f.aborting[batch.ProducerID]
}
