package mongostore_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/store/mongostore"
	"github.com/satchel/satchel/internal/store/storetest"
)

func TestConformanceOnMongo(t *testing.T) { storetest.Run(t, mongostore.New(testenv.Mongo(t))) }

func TestReadsOnMongo(t *testing.T) { storetest.RunReads(t, mongostore.New(testenv.Mongo(t))) }

func TestMongoTellsADatabaseThatIsBeingPreparedFromOneHalfRestored(t *testing.T) {
	db := testenv.Mongo(t)
	_, err := db.Collection("published").InsertOne(t.Context(), bson.M{"_id": 0, "position": 0, "offset": 0})
	require.NoError(t, err)
	none, err := mongostore.New(db).Partitions(t.Context())
	require.NoError(t, err)
	require.Empty(t, none)

	_, err = db.Collection("published").InsertOne(t.Context(), bson.M{"_id": 1, "position": 7, "offset": 6})
	require.NoError(t, err)
	_, err = mongostore.New(db).Partitions(t.Context())
	require.ErrorContains(t, err, "half restored")
}
