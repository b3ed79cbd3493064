package main

import (
	"context"
	"fmt"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/internal/store/mongostore"
)

type republishCommand struct{}

func (republishCommand) Run(ctx context.Context, env *service.Env) error {
	count, err := outbox.New(mongostore.New(env.StateDB()), env.Kafka, env.Namespace, clock.System{}).Republish(ctx)
	if err == nil {
		fmt.Printf("%d events republished to %s\n", count, env.Namespace.Events())
	}
	return err
}
