package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// recoveryFlags are those that replay and verify share.
type recoveryFlags struct {
	Workers  int `placeholder:"N" help:"Partitions to read at once. The default follows the number of CPUs."`
	MemoryMB int `name:"memory-mb" default:"256" help:"Rough memory for documents in progress. With less, the events may be read more often."`
}

func (f recoveryFlags) check() error {
	if f.Workers < 0 || f.MemoryMB < 1 || f.MemoryMB > 1<<20 {
		return errors.New("--workers must not be negative, and --memory-mb must be from 1 to 1048576")
	}
	return nil
}

func printForeign(count int64) {
	if count > 0 {
		fmt.Printf("passed over %d records of the event topic that are not events\n", count)
	}
}

// progressMeter draws a bar on a terminal. Elsewhere, such as in a job's log, it prints a line now and then.
type progressMeter struct {
	stage   string
	bar     *progressbar.ProgressBar
	printed time.Time
}

func (m *progressMeter) show(stage string, done, total int64) {
	if stage != m.stage {
		m.clear()
		m.stage, m.printed = stage, time.Time{}
		if term.IsTerminal(int(os.Stderr.Fd())) && total > 0 {
			m.bar = progressbar.NewOptions64(total,
				progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(stage), progressbar.OptionShowCount(),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
	}
	if m.bar != nil {
		_ = m.bar.Set64(done) // The bar is decoration.
	} else if time.Since(m.printed) > 10*time.Second {
		m.printed = time.Now()
		fmt.Fprintf(os.Stderr, "%s: %d of %d events\n", stage, done, total)
	}
}

func (m *progressMeter) clear() {
	if m.bar != nil {
		_ = m.bar.Clear()
		m.bar = nil
	}
}
