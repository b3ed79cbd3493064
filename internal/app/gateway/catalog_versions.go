package gateway

import (
	"cmp"
	"context"
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/store"
)

type versionsInput struct {
	Limit int64 `query:"limit" default:"50" minimum:"1" maximum:"1000" doc:"How many of the newest, besides those in force or scheduled."`
}

type versionList struct {
	Items       []liveops.Version   `json:"items" doc:"Newest first. Versions are numbered from 1, with no gap."`
	FileKeepers liveops.FileKeepers `json:"fileKeepers" doc:"The partitions whose processor has --catalog, and ignores these versions."`
}

type diffInput struct {
	From int64 `query:"from" minimum:"1" doc:"By default the version that \"to\" first replaced, or else the one in force."`
	To   int64 `query:"to" minimum:"1" required:"true"`
}

type catalogDiff struct {
	From    int64           `json:"from"`
	To      int64           `json:"to"`
	Changes []catalogChange `json:"changes"`
}

// catalogChange has a name of its own in /openapi.json, where a Change is a player's.
type catalogChange catalog.Change

func (g *gateway) addCatalogVersionRoutes() {
	get(g, "/v1/catalog/versions", "listCatalogVersions", "The published versions of the catalog",
		func(ctx context.Context, in *versionsInput) (list versionList, err error) {
			if list.Items, err = liveops.ListVersions(ctx, g.db, in.Limit); err == nil {
				list.FileKeepers, err = liveops.CountFileKeepers(ctx, g.db)
			}
			return list, err
		})
	get(g, "/v1/catalog/diff", "compareCatalogVersions", "What differs between two versions of the catalog", g.compareVersions)
}

func (g *gateway) compareVersions(ctx context.Context, in *diffInput) (catalogDiff, error) {
	controls, err := store.ReadControls(ctx, g.db)
	if err != nil {
		return catalogDiff{}, err
	}
	if highest := max(in.From, in.To); highest > controls.Published {
		return catalogDiff{}, huma.Error404NotFound(fmt.Sprintf("The catalog has no version %d.", highest))
	}
	version, err := store.ReadCatalogVersion(ctx, g.db, in.To)
	if err != nil {
		return catalogDiff{}, err
	}
	diff := catalogDiff{From: cmp.Or(in.From, version.Before, controls.Catalog, in.To), To: in.To}
	from, fromErr := liveops.ReadVersion(ctx, g.db, diff.From)
	to, err := liveops.ReadVersion(ctx, g.db, diff.To)
	if err := cmp.Or(fromErr, err); err != nil {
		return catalogDiff{}, err
	}
	for _, change := range catalog.Diff(from, to) {
		diff.Changes = append(diff.Changes, catalogChange(change))
	}
	return diff, nil
}
