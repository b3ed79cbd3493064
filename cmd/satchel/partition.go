package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/pipeline/processor"
)

type partitionCommand struct {
	Skip   partitionSkip   `cmd:"" help:"Dead-letter the command that a partition is stopped at, and let it go on."`
	Rewind partitionRewind `cmd:"" help:"Go on from the start of the command log wherever it was recreated or its records were deleted."`
}

type partitionSkip struct {
	Partition int `required:"" placeholder:"N" help:"The stopped partition."`
}

func (c partitionSkip) Run(ctx context.Context, env *service.Env) error {
	skipped, err := repairs(env).Skip(ctx, c.Partition)
	if err != nil {
		return err
	}
	if skipped.Refusal == nil {
		fmt.Printf("skipped and sent to %s: %q\n", env.Namespace.DeadLetters(), skipped.Why)
		return nil
	}
	fmt.Printf("skipped, but its dead letter was refused, so keep the line below: %q\n", skipped.Refusal)
	return json.NewEncoder(os.Stdout).Encode(skipped.Letter)
}

type partitionRewind struct{}

func (partitionRewind) Run(ctx context.Context, env *service.Env) error {
	done, err := repairs(env).Rewind(ctx)
	if err != nil {
		return err
	}
	for _, line := range done {
		fmt.Println(line)
	}
	fmt.Printf("%d partitions rewound\n", len(done))
	return nil
}

func repairs(env *service.Env) processor.Repairs {
	return processor.Repairs{Namespace: env.Namespace, Log: env.Kafka, Store: env.State(), Clock: clock.System{}}
}
