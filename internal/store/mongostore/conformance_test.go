package mongostore_test

import (
	"testing"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/store/mongostore"
	"github.com/satchel/satchel/internal/store/storetest"
)

func TestConformanceOnMongo(t *testing.T) { storetest.Run(t, mongostore.New(testenv.Mongo(t))) }

func TestReadsOnMongo(t *testing.T) { storetest.RunReads(t, mongostore.New(testenv.Mongo(t))) }
