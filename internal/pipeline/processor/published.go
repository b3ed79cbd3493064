package processor

import (
	"context"
	"sync"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

// shelf holds the published catalog for a processor's lanes, so that it is parsed once.
type shelf struct {
	mu      sync.Mutex
	edition *Edition
	// past defines nothing, and has followed each catalog that was used before.
	past catalog.Catalog
	// settled is the version up to which past has followed all that ever will be in force.
	settled int64
	parser  parser
}

// LoadPublished parses the catalog in force, so that no partition waits for that once it is assigned.
// Lanes meet any failure again, and report it.
func (p *Processor) LoadPublished(ctx context.Context) {
	controls, err := store.ReadControls(ctx, p.config.Store)
	if err != nil || controls.Catalog == 0 || p.config.KeepsToFile {
		return
	}
	if edition, err := p.shelf.load(ctx, p.config.Store, &controls, p.config.Catalog().Past); err == nil {
		p.config.Logger.Info().Str("hash", edition.Hash).Msg("the published catalog is ready")
	}
}

// load returns the version in force. earlier is what the processor used or recalled until then.
func (s *shelf) load(ctx context.Context, db store.Store, controls *state.Controls, earlier *catalog.Catalog) (*Edition, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.edition != nil && s.edition.Hash == controls.CatalogHash {
		return s.edition, nil
	}
	if earlier != nil {
		s.past.Follow(earlier)
	}
	if err := s.catchUp(ctx, db, controls); err != nil {
		return nil, err
	}
	version, err := store.ReadCatalogVersion(ctx, db, controls.Catalog)
	if err != nil {
		return nil, err
	}
	edition, err := s.parser.take(ctx, db, version.Parts)
	if err != nil {
		return nil, err
	}
	edition.Follow(&s.past)
	s.edition = edition
	return edition, nil
}

// catchUp follows the versions that came and went unseen, since they may have bound something. It
// saves them too, which restores them after a replay.
func (s *shelf) catchUp(ctx context.Context, db store.Store, controls *state.Controls) error {
	for number := s.settled + 1; number <= controls.Published; number++ {
		version, err := store.ReadCatalogVersion(ctx, db, number)
		if err != nil {
			return err
		}
		if version.Used && version.Hash != controls.CatalogHash && !s.past.Follows(version.Hash) {
			missed, err := s.parser.take(ctx, db, version.Parts)
			if err == nil {
				err = db.SaveCatalog(ctx, missed.Hash, missed.Text)
			}
			if err != nil {
				return err
			}
			s.past.Follow(missed.Catalog)
		}
		if number == s.settled+1 && version.ExpiresAt == nil && version.Hash != controls.CatalogHash {
			s.settled = number
		}
	}
	return nil
}
