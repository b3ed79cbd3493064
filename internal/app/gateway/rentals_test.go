package gateway_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/state"
	harness "github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func TestTheSweeperEndsRentalsAndPropertiesAreShown(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "catalog.yaml")
	require.NoError(t, os.WriteFile(path, []byte(`
equipmentSlots: [hand]
items: {loan: {expiresAfterSeconds: 1, equipment: {slot: hand}}, lease: {expiresAfterSeconds: 3600, equipment: {slot: hand}}}`), 0o600))
	env := testenv.New(t, 1)
	env.Start(t, "processor", "--catalog", path)
	r, namespace := startGateway(t, env, "--command-timeout=2m", "--query-timeout=2m"), harness.On(t, env)

	lease := namespace.Apply(t, "p1", commands.Grant(client.Items("lease", 1))).Changed.Instances[0]
	const properties = `{"$a.b":[-1,"two\nlines"],"durability":-1}`
	namespace.Apply(t, "p1", commands.ItemSetProperties{InstanceID: lease.InstanceID, Properties: []byte(properties)})
	loans := namespace.Apply(t, "p1", client.Batch("p1",
		commands.Grant(client.Items("loan", 1)), commands.MailGrant{Goods: client.Items("loan", 1)}).Payload).Created.Instances
	require.Len(t, loans, 2)
	for _, id := range loans {
		require.Eventually(t, func() bool {
			instance, err := store.Find[*state.Instance](t.Context(), namespace.Store, id)
			return err == nil && instance != nil && instance.Owner == "sink:expiry"
		}, 2*time.Minute, 50*time.Millisecond)
	}
	// Its result follows the sweeper's events on the topic.
	require.EqualValues(t, 5, namespace.Apply(t, "p1", commands.PlayerUpdate{Level: new(2)}).Version)

	shown := read[events.Instance](t, r, "/v1/instances/{instanceId}", "instanceId", lease.InstanceID)
	require.JSONEq(t, properties, string(shown.Properties))
	require.WithinDuration(t, *lease.ExpiresAt, *shown.ExpiresAt, 0)

	report, problems, status := env.CLI(t, "", "verify")
	require.Zero(t, status, report+problems)
	before := namespace.State(t)
	namespace.MustReplay(t)
	require.Equal(t, before, namespace.State(t))
}
