package liveops

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// CatalogStore is what is read of catalogs and switches.
type CatalogStore interface {
	FormatReader
	store.DocumentReader
	store.CatalogReader
	Partitions(ctx context.Context) ([]store.Partition, error)
}

// InUse is what commands are decided under.
type InUse struct {
	// Catalog is empty until a processor has started.
	Catalog  *catalog.Catalog
	Controls state.Controls
}

// ReadInUse has the published catalog, unless there is none or every processor keeps to its file.
// It is spared parsing known again.
func ReadInUse(ctx context.Context, db CatalogStore, known *catalog.Catalog) (inUse InUse, err error) {
	if inUse.Controls, err = store.ReadControls(ctx, db); err != nil {
		return inUse, err
	}
	hash, published := inUse.Controls.CatalogHash, inUse.Controls.Catalog != 0
	if published {
		files, err := CountFileKeepers(ctx, db)
		if err != nil {
			return inUse, err
		}
		published = files.Partitions < files.Of
	}
	if !published {
		if hash, err = db.LatestCatalogHash(ctx); err != nil {
			return inUse, err
		}
	}
	switch {
	case hash == known.Hash:
		inUse.Catalog = known
	case published:
		inUse.Catalog, err = ReadVersion(ctx, db, inUse.Controls.Catalog)
	default:
		inUse.Catalog, _, err = lastUsed(ctx, db)
	}
	return inUse, err
}

// lastUsed is empty if no processor has started.
func lastUsed(ctx context.Context, db CatalogStore) (*catalog.Catalog, []byte, error) {
	text, err := db.LatestCatalog(ctx)
	if text == nil {
		return new(catalog.Catalog), nil, err
	}
	parsed, err := catalog.ParseStored(text)
	return parsed, text, err
}

// FileKeepers counts the partitions whose last owner was started with --catalog.
type FileKeepers struct {
	Partitions int `json:"partitions"`
	Of         int `json:"of"`
}

// CountFileKeepers needs no running processor.
func CountFileKeepers(ctx context.Context, db CatalogStore) (FileKeepers, error) {
	partitions, err := db.Partitions(ctx)
	count := FileKeepers{Of: len(partitions)}
	for _, p := range partitions {
		if p.KeepsToFile() {
			count.Partitions++
		}
	}
	return count, err
}

// ReadVersion returns a published catalog.
func ReadVersion(ctx context.Context, db CatalogStore, number int64) (*catalog.Catalog, error) {
	version, err := store.ReadCatalogVersion(ctx, db, number)
	if err != nil {
		return nil, err
	}
	text, err := store.ReadCatalogText(ctx, db, version.Parts)
	if err != nil {
		return nil, err
	}
	return catalog.ParseStored(text)
}

// Version is one publication of the catalog.
type Version struct {
	Number int64  `json:"version"`
	Hash   string `json:"hash"`
	Status string `json:"status" enum:"in force,scheduled,replaced,cancelled"`
	// At is set while it is scheduled.
	At          *time.Time `json:"at,omitempty"`
	PublishedAt time.Time  `json:"publishedAt"`
	Actor       string     `json:"actor"`
	Reason      string     `json:"reason"`
}

// The statuses of a Version.
const (
	InForce   = "in force"
	Scheduled = "scheduled"
	Replaced  = "replaced"
	Cancelled = "cancelled"
)

// ListVersions returns the newest, and then any older one that is in force or scheduled.
func ListVersions(ctx context.Context, db CatalogStore, newest int64) ([]Version, error) {
	controls, err := store.ReadControls(ctx, db)
	if err != nil {
		return nil, err
	}
	versions := []Version{}
	for number := controls.Published; number > 0; number-- {
		scheduled := slices.ContainsFunc(controls.Schedule, func(s state.Scheduled) bool { return s.Catalog == number })
		if number <= controls.Published-newest && number != controls.Catalog && !scheduled {
			continue
		}
		v, err := store.ReadCatalogVersion(ctx, db, number)
		if err != nil {
			return nil, err
		}
		status := Cancelled
		switch {
		case number == controls.Catalog:
			status = InForce
		case v.ExpiresAt != nil:
			status = Scheduled
		case v.Used:
			status = Replaced
		}
		versions = append(versions, Version{number, v.Hash, status, v.ExpiresAt, v.PublishedAt, v.Actor, v.Reason})
	}
	return versions, nil
}

// FindVersion takes a version's number, or a hash. Of those with that hash it prefers the newest
// that has been in force.
func FindVersion(ctx context.Context, db CatalogStore, name string) (found int64, _ error) {
	if err := RequireFormat(ctx, db, "a catalog's history"); err != nil {
		return 0, err
	}
	controls, err := store.ReadControls(ctx, db)
	if err != nil {
		return 0, err
	}
	if number, err := strconv.ParseInt(name, 10, 64); err == nil && number >= 1 && number <= controls.Published {
		return number, nil
	}
	for number := controls.Published; number > 0; number-- {
		switch v, err := store.ReadCatalogVersion(ctx, db, number); {
		case err != nil:
			return 0, err
		case v.Hash == name && v.Used:
			return number, nil
		case v.Hash == name:
			found = max(found, number)
		}
	}
	if found == 0 {
		return 0, fmt.Errorf("no version of the catalog has the number or hash %.60q", name)
	}
	return found, nil
}
