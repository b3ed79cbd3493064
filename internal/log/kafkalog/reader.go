package kafkalog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/log/stream"
)

const (
	// longPoll is how long a broker holds a fetch, whatever the caller's wait: a poll that is
	// still open serves the next Read, so an idle reader is cheap however often it is called.
	longPoll = 2 * time.Second
	// retryPause keeps a failing partition from turning its caller into a busy loop.
	retryPause = 200 * time.Millisecond
	// overdue is when a Read with no wait stops waiting for a silent leader. Later ones do not
	// wait for that leader at all, until it answers or its poll times out.
	overdue = 2 * time.Second
	// These two bound what one Read returns, after decompression.
	readPartitionBytes = 1 << 20
	readBytes          = 8 << 20
)

type reader struct {
	client *Client
	topic  string
	life   context.Context
	end    context.CancelFunc
	// wake is signalled when a poll finishes or a piece is ready.
	wake chan struct{}
	// long and instant hold each leader's open poll, with and without a wait.
	long, instant map[string]*poll
	// served has the turn at which each partition last made progress.
	served   map[int]int
	turn     int
	failures map[int]failure
	// told has the ends that each partition last reported, and leaders where it was last routed.
	told    map[int]stream.Bounds
	leaders map[int]string
	// unpackers has the partitions that stand in a large batch, and so need no fetch.
	unpackers map[int]*unpacker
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
		told: map[int]stream.Bounds{}, leaders: map[int]string{}, unpackers: map[int]*unpacker{},
	}
}

func (r *reader) Close() { r.end() }

func (r *reader) Read(ctx context.Context, from map[int]int64, wait time.Duration) (fetched []stream.Fetched, err error) {
	r.askUnpackers(from)
	if wait > 0 {
		fetched, err = r.readWaiting(ctx, from, wait)
	} else {
		fetched, err = r.readNow(ctx, from)
	}
	if err == nil {
		fetched = append(fetched, r.takePieces(from)...)
		fetched = append(fetched, r.throttled(from, fetched)...)
	}
	slices.SortFunc(fetched, func(a, b stream.Fetched) int { return cmp.Compare(a.Partition, b.Partition) })
	return fetched, err
}

func (r *reader) readWaiting(ctx context.Context, from map[int]int64, wait time.Duration) ([]stream.Fetched, error) {
	for deadline := time.Now().Add(wait); ; {
		failing := r.stillFailing(from)
		byLeader, fetched, err := r.route(ctx, from)
		if err != nil {
			return nil, err
		}
		fetched = append(fetched, r.collect(from, r.takeFinished())...)
		for leader, share := range byLeader {
			if maps.DeleteFunc(share, func(partition int, _ int64) bool { return r.unpackers[partition] != nil }); len(share) == 0 {
				continue // collect has just met a large batch
			}
			open := r.long[leader]
			moving := slices.ContainsFunc(fetched, func(f stream.Fetched) bool { _, ok := share[f.Partition]; return ok })
			if moving || (open != nil && open.covers(share)) {
				continue
			}
			if open != nil {
				open.cancel()
			}
			r.long[leader] = r.startPoll(leader, share, longPoll)
		}
		left := time.Until(deadline)
		switch {
		case len(fetched) > 0 || r.pieceIsReady(from):
			return fetched, nil
		case left <= 0:
			return failing, nil
		case len(failing) > 0:
			left = min(left, retryPause)
		}
		r.sleep(ctx, left)
	}
}

// readNow hears from every leader before it says that there is nothing. A long poll's silence
// would not do, since its answer may be on the way.
func (r *reader) readNow(ctx context.Context, from map[int]int64) ([]stream.Fetched, error) {
	clear(r.failures)
	asked := map[string]*poll{}
	for {
		byLeader, fetched, err := r.route(ctx, from)
		if err != nil {
			return nil, err
		}
		// A failure from before this call may have mended since, so it earns a fresh try.
		finished := slices.DeleteFunc(r.takeFinished(), func(p *poll) bool { return p.err != nil && asked[p.leader] != p })
		if fetched = append(fetched, r.collect(from, finished)...); len(fetched) > 0 {
			return fetched, nil
		}
		var patience time.Duration
		for leader, share := range byLeader {
			free := r.throttleEnd(leader)
			if time.Now().Before(free) {
				continue
			}
			if r.instant[leader] == nil && asked[leader] == nil {
				asked[leader] = r.startPoll(leader, share, 0)
				r.instant[leader] = asked[leader]
			}
			open := r.instant[leader]
			if open == nil {
				continue
			}
			left := overdue - min(time.Since(open.began), time.Since(free))
			if patience = max(patience, left); left > 0 {
				continue
			}
			for partition, offset := range share {
				err := partitionError(r.topic, partition, fmt.Errorf("broker %s: %w", leader, errNoAnswer))
				fetched = append(fetched, stream.Fetched{Partition: partition, Next: offset, Err: err})
			}
		}
		if patience <= 0 {
			return fetched, nil
		}
		r.sleep(ctx, patience)
	}
}

