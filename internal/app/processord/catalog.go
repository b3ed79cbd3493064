package processord

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/pipeline/processor"
	"github.com/satchel/satchel/internal/store"
)

// catalogFile is the last good reading of a catalog.
type catalogFile struct {
	path    string
	store   store.Store
	logger  zerolog.Logger
	hangups chan os.Signal
	current atomic.Pointer[processor.Edition]
}

func openCatalog(path string, store store.Store, logger zerolog.Logger) (*catalogFile, error) {
	f := &catalogFile{path: path, store: store, logger: logger, hangups: make(chan os.Signal, 1)}
	edition, err := f.read()
	if err != nil {
		return nil, err
	}
	f.use(edition)
	signal.Notify(f.hangups, syscall.SIGHUP)
	return f, nil
}

func (f *catalogFile) read() (*processor.Edition, error) {
	read, text, err := catalog.Read(f.path)
	return &processor.Edition{Catalog: read, Text: text}, err
}

func (f *catalogFile) use(edition *processor.Edition) {
	f.current.Store(edition)
	f.logger.Info().Str("hash", edition.Hash).Msg("catalog loaded")
}

func (f *catalogFile) reload(ctx context.Context) error {
	edition, err := f.read()
	if err != nil {
		return err
	}
	refusal, err := admit(ctx, f.store, edition.Catalog)
	if err := cmp.Or(refusal, err); err != nil {
		return err
	}
	edition.Follow(f.current.Load().Catalog)
	edition.Past = f.current.Load().Past
	f.use(edition)
	return nil
}

// recall tells the catalog what the namespace's past ones defined.
func (f *catalogFile) recall(ctx context.Context) error {
	past := new(catalog.Catalog)
	err := f.store.EachCatalog(ctx, func(text []byte) {
		if earlier, err := catalog.ParseStored(text); err != nil {
			f.logger.Warn().Err(err).Msg("a past catalog cannot be read, so what it bound is not known")
		} else {
			past.Follow(earlier)
		}
	})
	current := f.current.Load()
	current.Follow(past)
	current.Past = past
	return err
}

// awaitAdmission waits for the database, and fails if the namespace cannot take the catalog.
func (f *catalogFile) awaitAdmission(ctx context.Context) error {
	for {
		refusal, err := admit(ctx, f.store, f.current.Load().Catalog)
		if refusal == nil && err == nil {
			err = f.recall(ctx)
		}
		if err == nil {
			return refusal
		}
		f.logger.Warn().Err(err).Msg("waiting to compare the catalog with the namespace's format and past catalogs")
		if (clock.System{}).Sleep(ctx, time.Second) != nil {
			return nil
		}
	}
}

func (f *catalogFile) reloadOnHangup(ctx context.Context) {
	defer signal.Stop(f.hangups)
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.hangups:
			if err := f.reload(ctx); err != nil {
				f.logger.Error().Err(err).Msg("the catalog was not reloaded, and the old one stays in use")
			}
		}
	}
}
