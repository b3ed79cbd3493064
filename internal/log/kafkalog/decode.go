package kafkalog

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/log/stream"
)

// decodePartition returns the committed records at or after from, and what they cost. It stops
// after the batch that reaches budget, because a broker's limits count compressed bytes. It also
// stops before a batch that needs an unpacker, and returns that batch if nothing came before it.
func decodePartition(answer *kmsg.FetchResponseTopicPartition, from int64, budget int) (fetched stream.Fetched, cost int, large *kmsg.RecordBatch) {
	fetched = stream.Fetched{Partition: int(answer.Partition), Next: from, End: answer.LastStableOffset, HighWatermark: answer.HighWatermark}
	if fetched.Err = codeError(answer.ErrorCode, ""); fetched.Err != nil {
		return fetched, 0, nil
	}
	aborts := newAbortFilter(answer.AbortedTransactions)
	for data := answer.RecordBatches; len(data) >= batchLengthEnd && cost < budget; {
		length := batchLengthEnd + int(binary.BigEndian.Uint32(data[batchLengthEnd-4:]))
		if length > len(data) {
			break // a broker cuts the last batch off at the byte limit
		}
		batch, err := readBatch(data[:length])
		data = data[length:]
		if err == nil && aborts.admits(&batch) && batchEnd(&batch) > fetched.Next {
			var spent int
			fetched.Records, spent, err = appendRecords(fetched.Records, &batch, fetched.Next)
			cost += spent
		}
		switch {
		case err == nil:
			fetched.Next = max(fetched.Next, batchEnd(&batch))
		case fetched.Next > from: // deliver what came before, and meet the batch again next time
			return fetched, cost, nil
		case errors.Is(err, errLargeBatch):
			return fetched, cost, new(batch)
		default:
			fetched.Err = unreadable(from, err)
			return fetched, cost, nil
		}
	}
	return fetched, cost, nil
}

func unreadable(offset int64, cause error) error {
	return fmt.Errorf("the record batch at offset %d is unreadable: %w", offset, cause)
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

// appendRecords adds all of a small batch's records at or after from, or none. Their cost is the
// memory that they keep, or the work wasted.
func appendRecords(records []stream.Record, batch *kmsg.RecordBatch, from int64) (_ []stream.Record, cost int, err error) {
	if batch.NumRecords > smallBatchBytes/recordCost {
		return records, 0, errLargeBatch
	}
	data, err := inflateSmall(batch)
	if err != nil {
		return records, smallBatchBytes, err
	}
	before := len(records)
	records = slices.Grow(records, max(0, min(int(batch.NumRecords), len(data))))
	parser := recordParser{batch: batch, next: batch.FirstOffset, data: data}
	for range batch.NumRecords {
		if record, ok := parser.record(from); ok {
			records = append(records, record)
		}
		if parser.held > smallBatchBytes {
			parser.fail(errLargeBatch)
		}
		if parser.err != nil {
			return slices.Delete(records, before, len(records)), smallBatchBytes, parser.err
		}
	}
	return records, max(len(data), parser.held), nil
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
	for len(f.ahead) > 0 && f.ahead[0].FirstOffset < batchEnd(batch) {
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