func (r *reader) signal() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// sleep ends early at a signal.
func (r *reader) sleep(ctx context.Context, d time.Duration) {
	select {
	case <-r.wake:
	case <-time.After(d):
	case <-ctx.Done():
	case <-r.life.Done():
	}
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
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case r.life.Err() != nil:
		return nil, nil, errClosed
	case len(from) == len(r.failures):
		return nil, nil, nil
	}
	l, err := r.client.cachedLayout(ctx, r.topic)
	if err != nil {
		return nil, nil, err
	}
	byLeader = map[string]map[int]int64{}
	for partition, offset := range from {
		if _, failing := r.failures[partition]; failing || r.unpackers[partition] != nil {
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
		byLeader[leader][partition], r.leaders[partition] = offset, leader
	}
	return byLeader, leaderless, nil
}

func (r *reader) takeFinished() (finished []*poll) {
	for _, polls := range []map[string]*poll{r.long, r.instant} {
		for leader, p := range polls {
			if p.finished() {
				finished = append(finished, p)
				delete(polls, leader)
			}
		}
	}
	return finished
}

// collect returns what finished polls hold for the offsets now wanted.
func (r *reader) collect(from map[int]int64, finished []*poll) (fetched []stream.Fetched) {
	answers := map[int]*kmsg.FetchResponseTopicPartition{}
	errs := map[int]error{}
	for _, p := range finished {
		wanted := func(partition int) bool {
			offset, ok := from[partition]
			_, failing := r.failures[partition]
			return ok && offset == p.from[partition] && !failing && r.unpackers[partition] == nil
		}
		for partition := range p.from {
			if p.err != nil && wanted(partition) {
				errs[partition] = p.err
			}
		}
		for i := range p.answers {
			if a := &p.answers[i]; wanted(int(a.Partition)) && (a.ErrorCode != 0 || len(a.RecordBatches) > 0 || r.newlyHeld(a)) {
				answers[int(a.Partition)] = a
			}
		}
	}

	budget := readBytes
	for _, partition := range slices.SortedFunc(maps.Keys(answers), r.longestUnserved) {
		delete(errs, partition)
		f, cost, large := decodePartition(answers[partition], from[partition], min(budget, readPartitionBytes))
		budget -= cost
		if large != nil {
			r.unpackers[partition] = startUnpacker(r.life, *large, f, r.signal)
		} else if f.Err != nil {
			errs[partition] = f.Err
		} else if f.Next > from[partition] {
			r.turn++
			r.served[partition], r.told[partition] = r.turn, stream.Bounds{End: f.End, HighWatermark: f.HighWatermark}
			fetched = append(fetched, f)
		} else if r.newlyHeld(answers[partition]) {
			r.told[partition] = stream.Bounds{End: f.End, HighWatermark: f.HighWatermark}
			fetched = append(fetched, f)
		}
	}
	for partition, err := range errs {
		fetched = append(fetched, r.fail(partition, from[partition], err))
	}
	return fetched
}

// newlyHeld reports whether records that the caller has not heard of wait behind an open transaction.
func (r *reader) newlyHeld(answer *kmsg.FetchResponseTopicPartition) bool {
	return answer.HighWatermark > answer.LastStableOffset && answer.HighWatermark != r.told[int(answer.Partition)].HighWatermark
}

func (r *reader) longestUnserved(a, b int) int {
	return cmp.Or(cmp.Compare(r.served[a], r.served[b]), cmp.Compare(a, b))
}
