package processord

import (
	"context"
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
)

// assignmentPatience keeps a database's outage from holding up a rebalance.
const assignmentPatience = 500 * time.Millisecond

type formatReader interface {
	Format(ctx context.Context) (format.Format, error)
}

// admit returns why the namespace cannot take a catalog, or else why that could not be learned.
// Lanes check again, so a database that has yet to be made may pass.
func admit(ctx context.Context, formats formatReader, c *catalog.Catalog) (refusal, err error) {
	if c.Format() == format.One {
		return nil, nil
	}
	active, err := formats.Format(ctx)
	if err != nil || active == 0 {
		return nil, err
	}
	return c.Suits(active), nil
}

// formatForAssignment is 0, which rules no member out, if the database does not say.
func formatForAssignment(ctx context.Context, formats formatReader) format.Format {
	ctx, cancel := context.WithTimeout(ctx, assignmentPatience)
	defer cancel()
	active, _ := formats.Format(ctx)
	return active
}
