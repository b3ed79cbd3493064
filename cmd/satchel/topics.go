package main

import (
	"context"
	"fmt"
	"os"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/log/topics"
)

type topicsCommand struct {
	Apply topicsApplyCommand `cmd:"" help:"Create the topics and correct their settings, and report what cannot be changed."`
}

type topicsApplyCommand struct {
	File string `placeholder:"FILE" help:"Topics file. The built-in topics.yaml if not given."`
}

func (c topicsApplyCommand) Run(ctx context.Context, env *service.Env) error {
	spec := topics.Default()
	if c.File != "" {
		var err error
		if spec, err = topics.Load(c.File); err != nil {
			return err
		}
	}
	report, err := topics.Apply(ctx, env.Kafka, env.Namespace, spec)
	fmt.Print(report)
	fmt.Fprint(os.Stderr, report.Warning())
	return err
}
