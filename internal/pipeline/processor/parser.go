package processor

import (
	"context"
	"slices"
	"sync"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/store"
)

// keptParses has room for the catalog that is coming, the next that is scheduled and one more.
const keptParses = 3

// parser parses a catalog once for a whole processor, which takes seconds if it is long. It knows
// a text by the ids of its parts.
type parser struct {
	mu sync.Mutex
	// kept has the one last asked for at its end.
	kept []*parse
}

type parse struct {
	parts  []string
	text   []byte
	result func() (*catalog.Catalog, error)
}

// parse waits for whoever is parsing the same text.
func (p *parser) parse(parts []string, text []byte) (*catalog.Catalog, error) {
	p.mu.Lock()
	one := p.remove(parts)
	if one == nil {
		one = newParse(parts, text)
	}
	if p.kept = append(p.kept, one); len(p.kept) > keptParses {
		p.kept = slices.Delete(p.kept, 0, 1)
	}
	p.mu.Unlock()
	return one.result()
}

// take is for a caller that will change the catalog, which no later caller may then share. It reads
// only a text that is not kept.
func (p *parser) take(ctx context.Context, db store.DocumentReader, parts []string) (*Edition, error) {
	p.mu.Lock()
	one := p.remove(parts)
	p.mu.Unlock()
	if one == nil {
		text, err := store.ReadCatalogText(ctx, db, parts)
		if err != nil {
			return nil, err
		}
		one = newParse(parts, text)
	}
	parsed, err := one.result()
	return &Edition{Catalog: parsed, Text: one.text}, err
}

func newParse(parts []string, text []byte) *parse {
	return &parse{parts, text, sync.OnceValues(func() (*catalog.Catalog, error) { return catalog.ParseStored(text) })}
}

func (p *parser) remove(parts []string) *parse {
	for i, one := range p.kept {
		if slices.Equal(one.parts, parts) {
			p.kept = slices.Delete(p.kept, i, i+1)
			return one
		}
	}
	return nil
}

// parseAhead spares the lanes a wait. They never go on under an old catalog, so whatever it misses
// they parse themselves.
func (p *Processor) parseAhead(ctx context.Context, controlsChanged <-chan struct{}) {
	var seen int64
	for {
		select {
		case <-ctx.Done():
			return
		case <-controlsChanged:
		}
		version, err := p.parseComing(ctx, seen)
		if seen = version; err != nil && ctx.Err() == nil {
			p.config.Logger.Warn().Err(err).Msg("a coming catalog was not parsed ahead")
		}
	}
}

// parseComing returns the version of the controls that it has dealt with.
func (p *Processor) parseComing(ctx context.Context, seen int64) (int64, error) {
	db := p.config.Store
	controls, err := store.ReadControls(ctx, db)
	if err != nil || controls.Version == seen {
		return seen, err
	}
	coming := [][]string{controls.Coming}
	if len(controls.Schedule) > 0 && !p.config.KeepsToFile {
		next, err := store.ReadCatalogVersion(ctx, db, controls.Schedule[0].Catalog)
		if err != nil {
			return seen, err
		}
		coming = append(coming, next.Parts)
	}
	for _, parts := range coming {
		if len(parts) == 0 {
			continue
		}
		text, err := store.ReadCatalogText(ctx, db, parts)
		if err != nil {
			return seen, err
		}
		// A faulty one is for admin.publish to report.
		if parsed, err := p.shelf.parser.parse(parts, text); err == nil {
			p.config.Logger.Info().Str("hash", parsed.Hash).Msg("a coming catalog is ready")
		}
	}
	return controls.Version, nil
}
