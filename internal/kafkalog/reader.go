package kafkalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/stream"
)

const (
	// longPoll is how long a broker holds a fetch, whatever the caller's wait: a poll that is
	// still open serves the next Read, so an idle reader is cheap however often it is called.
	longPoll = 2 * time.Second
	// retryPause keeps a failing partition from turning its caller into a busy loop.
	retryPause = 200 * time.Millisecond
	// These two bound what one Read returns, after decompression.
	readPartitionBytes = 1 << 20
	readBytes          = 8 << 20
)

type reader struct {
	client *Client
	topic  string
	life   context.Context
	end    context.CancelFunc
	// wake is signalled when a poll finishes.
	wake  chan struct{}
	calls int
	// long and instant hold each leader's open polls. They are apart because a long poll's
	// silence does not prove that nothing is there now: its answer may be on the way.
	long, instant map[string]*poll
	// served has the turn at which each partition last made progress.
	served   map[int]int
	turn     int
	failures map[int]failure
}

// failure is a partition's last error, which stands until it is due another try.
type failure struct {
	stream.Fetched
	until time.Time
}

// NewReader implements stream.Log.
func (c *Client) NewReader(topic string) stream.Reader {
	life, end := context.WithCancel(c.life)
	return &reader{
		client: c, topic: topic, life: life, end: end, wake: make(chan struct{}, 1),
		long: map[string]*poll{}, instant: map[string]*poll{}, served: map[int]int{}, failures: map[int]failure{},
	}
}

func (r *reader) Close() { r.end() }

func (r *reader) Read(ctx context.Context, from map[int]int64, wait time.Duration) ([]stream.Fetched, error) {
	r.calls++
	var expired <-chan time.Time
	// empty has the leaders that have said, during this call, that they have nothing.
	var empty map[string]bool
	if wait > 0 {
		expired = time.After(wait)
	} else {
		empty = map[string]bool{}
		clear(r.failures)
	}
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if r.life.Err() != nil {
			return nil, errClosed
		}
		failing := r.stillFailing(from)
		byLeader, fetched, err := r.route(ctx, from)
		if err != nil {
			return nil, err
		}
		fetched = append(fetched, r.collect(from, empty)...)
		unanswered := 0
		for leader := range byLeader {
			if !empty[leader] {
				unanswered++
			}
		}
		if len(fetched) > 0 || (empty != nil && unanswered == 0) {
			// Leaders with nothing in this answer work on the next one meanwhile.
			for _, f := range fetched {
				maps.DeleteFunc(byLeader, func(_ string, share map[int]int64) bool { _, ok := share[f.Partition]; return ok })
			}
			if len(fetched) > 0 {
				r.keepPolling(byLeader, empty)
			}
			return byPartition(fetched), nil
		}
		r.keepPolling(byLeader, empty)

		var retry <-chan time.Time
		if len(failing) > 0 {
			retry = time.After(retryPause)
		}
		select {
		case <-r.wake:
		case <-retry:
		case <-ctx.Done():
		case <-r.life.Done():
		case <-expired:
			return byPartition(failing), nil
		}
	}
}

func byPartition(fetched []stream.Fetched) []stream.Fetched {
	slices.SortFunc(fetched, func(a, b stream.Fetched) int { return cmp.Compare(a.Partition, b.Partition) })
	return fetched
}

// stillFailing forgets the failures that are due a retry or no longer apply, and returns the rest.
func (r *reader) stillFailing(from map[int]int64) (failing []stream.Fetched) {
	for partition, f := range r.failures {
		if offset, ok := from[partition]; ok && offset == f.Next && time.Now().Before(f.until) {
			failing = append(failing, f.Fetched)
		} else {
			delete(r.failures, partition)
		}
	}
	return failing
}

func (r *reader) fail(partition int, offset int64, err error) stream.Fetched {
	fetched := stream.Fetched{Partition: partition, Next: offset, Err: partitionError(r.topic, partition, err)}
	r.failures[partition] = failure{fetched, time.Now().Add(retryPause)}
	r.client.forgetLayout(r.topic)
	return fetched
}

// route shares the partitions that are due a fetch among their leaders.
func (r *reader) route(ctx context.Context, from map[int]int64) (byLeader map[string]map[int]int64, leaderless []stream.Fetched, err error) {
	if len(from) == len(r.failures) {
		return nil, nil, nil
	}
	l, err := r.client.cachedLayout(ctx, r.topic)
	if err != nil {
		return nil, nil, err
	}
	byLeader = map[string]map[int]int64{}
	for partition, offset := range from {
		if _, failing := r.failures[partition]; failing {
			continue
		}
		leader, err := l.leader(partition)
		if err != nil {
			leaderless = append(leaderless, r.fail(partition, offset, err))
			continue
		}
		if byLeader[leader] == nil {
			byLeader[leader] = make(map[int]int64, len(from))
		}
		byLeader[leader][partition] = offset
	}
	return byLeader, leaderless, nil
}

// keepPolling sees that each leader has an open poll for its share. With no wait, a leader that
// has answered gets a long poll too, so that its next record need not wait for a silent leader.
func (r *reader) keepPolling(byLeader map[string]map[int]int64, empty map[string]bool) {
	for leader, share := range byLeader {
		polls, wait := r.long, longPoll
		if empty != nil && !empty[leader] {
			polls, wait = r.instant, 0
		}
		if open := polls[leader]; open != nil {
			if open.covers(share) {
				continue
			}
			open.cancel()
		}
		polls[leader] = r.startPoll(leader, share, wait)
	}
}

// collect takes the finished polls, and returns what they hold for the offsets now wanted.
func (r *reader) collect(from map[int]int64, empty map[string]bool) (fetched []stream.Fetched) {
	answers := map[int]*kmsg.FetchResponseTopicPartition{}
	errs := map[int]error{}
	for _, polls := range []map[string]*poll{r.long, r.instant} {
		for leader, p := range polls {
			if !p.finished() {
				continue
			}
			delete(polls, leader)
			if empty != nil && p.call == r.calls {
				empty[leader] = true
			}
			wanted := func(partition int) bool {
				offset, ok := from[partition]
				asked, covered := p.from[partition]
				_, failing := r.failures[partition]
				return ok && covered && offset == asked && !failing
			}
			for partition := range p.from {
				// A failure from before this call may have mended since, so it earns a fresh try.
				if p.err != nil && wanted(partition) && (empty == nil || p.call == r.calls) {
					errs[partition] = p.err
				}
			}
			for i := range p.answers {
				if a := &p.answers[i]; wanted(int(a.Partition)) && (a.ErrorCode != 0 || len(a.RecordBatches) > 0) {
					answers[int(a.Partition)] = a
				}
			}
		}
	}

	budget := readBytes
	for _, partition := range slices.SortedFunc(maps.Keys(answers), r.longestUnserved) {
		delete(errs, partition)
		f, size := decodePartition(answers[partition], from[partition], min(budget, readPartitionBytes))
		budget -= size
		if f.Err != nil {
			errs[partition] = f.Err
		} else if f.Next > from[partition] {
			r.turn++
			r.served[partition] = r.turn
			fetched = append(fetched, f)
		}
	}
	for partition, err := range errs {
		fetched = append(fetched, r.fail(partition, from[partition], err))
	}
	return fetched
}

func (r *reader) longestUnserved(a, b int) int {
	return cmp.Or(cmp.Compare(r.served[a], r.served[b]), cmp.Compare(a, b))
}
