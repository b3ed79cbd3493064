package processord

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/rs/zerolog"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/pipeline/processor"
)

// catalogFile is the last good reading of a catalog.
type catalogFile struct {
	path    string
	logger  zerolog.Logger
	hangups chan os.Signal
	current atomic.Pointer[processor.Edition]
}

func openCatalog(path string, logger zerolog.Logger) (*catalogFile, error) {
	f := &catalogFile{path: path, logger: logger, hangups: make(chan os.Signal, 1)}
	if err := f.read(); err != nil {
		return nil, err
	}
	signal.Notify(f.hangups, syscall.SIGHUP)
	return f, nil
}

func (f *catalogFile) read() error {
	read, text, err := catalog.Read(f.path)
	if err != nil {
		return err
	}
	f.current.Store(&processor.Edition{Catalog: read, Text: text})
	f.logger.Info().Str("hash", read.Hash).Msg("catalog loaded")
	return nil
}

func (f *catalogFile) reloadOnHangup(ctx context.Context) {
	defer signal.Stop(f.hangups)
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.hangups:
			if err := f.read(); err != nil {
				f.logger.Error().Err(err).Msg("the catalog was not reloaded, and the old one stays in use")
			}
		}
	}
}
