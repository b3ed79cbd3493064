package kafkalog

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/log/stream"
)

const (
	// fetchVersion is the last that names topics, and can carry zstd.
	fetchVersion = 11
	// A broker exceeds these two limits when the first batch alone is larger.
	fetchPartitionBytes = 256 << 10
	fetchBytes          = 4 << 20
)

// poll is one fetch request to one leader. It can outlive the Read that began it.
type poll struct {
	from   map[int]int64
	cancel context.CancelFunc
	leader string
	began  time.Time
	// done is closed once answers and err are set.
	done    chan struct{}
	answers []kmsg.FetchResponseTopicPartition
	err     error
}

// covers reports whether the poll asks for everything in from.
func (p *poll) covers(from map[int]int64) bool {
	for partition, offset := range from {
		if asked, ok := p.from[partition]; !ok || asked != offset {
			return false
		}
	}
	return true
}

func (p *poll) finished() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (r *reader) startPoll(leader string, from map[int]int64, wait time.Duration) *poll {
	// A broker fills its answer in the order asked, so whoever has waited longest goes first.
	partitions := slices.SortedFunc(maps.Keys(from), r.longestUnserved)
	asked := kmsg.FetchRequestTopic{Topic: r.topic, Partitions: make([]kmsg.FetchRequestTopicPartition, len(partitions))}
	for i, partition := range partitions {
		asked.Partitions[i] = kmsg.FetchRequestTopicPartition{
			Partition: int32(partition), FetchOffset: from[partition], PartitionMaxBytes: fetchPartitionBytes,
			CurrentLeaderEpoch: -1, LogStartOffset: -1,
		}
	}
	request := &kmsg.FetchRequest{
		Version: fetchVersion, ReplicaID: -1, SessionEpoch: -1, IsolationLevel: readCommitted,
		MaxWaitMillis: int32(wait.Milliseconds()), MinBytes: 1, MaxBytes: fetchBytes,
		Topics: []kmsg.FetchRequestTopic{asked},
	}

	ctx, cancel := context.WithCancel(r.life)
	p := &poll{from: from, cancel: cancel, leader: leader, began: time.Now(), done: make(chan struct{})}
	go func() {
		defer cancel()
		var response kmsg.FetchResponse
		p.err = r.client.pool.inquire(ctx, leader, wait, request, &response)
		if p.err == nil {
			p.err = codeError(response.ErrorCode, "")
		}
		if p.err == nil && len(response.Topics) == 1 {
			p.answers = response.Topics[0].Partitions
		}
		close(p.done)
		r.signal()
	}()
	return p
}

// throttleEnd is when a quota last let, or will next let, the reader fetch from a leader.
func (r *reader) throttleEnd(leader string) time.Time {
	return r.client.pool.throttles.end(route{leader, protocol.Fetch})
}

// throttled has an entry with no progress for each partition that waits for a quota and is not in
// fetched, so that the caller does not take the silence for an outage.
func (r *reader) throttled(from map[int]int64, fetched []stream.Fetched) (waiting []stream.Fetched) {
	for partition, offset := range from {
		leader, known := r.leaders[partition]
		if known && time.Now().Before(r.throttleEnd(leader)) &&
			!slices.ContainsFunc(fetched, func(f stream.Fetched) bool { return f.Partition == partition }) {
			end := max(offset, r.told[partition].End)
			waiting = append(waiting, stream.Fetched{Partition: partition, Next: offset, End: end, HighWatermark: max(end, r.told[partition].HighWatermark)})
		}
	}
	return waiting
}
