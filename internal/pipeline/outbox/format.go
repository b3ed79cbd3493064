package outbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/log/stream"
)

// StartingFormat is the format for a database that is being made: the latest for a new namespace.
// One that has published has lost its database, and only a replay learns how far it was upgraded.
func StartingFormat(ctx context.Context, log stream.Log, namespace stream.Namespace) (format.Format, error) {
	bounds, err := log.Bounds(ctx, namespace.Events())
	if err != nil {
		return 0, fmt.Errorf("reading %s: %w", namespace.Events(), err)
	}
	if slices.ContainsFunc(bounds, func(b stream.Bounds) bool { return b.End > 0 }) {
		return format.One, nil
	}
	return format.Latest, nil
}
