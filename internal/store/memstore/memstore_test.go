package memstore_test

import (
	"testing"

	"github.com/satchel/satchel/internal/store/memstore"
	"github.com/satchel/satchel/internal/store/storetest"
)

func TestConformance(t *testing.T) { storetest.Run(t, memstore.New()) }
