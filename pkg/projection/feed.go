package projection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/views/copies"
)

const (
	// feedBytes lets a feed fetch and decode one batch while the one before it commits.
	feedBytes = 2 * maxBatchBytes
	// nearRecords is how far apart two copies may be and still share a feed. The one ahead waits for
	// the other, so a rebuild reads on its own until it is this close.
	nearRecords = 40_000
	fetchWait   = 500 * time.Millisecond
	// fetchInterval gathers a trickle of events into fewer fetches, each of which costs a broker
	// some work for every partition.
	fetchInterval = commitInterval / 2
)

// feeds fetches and decodes each event once for all the copies that are near one another.
type feeds struct {
	newReader func() stream.Reader
	running   sync.WaitGroup

	// mu guards every feed and follower.
	mu sync.Mutex
	// open is oldest first. Followers only move to older feeds, so feeds merge and never swap.
	open []*feed
}

// feed holds the records from its slowest follower's place onwards.
type feed struct {
	topic     string
	buffers   []buffer
	bytes     int
	followers []*follower
	err       error
	// changed is closed and replaced whenever any of the above changes.
	changed chan struct{}
	stop    context.CancelFunc
}

// buffer holds a partition's records from offset start up to next.
type buffer struct {
	start, next int64
	records     []record
}

// follower is one copy's place in a feed.
type follower struct {
	feeds *feeds
	feed  *feed
	at    copies.Progress
	// turn is the partition that the next batch starts with, so that a backlog starves none.
	turn int
}

func (all *feeds) follow(at copies.Progress) *follower {
	all.mu.Lock()
	defer all.mu.Unlock()
	f := &follower{feeds: all, at: at}
	if i := slices.IndexFunc(all.open, f.near); i >= 0 {
		f.join(all.open[i])
		return f
	}
	ctx, stop := context.WithCancel(context.Background())
	own := &feed{topic: at.Topic, buffers: make([]buffer, len(at.Partitions)), changed: make(chan struct{}), stop: stop}
	all.open = append(all.open, own)
	f.join(own)
	all.running.Go(func() { all.fetch(ctx, own) })
	return f
}

func (f *follower) near(to *feed) bool {
	if to.err != nil || to.topic != f.at.Topic || len(to.buffers) != len(f.at.Partitions) {
		return false
	}
	var distance int64
	for partition, place := range f.at.Partitions {
		b := to.buffers[partition]
		distance += max(0, b.start-place.Offset, place.Offset-b.next)
	}
	return distance <= nearRecords
}

func (f *follower) join(to *feed) {
	f.feed = to
	to.followers = append(to.followers, f)
	to.fit()
}

func (f *follower) part() {
	from := f.feed
	from.followers = slices.DeleteFunc(from.followers, func(other *follower) bool { return other == f })
	if len(from.followers) > 0 {
		from.fit()
		return
	}
	from.stop()
	f.feeds.open = slices.DeleteFunc(f.feeds.open, func(other *feed) bool { return other == from })
}

func (f *follower) leave() {
	f.feeds.mu.Lock()
	defer f.feeds.mu.Unlock()
	f.part()
}

// advance releases what the follower has committed.
func (f *follower) advance(to copies.Progress) {
	f.feeds.mu.Lock()
	defer f.feeds.mu.Unlock()
	f.at = to
	older := f.feeds.open[:slices.Index(f.feeds.open, f.feed)]
	if i := slices.IndexFunc(older, f.near); i >= 0 {
		target := older[i]
		f.part()
		f.join(target)
		return
	}
	f.feed.fit()
}

// take waits for records past the follower's place and returns about limit bytes of them, at least
// one record. full says that it reached the limit.
func (f *follower) take(ctx context.Context, limit int) (stretches []stretch, full bool, err error) {
	for {
		f.feeds.mu.Lock()
		stretches, full = f.available(limit)
		changed, err := f.feed.changed, f.feed.err
		f.feeds.mu.Unlock()
		if len(stretches) > 0 {
			return stretches, full, nil
		}
		if err != nil {
			return nil, false, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, false, ctx.Err()
		}
	}
}

