package main

import (
	"context"
	"os"

	"github.com/satchel/satchel/internal/app/dev"
	"github.com/satchel/satchel/internal/app/service"
)

type devCommand struct {
	Flags dev.Flags `embed:""`
}

func (c devCommand) Run(ctx context.Context, common service.Flags) error {
	return dev.Run(ctx, common, c.Flags, os.Stdout)
}
