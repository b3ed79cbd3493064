package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/satchel/satchel/internal/sendfile"
	"github.com/satchel/satchel/internal/service"
)

type sendCommand struct {
	File    string        `arg:"" optional:"" default:"-" env:"-" help:"Commands, one JSON object a line. Standard input if left out."`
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
	// The client would wait out the whole timeout for a broker that is not there.
	if err := env.ReachKafka(ctx); err != nil {
		return err
	}
	satchel, err := env.NewClient()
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

// sendProgress is visible on a terminal that is not busy with the commands or their results.
func sendProgress(input *os.File) *progressbar.ProgressBar {
	isTerminal := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
	size := int64(-1)
	if info, err := input.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		size = info.Size()
	}
	return progressbar.NewOptions64(size,
		progressbar.OptionSetVisibility(isTerminal(os.Stderr) && !isTerminal(os.Stdout) && !isTerminal(input)),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription("sending"),
		progressbar.OptionShowBytes(true),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
}

// aboveBar writes whole lines to standard error without tearing a progress bar.
type aboveBar struct{ bar *progressbar.ProgressBar }

func (a aboveBar) Write(line []byte) (int, error) {
	if err := a.bar.Clear(); err != nil {
		return 0, err
	}
	return os.Stderr.Write(line)
}
