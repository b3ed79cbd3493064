package processor

import (
	"context"
	"time"

	"github.com/satchel/satchel/internal/core/format"
)

// lookForUpgrade follows a watch or a lost partition. An upgrade fences as a rival does, but leaves
// nobody to make way for, so the lane need not pause.
func (l *Lane) lookForUpgrade(ctx context.Context) error {
	if !l.world.formatInDoubt {
		return nil
	}
	active, err := l.Store.Format(ctx)
	if err != nil {
		return err
	}
	l.world.formatInDoubt = false
	if active == l.world.Format {
		return nil
	}
	l.adopt(active)
	return l.takeOver(ctx)
}

// adopt lets go of whatever was taken under another format.
func (l *Lane) adopt(active format.Format) {
	if active == l.world.Format {
		return
	}
	for _, p := range l.partitions {
		p.release(errStarting, time.Time{})
	}
	l.world.Format = active
	l.Metrics.activeFormat.Set(float64(active))
}
