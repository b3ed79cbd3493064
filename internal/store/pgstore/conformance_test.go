package pgstore_test

import (
	"testing"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/store/pgstore"
	"github.com/satchel/satchel/internal/store/storetest"
)

func newStore(t *testing.T) *pgstore.Store {
	pool, schema := testenv.Postgres(t)
	return pgstore.New(pool, schema, pgstore.NewMetrics(nil))
}

func TestConformanceOnPostgres(t *testing.T) {
	t.Parallel()
	storetest.Run(t, newStore(t))
}

func TestReadsOnPostgres(t *testing.T) {
	t.Parallel()
	storetest.RunReads(t, newStore(t))
}
