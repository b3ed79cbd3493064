package kafkalog

import (
	"maps"
	"slices"

	"github.com/satchel/satchel/internal/log/stream"
)

// askUnpackers sets to work those whose partitions are wanted, and ends those that the caller has
// moved away from. One whose partition is only left out keeps its place.
func (r *reader) askUnpackers(from map[int]int64) {
	for partition, u := range r.unpackers {
		if offset, wanted := from[partition]; wanted && offset == u.progress.Next {
			u.ask()
		} else if wanted {
			u.cancel()
			delete(r.unpackers, partition)
		}
	}
}

func (r *reader) pieceIsReady(from map[int]int64) bool {
	for partition, u := range r.unpackers {
		if _, wanted := from[partition]; wanted && len(u.pieces) > 0 {
			return true
		}
	}
	return false
}

// takePieces has an entry for each wanted partition that is being unpacked. One with no piece yet
// tells the caller that the silence is no outage.
func (r *reader) takePieces(from map[int]int64) (fetched []stream.Fetched) {
	budget := readBytes
	for _, partition := range slices.SortedFunc(maps.Keys(r.unpackers), r.longestUnserved) {
		if _, wanted := from[partition]; !wanted {
			continue
		}
		u := r.unpackers[partition]
		f := u.progress
		if budget > 0 && len(u.pieces) > 0 {
			p := <-u.pieces
			budget -= p.size
			r.turn++
			r.served[partition] = r.turn
			f.Records, f.Next, u.progress.Next, u.asked = p.records, p.next, p.next, false
			if p.last {
				u.cancel()
				delete(r.unpackers, partition)
			}
			if p.err != nil {
				f = r.fail(partition, from[partition], unreadable(from[partition], p.err))
			}
		}
		fetched = append(fetched, f)
	}
	return fetched
}