// poll is take without the wait.
func (f *follower) poll(limit int) (stretches []stretch, full bool) {
	f.feeds.mu.Lock()
	defer f.feeds.mu.Unlock()
	return f.available(limit)
}

func (f *follower) available(room int) (stretches []stretch, full bool) {
	for range f.feed.buffers {
		partition := f.turn
		f.turn = (f.turn + 1) % len(f.feed.buffers)
		b, offset := f.feed.buffers[partition], f.at.Partitions[partition].Offset
		if offset >= b.next {
			continue
		}
		s := stretch{partition, b.records[b.index(offset):], b.next}
		for i, r := range s.records {
			if room -= r.bytes; room <= 0 {
				return append(stretches, stretch{partition, s.records[:i+1], r.offset + 1}), true
			}
		}
		stretches = append(stretches, s)
	}
	return stretches, false
}

// index finds the first record at or after an offset.
func (b buffer) index(offset int64) int {
	i, _ := slices.BinarySearchFunc(b.records, offset, func(r record, offset int64) int { return cmp.Compare(r.offset, offset) })
	return i
}

// fit makes each buffer start at its slowest follower's place, by rewinding it if need be.
func (fd *feed) fit() {
	for partition := range fd.buffers {
		b := &fd.buffers[partition]
		start := int64(math.MaxInt64)
		for _, f := range fd.followers {
			start = min(start, f.at.Partitions[partition].Offset)
		}
		if start == b.start {
			continue
		}
		spent := b.index(start)
		if start < b.start || start > b.next {
			spent, b.next = len(b.records), start
		}
		for _, r := range b.records[:spent] {
			fd.bytes -= r.bytes
		}
		// Copying frees the spent events without disturbing a batch that still reads the old slice.
		b.start, b.records = start, append([]record(nil), b.records[spent:]...)
	}
	fd.announce()
}

func (fd *feed) announce() {
	close(fd.changed)
	fd.changed = make(chan struct{})
}

// fetch fills a feed until it has no follower, or a read makes no progress and fails.
func (all *feeds) fetch(ctx context.Context, fd *feed) {
	reader := all.newReader()
	defer reader.Close()
	for ctx.Err() == nil {
		from := map[int]int64{}
		all.mu.Lock()
		for partition, b := range fd.buffers {
			from[partition] = b.next
		}
		changed, full := fd.changed, fd.bytes >= feedBytes
		all.mu.Unlock()
		if full {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		stretches, behind, err := read(ctx, reader, from)
		all.mu.Lock()
		fd.err = err
		for _, s := range stretches {
			// A buffer that was rewound during the read no longer wants these.
			if b := &fd.buffers[s.partition]; b.next == from[s.partition] {
				b.records, b.next = append(b.records, s.records...), s.next
				for _, r := range s.records {
					fd.bytes += r.bytes
				}
			}
		}
		fd.announce()
		all.mu.Unlock()
		if err != nil {
			return
		}
		if len(stretches) > 0 && !behind {
			_ = clock.System{}.Sleep(ctx, fetchInterval)
		}
	}
}

// read fails for one partition's error only when no other has records, unless the error is one that
// waiting cannot mend.
func read(ctx context.Context, reader stream.Reader, from map[int]int64) (stretches []stretch, behind bool, err error) {
	fetched, err := reader.Read(ctx, from, fetchWait)
	for _, f := range fetched {
		if f.Err != nil {
			err = fmt.Errorf("partition %d: %w", f.Partition, f.Err)
			if errors.Is(err, stream.ErrOutOfRange) {
				return nil, false, err
			}
			continue
		}
		s := stretch{f.Partition, make([]record, len(f.Records)), f.Next}
		for i, raw := range f.Records {
			s.records[i] = decode(f.Partition, raw)
		}
		stretches, behind = append(stretches, s), behind || f.Next < f.End
	}
	if len(stretches) > 0 {
		return stretches, behind, nil
	}
	return nil, false, err
}
