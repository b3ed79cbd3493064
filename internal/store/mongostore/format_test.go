package mongostore_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/store/mongostore"
)

func TestMongoFinishesAnInterruptedUpgradeBeforeAnyoneUsesTheFormat(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), testenv.Mongo(t)
	s, old := mongostore.New(db), store.Settings{Format: format.One, Partitions: 2}
	_, err := s.Prepare(ctx, old)
	require.NoError(t, err)
	require.NoError(t, s.TakeOver(ctx, []int{0, 1}, "old", format.One))
	_, err = db.Collection("settings").UpdateByID(ctx, "settings", bson.M{"$set": bson.M{"format": format.Two}})
	require.NoError(t, err)
	// count uses the first release's conditions for a commit and for a takeover.
	count := func() int64 {
		open, err := db.Collection("partitions").CountDocuments(ctx, bson.M{"$or": []bson.M{{"token": "old"}, {"replaying": false}}})
		require.NoError(t, err)
		return open
	}
	require.EqualValues(t, 2, count())

	settings, err := s.Prepare(ctx, old)
	require.NoError(t, err)
	require.Equal(t, format.Two, settings.Format)
	require.Zero(t, count())

	require.NoError(t, s.BeginReplay(ctx, []int{0}, "replay"))
	require.NoError(t, s.EndReplay(ctx, "replay", []store.Partition{{Number: 0}}))
	require.Zero(t, count(), "a replay lets the first release back in")
}
