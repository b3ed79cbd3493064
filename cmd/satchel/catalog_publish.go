package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/store"
)

type catalogPublish struct {
	File       string `arg:"" help:"The catalog."`
	At         string `placeholder:"TIME" help:"When it starts, such as 2030-01-31T09:00:00+09:00. It supersedes a version scheduled for that same time."`
	StaffFlags `embed:""`
}

func (c catalogPublish) Run(ctx context.Context, env *service.Env) error {
	at, err := c.time()
	if err != nil {
		return err
	}
	next, text, _, err := checkCatalog(c.File)
	if err != nil {
		return err
	}
	db := env.State()
	if err := liveops.RequireFormat(ctx, db, "publishing a catalog"); err != nil {
		return err
	}
	err = c.act(ctx, env, "catalog publish", func(sender liveops.Sender, action liveops.Action) error {
		preview, err := previewer(env).Publish(ctx, next, at)
		if err != nil {
			return err
		}
		printChanges(preview)
		warnOfReach(preview)
		return liveops.Publish(ctx, db, sender, action, liveops.Publication{Text: text, At: at, Replaces: preview.From})
	})
	if err != nil {
		return err
	}
	return printInForce(ctx, db)
}

// clockSlack lets a time that has only just passed mean now.
const clockSlack = time.Minute

func (c catalogPublish) time() (time.Time, error) {
	if c.At == "" {
		return time.Time{}, nil
	}
	at, err := time.Parse(time.RFC3339, c.At)
	if err != nil {
		return at, fmt.Errorf("--at %.60q must be a time with its zone, such as 2030-01-31T09:00:00Z or 2030-01-31T09:00:00+09:00", c.At)
	}
	if time.Since(at) > clockSlack {
		return at, fmt.Errorf("--at %s has passed: leave it out to publish now", c.At)
	}
	return at.UTC().Truncate(time.Millisecond), nil
}

// warnOfReach says where and for how long a catalog will not hold.
func warnOfReach(preview liveops.CatalogPreview) {
	warnOfFileKeepers(preview.FileKeepers)
	if len(preview.Schedule) > 0 {
		next := preview.Schedule[0]
		fmt.Fprintf(os.Stderr, "warning: version %d is still scheduled, and will replace this at %s; `satchel catalog cancel %[1]d` withdraws it\n",
			next.Catalog, next.At.UTC().Format(time.RFC3339))
	}
}

func warnOfFileKeepers(keepers liveops.FileKeepers) {
	if keepers.Partitions > 0 {
		fmt.Fprintf(os.Stderr, "warning: a processor started with --catalog keeps to its file and ignores what is published. "+
			"That holds for %d of %d partitions: restart such processors without --catalog\n", keepers.Partitions, keepers.Of)
	}
}

// printInForce reads the outcome back, since another's command may have followed.
func printInForce(ctx context.Context, db liveops.CatalogStore) error {
	controls, err := store.ReadControls(ctx, db)
	if err != nil {
		return fmt.Errorf("the command applied, but its outcome cannot be read: %w", err)
	}
	if controls.Catalog != 0 {
		fmt.Printf("Version %d (%s) is in force.\n", controls.Catalog, controls.CatalogHash)
	}
	for _, scheduled := range controls.Schedule {
		fmt.Printf("Version %d is scheduled for %s.\n", scheduled.Catalog, scheduled.At.UTC().Format(time.RFC3339))
	}
	return nil
}

type catalogRollback struct {
	To         string `arg:"" optional:"" name:"version" env:"-" help:"Its number or hash. By default the one before that in force."`
	StaffFlags `embed:""`
}

func (c catalogRollback) Run(ctx context.Context, env *service.Env) error {
	db := env.State()
	number, err := c.target(ctx, db)
	if err != nil {
		return err
	}
	target, err := liveops.ReadVersion(ctx, db, number)
	if err != nil {
		return err
	}
	err = c.act(ctx, env, "catalog rollback", func(sender liveops.Sender, action liveops.Action) error {
		preview, err := previewer(env).Publish(ctx, target, time.Time{})
		if err != nil {
			return err
		}
		printChanges(preview)
		warnOfReach(preview)
		return liveops.Rollback(ctx, db, sender, action, number, preview.From)
	})
	if err != nil {
		return err
	}
	return printInForce(ctx, db)
}

func (c catalogRollback) target(ctx context.Context, db liveops.CatalogStore) (int64, error) {
	if c.To != "" {
		return liveops.FindVersion(ctx, db, c.To)
	}
	number, err := liveops.VersionBefore(ctx, db)
	if controls, _ := store.ReadControls(ctx, db); err != nil && len(controls.Schedule) > 0 {
		err = fmt.Errorf("%w; `satchel catalog cancel` withdraws a scheduled one", err)
	}
	return number, err
}

type catalogCancel struct {
	Scheduled  int64 `arg:"" optional:"" name:"version" env:"-" help:"Its number. It may be left out if only one is scheduled."`
	StaffFlags `embed:""`
}

func (c catalogCancel) Run(ctx context.Context, env *service.Env) error {
	db := env.State()
	if err := liveops.RequireFormat(ctx, db, "a catalog's schedule"); err != nil {
		return err
	}
	if c.Scheduled == 0 {
		switch controls, err := store.ReadControls(ctx, db); {
		case err != nil:
			return err
		case len(controls.Schedule) != 1:
			return fmt.Errorf("%d versions are scheduled: name one that `satchel catalog list` shows", len(controls.Schedule))
		default:
			c.Scheduled = controls.Schedule[0].Catalog
		}
	}
	err := c.act(ctx, env, "catalog cancel", func(sender liveops.Sender, action liveops.Action) error {
		return liveops.Unschedule(ctx, sender, action, c.Scheduled)
	})
	if err != nil {
		return err
	}
	fmt.Printf("Version %d is cancelled.\n", c.Scheduled)
	return printInForce(ctx, db)
}
