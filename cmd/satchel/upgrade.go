package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/recovery/upgrade"
)

type upgradeCommand struct {
	Check bool `help:"Change nothing: print the formats and what stands in the way, and exit 1 if anything does."`
}

func (c upgradeCommand) Run(ctx context.Context, env *service.Env) error {
	namespace := upgrade.Namespace{Name: env.Namespace, Store: env.State(), Groups: env.Kafka, Clock: clock.System{}}
	act := namespace.Run
	if c.Check {
		act = namespace.Check
	}
	found, err := act(ctx)
	if err != nil {
		return err
	}
	if found.Active == 0 {
		fmt.Printf("active format: none\nlatest format: %d\nnothing to upgrade: %s has no database yet\n", format.Latest, env.Namespace)
		return nil
	}
	fmt.Printf("active format: %d\nlatest format: %d\n", found.Active, format.Latest)
	for _, obstacle := range found.Obstacles {
		fmt.Println("in the way:", obstacle)
	}
	switch {
	case len(found.Obstacles) > 0:
		return errors.New("the namespace cannot be upgraded yet, and nothing was changed")
	case !found.Due():
		fmt.Println("nothing to upgrade")
	case c.Check:
		fmt.Println("nothing stands in the way; replace every projector and gateway before `satchel upgrade`, which cannot be undone")
	default:
		fmt.Printf("upgraded to format %d\n", format.Latest)
	}
	return nil
}
