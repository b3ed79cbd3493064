package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/query"
)

type catalogList struct {
	Limit int64 `default:"50" help:"How many of the newest to list, besides those in force or scheduled."`
	JSON  bool  `name:"json" help:"Print a JSON array."`
}

func (c catalogList) Run(ctx context.Context, env *service.Env) error {
	db := env.State()
	if err := liveops.RequireFormat(ctx, db, "a catalog's history"); err != nil {
		return err
	}
	versions, err := liveops.ListVersions(ctx, db, max(c.Limit, 0))
	if err != nil {
		return err
	}
	if c.JSON {
		return printIndented(versions)
	}
	if len(versions) == 0 {
		fmt.Println("No catalog has been published.")
		return nil
	}
	table := newTable()
	fmt.Fprintln(table, "VERSION\tHASH\tSTATUS\tPUBLISHED\tACTOR\tREASON")
	for _, v := range versions {
		if v.At != nil {
			v.Status += " for " + v.At.UTC().Format(time.RFC3339)
			if v.At.Before(time.Now()) {
				v.Status += ", and due"
			}
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", v.Number, v.Hash, v.Status, v.PublishedAt.UTC().Format(time.RFC3339), v.Actor, v.Reason)
	}
	keepers, err := liveops.CountFileKeepers(ctx, db)
	err = errors.Join(err, table.Flush())
	warnOfFileKeepers(keepers)
	return err
}

type catalogDiff struct {
	First  string `arg:"" optional:"" env:"-" help:"A file, or a version's number or hash. Alone, it is compared with the catalog in force. If left out, the last change is shown."`
	Second string `arg:"" optional:"" env:"-" help:"Another, to compare the first with."`
	JSON   bool   `name:"json" help:"Print a JSON object."`
}

func (c catalogDiff) Run(ctx context.Context, env *service.Env) error {
	preview, err := c.compare(ctx, previewer(env))
	if err != nil {
		return err
	}
	if c.JSON {
		return printIndented(preview)
	}
	printChanges(preview)
	return nil
}

func (c catalogDiff) compare(ctx context.Context, p liveops.Previewer) (none liveops.CatalogPreview, _ error) {
	if c.First == "" {
		before, err := liveops.VersionBefore(ctx, p.Store)
		if err != nil {
			return none, err
		}
		controls, err := store.ReadControls(ctx, p.Store)
		if err != nil {
			return none, err
		}
		c.First, c.Second = fmt.Sprint(before), fmt.Sprint(controls.Catalog)
	}
	first, err := catalogNamed(ctx, p.Store, c.First)
	if err != nil {
		return none, err
	}
	if c.Second == "" {
		return p.Publish(ctx, first, time.Time{})
	}
	second, err := catalogNamed(ctx, p.Store, c.Second)
	if err != nil {
		return none, err
	}
	return p.Compare(ctx, first, second)
}

// catalogNamed takes what is only digits, or a hash, for a version. A file of such a name needs "./".
func catalogNamed(ctx context.Context, db liveops.CatalogStore, name string) (*catalog.Catalog, error) {
	if !versionName.MatchString(name) {
		read, _, err := catalog.Read(name)
		return read, listProblems(err)
	}
	number, err := liveops.FindVersion(ctx, db, name)
	if err != nil {
		return nil, err
	}
	return liveops.ReadVersion(ctx, db, number)
}

var versionName = regexp.MustCompile(`^([0-9]+|[0-9a-f]{16})$`)

func previewer(env *service.Env) liveops.Previewer {
	return liveops.Previewer{Store: env.State(), Views: query.NewReader(env.Views()), Log: env.Kafka, Namespace: env.Namespace}
}

// printChanges puts what can hurt most last, where a long list does not scroll it away.
func printChanges(preview liveops.CatalogPreview) {
	if preview.From == preview.To {
		fmt.Printf("No changes: both are %s.\n", preview.To)
		return
	}
	fmt.Printf("Changes from %s to %s:\n", preview.From, preview.To)
	const width = 200
	var prices []string
	for _, change := range preview.Changes {
		path, before, after := excerpt(change.Path, 2*width), excerpt(change.Before, width), excerpt(change.After, width)
		switch line := fmt.Sprintf("  ~ %s: %s → %s\n", path, cmp.Or(before, "none"), cmp.Or(after, "none")); {
		case change.Price:
			prices = append(prices, line)
		case before == "":
			fmt.Printf("  + %s: %s\n", path, after)
		case after == "":
			fmt.Printf("  - %s: %s\n", path, before)
		default:
			fmt.Print(line)
		}
	}
	if len(prices) > 0 {
		fmt.Print("Price changes:\n", strings.Join(prices, ""))
	}
	if len(preview.Removed) > 0 {
		fmt.Println("Removed goods:")
	}
	for _, goods := range preview.Removed {
		switch goods.Held {
		case "":
			fmt.Printf("  %s: players may hold some\n", goods.Asset)
		case "0":
			fmt.Printf("  %s: nobody has any\n", goods.Asset)
		default:
			fmt.Printf("  %s: players hold %s\n", goods.Asset, goods.Held)
		}
	}
	if preview.Uncounted != "" {
		fmt.Fprintln(os.Stderr, "warning: the removed goods were not counted:", preview.Uncounted)
	}
}
