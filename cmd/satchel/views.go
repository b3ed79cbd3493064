package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/views/copies"
	"github.com/satchel/satchel/internal/views/query"
)

type viewsCommand struct {
	List    viewsListCommand    `cmd:"" help:"List the views and how far behind the events each is."`
	Rebuild viewsRebuildCommand `cmd:"" help:"Have the projectors build a view again, while its old copy serves."`
}

type viewsListCommand struct {
	JSON bool `help:"Print JSON, with each partition's position."`
}

func (c viewsListCommand) Run(ctx context.Context, env *service.Env) error {
	statuses, err := query.NewReader(env.Views()).Statuses(ctx, env.Kafka, env.Namespace)
	if err != nil {
		return err
	}
	if c.JSON {
		return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), statuses)
	}
	if len(statuses) == 0 {
		fmt.Println("No projector has built a view yet.")
		return nil
	}
	table := newTable()
	fmt.Fprintln(table, "VIEW\tGENERATION\tSTATE\tAPPLIED\tLAG\tPROBLEM")
	for _, s := range statuses {
		fmt.Fprintf(table, "%s\t%d\t%s\t%d\t%d\t%s\n", s.View, s.Generation, s.State, s.Applied, s.Lag, excerpt(s.Problem, 400))
	}
	return table.Flush()
}

type viewsRebuildCommand struct {
	Name string        `arg:"" help:"The view: audit, provenance, transfers, economy, sales, ids or one of your own."`
	Wait time.Duration `default:"30s" help:"Stop waiting when the rebuild has not moved for this long. 0 returns at once."`
}

func (c viewsRebuildCommand) Run(ctx context.Context, env *service.Env) error {
	registry := copies.Registry{Store: env.Views()}
	building, err := registry.Rebuild(ctx, c.Name)
	if errors.Is(err, copies.ErrNotBuilt) {
		return fmt.Errorf("%w; `satchel views list` names those that exist", err)
	}
	if err != nil {
		return err
	}
	fmt.Printf("building generation %d of %s\n", building.Generation, c.Name)
	if c.Wait <= 0 {
		return nil
	}
	for moved, reported := time.Now(), time.Now(); building.State == copies.Building; {
		if time.Since(moved) > c.Wait {
			return errors.Join(fmt.Errorf("the rebuild has not moved for %s: it goes on once a projector that builds %s is running and ready", c.Wait, c.Name), building.Gap())
		}
		time.Sleep(200 * time.Millisecond)
		before := building.Applied()
		if building, err = registry.Get(ctx, building.ID); err != nil {
			return fmt.Errorf("watch the rebuild: %w", err)
		}
		if building.Applied() > before {
			moved = time.Now()
		}
		if moved.Sub(reported) > 5*time.Second {
			reported = moved
			fmt.Fprintf(os.Stderr, "%d events applied\n", building.Applied())
		}
	}
	fmt.Printf("generation %d of %s now serves, with %d events applied\n", building.Generation, c.Name, building.Applied())
	return nil
}
