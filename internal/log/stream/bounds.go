package stream

import (
	"context"
	"fmt"
)

// MatchingBounds is Log.Bounds for a topic that must have as many partitions as the database.
func MatchingBounds(ctx context.Context, log Log, topic string, partitions int) ([]Bounds, error) {
	bounds, err := log.Bounds(ctx, topic)
	if err == nil && len(bounds) != partitions {
		err = fmt.Errorf("%s has %d partitions and the database has %d", topic, len(bounds), partitions)
	}
	return bounds, err
}
