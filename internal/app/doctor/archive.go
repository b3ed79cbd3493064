package doctor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/archive"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// staleArchiveAge leaves room for an archiver that runs once a day.
const staleArchiveAge = 48 * time.Hour

func (d Doctor) archive(ctx context.Context) ([]store.Concern, error) {
	partitions, err := d.partitions(ctx)
	if err != nil || len(partitions) == 0 {
		return nil, err
	}
	url, err := d.State().ArchiveURL(ctx)
	if err != nil || url == "" {
		return nil, err
	}
	var archived []int64
	opened, err := archive.Open(ctx, url, d.Namespace)
	if err == nil {
		archived, err = opened.Positions(ctx)
	}
	if err != nil {
		concern := warning("check the credentials, and that every service can read "+url, "the archive cannot be read: %v", err)
		concern.Danger = slices.ContainsFunc(partitions, func(p store.Partition) bool { return p.Trimmed > 0 })
		return []store.Concern{concern}, nil
	}
	archived = append(archived, make([]int64, len(partitions))...) // an empty one has no partitions
	for i, p := range partitions {
		if archived[i] < p.Trimmed {
			return []store.Concern{danger("restore its files from a backup", "partition %d was trimmed to position %d, and %s ends at %d", i, p.Trimmed, url, archived[i])}, nil
		}
	}
	// A bucket's expiry rule takes the oldest files, and a partial copy lacks the newest.
	p := slices.MaxFunc(partitions, func(a, b store.Partition) int { return cmp.Compare(a.Trimmed, b.Trimmed) })
	if p.Trimmed == 0 {
		return d.staleArchive(ctx, partitions, archived)
	}
	for _, position := range []int64{1, p.Trimmed} {
		if _, err := opened.Event(ctx, p.Number, position); err != nil {
			return []store.Concern{danger("check the credentials or restore its files from a backup, and run `satchel verify --archive`",
				"the only copy of event %d of partition %d cannot be read: %v", position, p.Number, err)}, nil
		}
	}
	return d.staleArchive(ctx, partitions, archived)
}

func (d Doctor) staleArchive(ctx context.Context, partitions []store.Partition, archived []int64) ([]store.Concern, error) {
	for i := range partitions {
		next, err := d.State().Ledger(ctx, i, archived[i], 1)
		if err != nil {
			return nil, err
		}
		if len(next) > 0 && d.Now().Sub(state.HeadOf(next[0].Event).Time) > staleArchiveAge {
			return []store.Concern{warning("start `satchel archive --follow`, and read its log", "partition %d has events over two days old that are not archived", i)}, nil
		}
	}
	return nil, nil
}
