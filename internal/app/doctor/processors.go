package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/processor"
	"github.com/satchel/satchel/internal/store"
)

const (
	// Deadlines and daily resets go by each processor's own clock.
	noticeableSkew, harmfulSkew = time.Second, time.Minute
	clockRemedy                 = "run NTP on every machine"
)

func (d Doctor) clocks(ctx context.Context) (concerns []store.Concern, _ error) {
	judge := func(skew time.Duration, what string) {
		if skew > noticeableSkew {
			concern := warning(clockRemedy, what, skew.Round(100*time.Millisecond))
			concern.Danger = skew > harmfulSkew
			concerns = append(concerns, concern)
		}
	}
	asked := d.Now()
	theirs, err := d.State().Clock(ctx)
	if err != nil {
		return nil, err
	}
	// A slow answer is no skew.
	judge(max(asked.Sub(theirs), theirs.Sub(d.Now())), "the database's clock and this machine's are %s apart")

	partitions, err := d.partitions(ctx)
	var latest time.Time
	for _, p := range partitions {
		entries, err := d.State().Ledger(ctx, p.Number, max(0, p.Position-1), 1)
		if err != nil {
			return concerns, err
		}
		for _, entry := range entries {
			if at := state.HeadOf(entry.Event).Time; at.After(latest) {
				latest = at
			}
		}
	}
	judge(latest.Sub(d.Now()), "a processor has dated an event %s ahead of this machine's clock")
	return concerns, err
}

// partitions returns none if no processor has made the database yet.
func (d Doctor) partitions(ctx context.Context) ([]store.Partition, error) {
	if active, err := d.State().Format(ctx); err != nil || active == 0 {
		return nil, err
	}
	return d.State().Partitions(ctx)
}

func (d Doctor) activeFormat(ctx context.Context) ([]store.Concern, error) {
	active, err := d.State().Format(ctx)
	switch {
	case errors.Is(err, store.ErrNewerFormat):
		return []store.Concern{danger("run the newer release", "%v", err)}, nil
	case err != nil || active == format.Latest:
		return nil, err
	case active == 0:
		return []store.Concern{warning("check --namespace and the URI, or start a processor", "the database has no %s", d.StateName())}, nil
	}
	return []store.Concern{warning("run `satchel upgrade` once no old program is left", "the namespace is at format %d of %d", active, format.Latest)}, nil
}

func (d Doctor) processors(ctx context.Context) (concerns []store.Concern, _ error) {
	members, err := d.Kafka.Members(ctx, d.Namespace.Processors())
	for errors.Is(err, stream.ErrRebalancing) {
		_ = clock.System{}.Sleep(ctx, 250*time.Millisecond)
		if members, err = d.Kafka.Members(ctx, d.Namespace.Processors()); err != nil && ctx.Err() != nil {
			return []store.Concern{danger("look for a processor that keeps restarting", "the processors have been rebalancing for %s", checkTimeout)}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if len(members) == 0 {
		return []store.Concern{danger("start one, and read its log", "no processor is running")}, nil
	}
	active, err := d.State().Format(ctx)
	for _, m := range members {
		if m.Format < format.Latest {
			concern := warning("replace it with this release", "the processor at %s reads only up to format %d", m.Host, m.Format)
			concern.Danger = m.Format < active
			concerns = append(concerns, concern)
		}
	}
	return concerns, err
}

func (d Doctor) catalogs(ctx context.Context) ([]store.Concern, error) {
	notes, err := d.Kafka.Notes(ctx, d.Namespace.Processors(), d.Namespace.Commands())
	if err != nil || len(notes) == 0 {
		return nil, err
	}
	if active, err := d.State().Format(ctx); err != nil || active == 0 {
		return nil, err
	}
	controls, err := store.ReadControls(ctx, d.State())
	if err != nil {
		return nil, err
	}
	users := map[string][]int{}
	for _, partition := range slices.Sorted(maps.Keys(notes)) {
		hash := processor.CatalogInUse(notes[partition], controls)
		users[hash] = append(users[hash], partition)
	}
	var uses []string
	for _, hash := range slices.Sorted(maps.Keys(users)) {
		uses = append(uses, fmt.Sprintf("%s in partitions %v", hash, users[hash]))
	}
	switch {
	case len(users) > 1:
		return []store.Concern{danger("give every processor the same --catalog and send each SIGHUP, or drop the flag and use `satchel catalog publish`",
			"processors are on different catalogs, so prices depend on the player: %s", strings.Join(uses, ", and "))}, nil
	case controls.Catalog != 0 && users[controls.CatalogHash] == nil:
		return []store.Concern{warning("drop --catalog from the processors", "version %d of the catalog is published, and the processors keep to a file", controls.Catalog)}, nil
	}
	return nil, nil
}
