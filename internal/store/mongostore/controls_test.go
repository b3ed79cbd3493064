package mongostore_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"github.com/satchel/satchel/internal/app/servers"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/store/mongostore"
)

// The fail point holds the majority snapshot back, as it can be on a primary that has just been elected.
func TestMongoNeverGivesControlsFromAnOldMajoritySnapshot(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	server, err := servers.StartMongo(ctx, servers.MongoConfig{Dir: t.TempDir(), Args: []string{"--setParameter", "enableTestCommands=1"}})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	client, err := mongo.Connect(options.Client().ApplyURI(server.URI))
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Disconnect(ctx) })
	db := client.Database("satchel_state")
	write := func(version int64, concern *writeconcern.WriteConcern) {
		collection := db.Collection(state.KindControls.Collection(), options.Collection().SetWriteConcern(concern))
		_, err := collection.ReplaceOne(ctx, bson.M{"_id": state.ControlsKey.ID}, bson.M{"version": version}, options.Replace().SetUpsert(true))
		require.NoError(t, err)
	}
	holdBack := func(mode string) {
		require.NoError(t, server.Members[0].Run(ctx, bson.D{{Key: "configureFailPoint", Value: "disableSnapshotting"}, {Key: "mode", Value: mode}}).Err())
	}
	s := mongostore.New(db)
	write(1, writeconcern.Majority())
	holdBack("alwaysOn")
	write(2, writeconcern.W1())

	old, err := s.Documents(ctx, []state.Key{state.ControlsKey})
	require.NoError(t, err)
	require.EqualValues(t, 1, old[0].Meta().Version, "other reads see the old snapshot")
	brief, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	if controls, err := store.ReadControls(brief, s); err == nil {
		require.EqualValues(t, 2, controls.Version)
	}

	holdBack("off")
	controls, err := store.ReadControls(ctx, s)
	require.NoError(t, err)
	require.EqualValues(t, 2, controls.Version)
}
