package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// progressMeter draws a bar on a terminal. Elsewhere, such as in a job's log, it prints a line now and then.
type progressMeter struct {
	// unit is what is counted, if that is not events.
	unit    string
	stage   string
	bar     *progressbar.ProgressBar
	printed time.Time
}

func (m *progressMeter) show(stage string, done, total int64) {
	if stage != m.stage {
		m.clear()
		m.stage, m.printed = stage, time.Time{}
		if isTerminal(os.Stderr) && total > 0 {
			m.bar = progressbar.NewOptions64(total,
				progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(stage), progressbar.OptionShowCount(),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
	}
	if m.bar != nil {
		_ = m.bar.Set64(done) // The bar is decoration.
	} else if time.Since(m.printed) > 10*time.Second {
		m.printed = time.Now()
		fmt.Fprintf(os.Stderr, "%s: %d of %d %s\n", stage, done, total, cmp.Or(m.unit, "events"))
	}
}

func (m *progressMeter) clear() {
	if m.bar != nil {
		_ = m.bar.Clear()
		m.bar = nil
	}
}

// sendProgress is visible on a terminal that is not busy with the commands or their results.
func sendProgress(input *os.File) *progressbar.ProgressBar {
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
