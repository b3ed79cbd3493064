package liveops

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/query"
)

// Previewer says what a change of catalog would do.
type Previewer struct {
	Store CatalogStore
	// Views, Log and Namespace serve to count removed goods.
	Views     *query.Reader
	Log       stream.Log
	Namespace stream.Namespace
}

// CatalogPreview is what changes between two catalogs.
type CatalogPreview struct {
	// From and To are hashes.
	From    string           `json:"from"`
	To      string           `json:"to"`
	Changes []catalog.Change `json:"changes"`
	Removed []RemovedGoods   `json:"removed,omitempty"`
	// Uncounted says why no removed goods have an amount.
	Uncounted   string      `json:"uncounted,omitempty"`
	FileKeepers FileKeepers `json:"fileKeepers"`
	// Schedule has the versions that will replace this one in their time.
	Schedule []state.Scheduled `json:"schedule,omitempty"`
}

// RemovedGoods is a currency or item that loses its definition.
type RemovedGoods struct {
	Asset string `json:"asset"`
	// Held counts wallets, bags, escrows and vaults.
	Held query.Total `json:"held,omitempty"`
}

// Publish compares a catalog with the one that it would replace: now, or at a time that is not zero.
func (p Previewer) Publish(ctx context.Context, next *catalog.Catalog, at time.Time) (CatalogPreview, error) {
	controls, err := store.ReadControls(ctx, p.Store)
	if err != nil {
		return CatalogPreview{}, err
	}
	var later []state.Scheduled
	for _, scheduled := range controls.Schedule {
		if scheduled.At.Before(at) {
			controls.Catalog = scheduled.Catalog
		} else if scheduled.At.After(at) {
			later = append(later, scheduled)
		}
	}
	var replaced *catalog.Catalog
	if controls.Catalog == 0 {
		replaced, _, err = unpublished(ctx, p.Store)
	} else {
		replaced, err = ReadVersion(ctx, p.Store, controls.Catalog)
	}
	if err != nil {
		return CatalogPreview{}, err
	}
	preview, err := p.Compare(ctx, replaced, next)
	preview.Schedule = later
	return preview, err
}

// unpublished is the catalog that a first publication replaces.
func unpublished(ctx context.Context, db CatalogStore) (*catalog.Catalog, []byte, error) {
	if used, text, err := lastUsed(ctx, db); err != nil || text != nil {
		return used, text, err
	}
	return catalog.Read("")
}

// Compare takes any two catalogs.
func (p Previewer) Compare(ctx context.Context, from, to *catalog.Catalog) (preview CatalogPreview, err error) {
	preview = CatalogPreview{From: from.Hash, To: to.Hash, Changes: catalog.Diff(from, to)}
	preview.Removed = slices.Concat(removed("currency:", from.Currencies, to.Currencies), removed("item:", from.Items, to.Items))
	if len(preview.Removed) > 0 {
		if err := p.count(ctx, preview.Removed); err != nil {
			preview.Uncounted = err.Error()
		}
	}
	preview.FileKeepers, err = CountFileKeepers(ctx, p.Store)
	return preview, errors.Join(err, ctx.Err())
}

func removed[D any](prefix string, from, to map[string]*D) (goods []RemovedGoods) {
	for _, id := range slices.Sorted(maps.Keys(from)) {
		if to[id] == nil {
			goods = append(goods, RemovedGoods{Asset: prefix + id})
		}
	}
	return goods
}

// viewPatience is short, since a projector that is down must not hold up a fix.
const viewPatience = 3 * time.Second

// count fails if the view is behind, which could make held goods look unheld.
func (p Previewer) count(ctx context.Context, goods []RemovedGoods) error {
	waiting, cancel := context.WithTimeout(ctx, viewPatience)
	defer cancel()
	if err := p.Views.CatchUp(waiting, p.Log, p.Namespace, query.EconomyView); err != nil {
		return err
	}
	supply := map[string]query.Total{}
	for q, more := (query.AssetQuery{}), true; more; more = q.Cursor != "" {
		page, err := p.Views.Assets(ctx, q)
		if err != nil {
			return err
		}
		for _, asset := range page.Assets {
			supply[asset.Asset] = asset.Supply
		}
		q.Cursor = page.Next
	}
	for i := range goods {
		if goods[i].Held = supply[goods[i].Asset]; goods[i].Held == "" {
			goods[i].Held = "0"
		}
	}
	return nil
}
