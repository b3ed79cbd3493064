package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/satchel/satchel/internal/app/sendfile"
	"github.com/satchel/satchel/internal/app/service"
)

type sendCommand struct {
	File    string        `arg:"" optional:"" default:"-" env:"-" help:"Commands, as JSON objects or an array of them. Standard input if left out."`
	Timeout time.Duration `default:"30s" help:"Stop when a line has had no answer for this long."`
}

func (c sendCommand) Run(ctx context.Context, env *service.Env) error {
	if c.Timeout <= 0 {
		return errors.New("--timeout must be above zero")
	}
	file := os.Stdin
	if c.File != "-" {
		var err error
		if file, err = os.Open(c.File); err != nil {
			return err
		}
		defer file.Close()
	}
	satchel, err := connect(ctx, env)
	if err != nil {
		return err
	}
	defer satchel.Close()

	bar := sendProgress(file)
	summary, err := sendfile.Send(ctx, satchel, io.TeeReader(file, bar), sendfile.Options{
		Results: os.Stdout, Problems: aboveBar{bar}, Timeout: c.Timeout,
	})
	_ = bar.Finish() // The bar is decoration.
	fmt.Fprintln(os.Stderr, summary)
	if err != nil {
		return fmt.Errorf("%w\nSending the same input again is safe: no line applies twice", err)
	}
	if failed := summary.Rejected + summary.Bad; failed > 0 {
		return fmt.Errorf("%d of %d lines failed", failed, failed+summary.Applied)
	}
	return nil
}
