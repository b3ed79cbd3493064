// Package projection builds views in MongoDB or PostgreSQL from Satchel's events, exactly once.
//
// A [View] is a name and a function over a batch of events. A [Runner] calls the function inside
// the transaction that stores the view's position, so a crash, a redelivery or a second runner
// never applies an event twice.
package projection

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/mongoviews"
	"github.com/satchel/satchel/pkg/events"
)

// View turns events into documents, with Prepare and Apply, or into rows, with Postgres. It may have
// both, and a runner uses those for its database.
type View struct {
	// Name is up to 64 ASCII letters, digits, hyphens and underscores. A view with a new name
	// starts from the first event.
	Name string
	// Prepare, if set, creates indexes. It runs outside any transaction, before a runner's first
	// batch for each copy, and again only if it fails.
	Prepare func(ctx context.Context, c Copy) error
	// Apply writes a batch to c. It must pass ctx, which carries the transaction, to every call.
	//
	// Each partition's events come in order, but partitions interleave in any order: a mail's
	// claim may come before its sending. Other views share the events, so do not change them.
	// A batch that fails is undone and offered again, perhaps smaller, so keep nothing in memory
	// from one call to the next.
	Apply func(ctx context.Context, c Copy, batch []*events.Event) error

	Postgres PostgresView
}

// Copy is one generation of a view's collections. A rebuild fills a new one while the old serves.
type Copy struct {
	store  mongoviews.Store
	stored copies.Copy
}

// Collection returns the copy's collection of that name.
func (c Copy) Collection(name string) *mongo.Collection { return c.store.Tables(c.stored)(name) }

// ErrNotBuilt means that no runner has ever started the view.
var ErrNotBuilt = copies.ErrNotBuilt

// Serving returns the copy of a view to read. Ask again for each query: a minute after a rebuild
// ends, the old copy is dropped.
func Serving(ctx context.Context, db *mongo.Database, view string) (Copy, error) {
	store := mongoviews.Store{DB: db}
	stored, err := copies.FindServing(ctx, store, view)
	return Copy{store, stored}, err
}

// Rebuild asks the view's runners to build it again from the first event, and returns at once.
// The new copy serves as soon as it has caught up with the old.
func Rebuild(ctx context.Context, db *mongo.Database, view string) error {
	_, err := copies.Registry{Store: mongoviews.Store{DB: db}}.Rebuild(ctx, view)
	return err
}
