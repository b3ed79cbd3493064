package gateway

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
)

type publishInput struct {
	File []byte    `json:"file" doc:"The catalog, as it was saved."`
	At   time.Time `json:"at,omitzero" doc:"When it starts. Now, if left out."`
}

type versionInput struct {
	Version int64 `json:"version" minimum:"1"`
}

// A change of catalog is pinned to the one that it replaces, so that a job which is resumed late
// cannot undo a later one.
func (g *gateway) addCatalogActions() {
	addAction(g, desk.Action[publishInput]{
		Name: "publish", About: "Publish a catalog, now or at a time", Roles: gameRoles, Idempotent: true,
		Preview: g.previewPublication,
		Run: func(ctx context.Context, order desk.Order, in publishInput) (desk.Effect, error) {
			_, text, _, err := checkUpload(in.File)
			if err != nil {
				return desk.Effect{}, err
			}
			publication := liveops.Publication{Text: text, At: in.At.UTC(), Replaces: order.Pin}
			return g.catalogOutcome(ctx, liveops.Publish(ctx, g.db, order.Sender, order.Action, publication))
		},
	})
	addAction(g, desk.Action[versionInput]{
		Name: "rollback", About: "Put an earlier version of the catalog in force again", Roles: gameRoles, Idempotent: true,
		Preview: g.previewRollback,
		Run: func(ctx context.Context, order desk.Order, in versionInput) (desk.Effect, error) {
			return g.catalogOutcome(ctx, liveops.Rollback(ctx, g.db, order.Sender, order.Action, in.Version, order.Pin))
		},
	})
	addAction(g, desk.Action[versionInput]{
		Name: "unschedule", About: "Cancel a scheduled version of the catalog", Roles: gameRoles,
		Preview: func(ctx context.Context, by liveops.Action, in versionInput) (desk.Effect, error) {
			effect := desk.Effect{Summary: fmt.Sprintf("Cancel version %d of the catalog, so that it never starts.", in.Version)}
			return effect, g.rehearseGlobal(ctx, by, commands.AdminUnschedule{Version: in.Version})
		},
		Run: func(ctx context.Context, order desk.Order, in versionInput) (desk.Effect, error) {
			return g.catalogOutcome(ctx, liveops.Unschedule(ctx, order.Sender, order.Action, in.Version))
		},
	})
}

func checkUpload(file []byte) (*catalog.Catalog, []byte, []catalog.Problem, error) {
	checked, text, warnings, err := catalog.CheckText(file, time.Now())
	if err != nil {
		err = desk.Refuse("The catalog is not valid.\n%v", err)
	}
	return checked, text, warnings, err
}

func (g *gateway) previewPublication(ctx context.Context, _ liveops.Action, in publishInput) (desk.Effect, error) {
	if !in.At.IsZero() && in.At.Before(time.Now()) {
		return desk.Effect{}, desk.Refuse("%s has passed. Leave the time out to publish now.", inUTC(in.At))
	}
	next, _, warnings, err := checkUpload(in.File)
	if err := cmp.Or(err, g.requireFormat(ctx, "Publishing a catalog")); err != nil {
		return desk.Effect{}, err
	}
	what := "Publish catalog " + next.Hash
	if !in.At.IsZero() {
		what = fmt.Sprintf("Schedule catalog %s for %s", next.Hash, inUTC(in.At))
	}
	effect, err := g.previewCatalog(ctx, what, next, in.At)
	if err != nil {
		return desk.Effect{}, err
	}
	if len(warnings) > 0 {
		effect.Warnings = append(effect.Warnings, strings.Split((&catalog.Error{Problems: warnings}).Error(), "\n")...)
	}
	controls, err := store.ReadControls(ctx, g.db)
	for _, scheduled := range controls.Schedule {
		if scheduled.At.Equal(in.At) {
			effect.Warnings = append(effect.Warnings, fmt.Sprintf("This cancels version %d, which is scheduled for the same time.", scheduled.Catalog))
		}
	}
	return effect, err
}

func (g *gateway) previewRollback(ctx context.Context, by liveops.Action, in versionInput) (desk.Effect, error) {
	if err := g.rehearseGlobal(ctx, by, commands.AdminRollback{Version: in.Version}); err != nil {
		return desk.Effect{}, err
	}
	target, err := liveops.ReadVersion(ctx, g.db, in.Version)
	if err != nil {
		return desk.Effect{}, err
	}
	return g.previewCatalog(ctx, fmt.Sprintf("Roll the catalog back to version %d", in.Version), target, time.Time{})
}

func (g *gateway) previewCatalog(ctx context.Context, what string, next *catalog.Catalog, at time.Time) (desk.Effect, error) {
	preview, err := liveops.Previewer{Store: g.db, Views: g.views, Log: g.log, Namespace: g.namespace}.Publish(ctx, next, at)
	if err != nil {
		return desk.Effect{}, err
	}
	effect := desk.Effect{
		Summary: fmt.Sprintf("%s, in place of %s: %s.", what, preview.From, counted(len(preview.Changes), "change")),
		Tables:  changeTables(preview), Pin: preview.From, Size: desk.Size{Grave: "A catalog reaches every player."},
	}
	if keepers := preview.FileKeepers; keepers.Partitions > 0 {
		effect.Warnings = append(effect.Warnings, fmt.Sprintf(
			"%d of %d partitions will ignore this, since their processor was started with --catalog and keeps to its file.", keepers.Partitions, keepers.Of))
	}
	if len(preview.Schedule) > 0 {
		later := preview.Schedule[0]
		effect.Warnings = append(effect.Warnings, fmt.Sprintf("Version %d is still scheduled, and will replace this on %s.", later.Catalog, inUTC(later.At)))
	}
	if preview.Uncounted != "" {
		effect.Warnings = append(effect.Warnings, "The removed goods could not be counted, since the economy's view is behind. Players may hold some.")
	}
	return effect, nil
}

// changeTables puts first what can hurt most.
func changeTables(preview liveops.CatalogPreview) []desk.EffectTable {
	removed := desk.EffectTable{Title: "Removed goods", Header: []string{"Goods", "Players hold"}}
	for _, goods := range preview.Removed {
		removed.Rows = append(removed.Rows, []string{goods.Asset, cmp.Or(string(goods.Held), "not counted")})
	}
	header := []string{"What", "Before", "After"}
	prices, others := desk.EffectTable{Title: "Price changes", Header: header}, desk.EffectTable{Title: "Other changes", Header: header}
	for _, change := range preview.Changes {
		table := &others
		if change.Price {
			table = &prices
		}
		table.Rows = append(table.Rows, []string{change.Path, cmp.Or(change.Before, "none"), cmp.Or(change.After, "none")})
	}
	return withRows(removed, prices, others)
}

// catalogOutcome reads the outcome of a change back, unless that failed.
func (g *gateway) catalogOutcome(ctx context.Context, failure error) (desk.Effect, error) {
	if failure != nil {
		return desk.Effect{}, failure
	}
	controls, err := store.ReadControls(ctx, g.db)
	if err != nil {
		return desk.Effect{}, err
	}
	summary := fmt.Sprintf("It left version %d (%s) in force", controls.Catalog, controls.CatalogHash)
	for _, scheduled := range controls.Schedule {
		summary += fmt.Sprintf(", and version %d scheduled for %s", scheduled.Catalog, inUTC(scheduled.At))
	}
	return desk.Effect{Summary: summary + "."}, nil
}
