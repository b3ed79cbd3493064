package gateway

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/store"
)

// catalogRecheck is how long the gateway may go on using a catalog that has been replaced.
const catalogRecheck = time.Second

// catalogCache keeps the catalog off the path of most requests.
type catalogCache struct {
	store liveops.CatalogStore
	// checking is held by one caller at a time, so that a slow check cannot undo a later one.
	checking *semaphore.Weighted
	cached   atomic.Pointer[checkedCatalog]
}

type checkedCatalog struct {
	liveops.InUse
	at time.Time
}

func newCatalogCache(db liveops.CatalogStore) *catalogCache {
	c := &catalogCache{store: db, checking: semaphore.NewWeighted(1)}
	c.cached.Store(&checkedCatalog{InUse: liveops.InUse{Catalog: new(catalog.Catalog)}})
	return c
}

func (c *checkedCatalog) young() bool {
	return c.Catalog.Hash != "" && time.Since(c.at) < catalogRecheck
}

// latest returns an empty catalog until a processor has stored one. It waits for no other caller's check.
func (c *catalogCache) latest(ctx context.Context) (*catalog.Catalog, error) {
	cached := c.cached.Load()
	if cached.Catalog.Hash == "" {
		inUse, err := c.current(ctx)
		return inUse.Catalog, err
	}
	if cached.young() || !c.checking.TryAcquire(1) {
		return cached.Catalog, nil
	}
	defer c.checking.Release(1)
	inUse, err := c.check(ctx)
	return inUse.Catalog, err
}

// current reads the controls each time, so that no gateway shows older prices than another has.
func (c *catalogCache) current(ctx context.Context) (liveops.InUse, error) {
	controls, err := store.ReadControls(ctx, c.store)
	if err != nil {
		return liveops.InUse{}, err
	}
	serves := func(cached *checkedCatalog) bool {
		return cached.young() && cached.Controls.Version >= controls.Version
	}
	if cached := c.cached.Load(); serves(cached) {
		return cached.InUse, nil
	}
	if err := c.checking.Acquire(ctx, 1); err != nil {
		return liveops.InUse{}, err
	}
	defer c.checking.Release(1)
	if cached := c.cached.Load(); serves(cached) {
		return cached.InUse, nil
	}
	return c.check(ctx)
}

func (c *catalogCache) check(ctx context.Context) (liveops.InUse, error) {
	inUse, err := liveops.ReadInUse(ctx, c.store, c.cached.Load().Catalog)
	if err == nil {
		c.cached.Store(&checkedCatalog{inUse, time.Now()})
	}
	return inUse, err
}
