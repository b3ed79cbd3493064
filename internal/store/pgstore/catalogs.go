package pgstore

import "context"

// SaveCatalog implements store.Store.
func (s *Store) SaveCatalog(ctx context.Context, hash string, text []byte) error {
	return s.write(ctx, func(t *trip) {
		t.add(`INSERT INTO NS.catalogs (hash, body, used_at) VALUES ($1, coalesce($2::bytea, ''), clock_timestamp())
			ON CONFLICT (hash) DO UPDATE SET used_at = excluded.used_at`, hash, text)
	})
}

// Catalog implements store.CatalogReader.
func (s *Store) Catalog(ctx context.Context, hash string) (text []byte, err error) {
	err = s.read(ctx, func(t *trip) { t.scan(t.add("SELECT body FROM NS.catalogs WHERE hash = $1", hash), &text) })
	return text, err
}

// LatestCatalog implements store.CatalogReader.
func (s *Store) LatestCatalog(ctx context.Context) (text []byte, err error) {
	err = s.read(ctx, func(t *trip) { t.scan(t.add("SELECT body FROM NS.catalogs ORDER BY used_at DESC LIMIT 1"), &text) })
	return text, err
}

// LatestCatalogHash implements store.CatalogReader.
func (s *Store) LatestCatalogHash(ctx context.Context) (hash string, err error) {
	err = s.read(ctx, func(t *trip) { t.scan(t.add("SELECT hash FROM NS.catalogs ORDER BY used_at DESC LIMIT 1"), &hash) })
	return hash, err
}

// EachCatalog implements store.Store.
func (s *Store) EachCatalog(ctx context.Context, visit func(text []byte)) error {
	return s.read(ctx, func(t *trip) {
		var text []byte
		t.each(t.add("SELECT body FROM NS.catalogs ORDER BY used_at"), []any{&text}, func() error {
			visit(text)
			return nil
		})
	})
}
