package views_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
	"github.com/satchel/satchel/pkg/projection/views"
)

func TestMongoTTLsFollowTheirSettings(t *testing.T) {
	t.Parallel()
	d, s := newDirect(t, views.Audit(0), views.Economy(48*time.Hour)), newScript(time.Second)
	s.grant("p1", "currency:gold", 1)
	d.apply(s.events)
	// expiring returns a TTL index's seconds, and how many documents have a date in its field.
	expiring := func(view string, table query.Table) (seconds int32, documents int64) {
		collection := d.collection(view, table)
		indexes, err := collection.Indexes().ListSpecifications(t.Context())
		require.NoError(t, err)
		for _, index := range indexes {
			if index.ExpireAfterSeconds != nil {
				seconds = *index.ExpireAfterSeconds
				documents, err = collection.CountDocuments(t.Context(), bson.M{index.KeysDocument.Index(0).Key(): bson.M{"$type": "date"}})
				require.NoError(t, err)
			}
		}
		return seconds, documents
	}
	seconds, documents := expiring(query.EconomyView, query.SeriesTable)
	require.EqualValues(t, 48*3600, seconds)
	require.EqualValues(t, 3, documents, "the flow, supply and activity of one minute")

	for _, ttl := range []time.Duration{time.Hour, 2 * time.Hour, 0} {
		d.prepare(views.Audit(ttl))
		seconds, documents := expiring(query.AuditView, query.RunsTable)
		require.EqualValues(t, ttl.Seconds(), seconds)
		require.Equal(t, ttl > 0, documents == 1)
	}
}

func TestAWalkThatOutgrowsMongoDBsMemoryIsRefused(t *testing.T) {
	t.Parallel()
	d := newDirect(t, views.Transfers())
	// A few padded edges stand in for the half a million that would fill the walk's 100 MB.
	padding := make([]byte, 8<<20)
	for i := range 14 {
		edge := bson.M{"from": "player:hub", "to": fmt.Sprint("player:", i), "padding": padding}
		_, err := d.collection(query.TransfersView, query.EdgesTable).InsertOne(t.Context(), edge)
		require.NoError(t, err)
	}
	_, err := d.Transfers(withPatience(t), query.TransferQuery{Account: "player:hub"})
	require.ErrorIs(t, err, query.ErrBadQuery)
	require.ErrorContains(t, err, "fewer hops")
}

func TestAPlainStepInMongoHasOnlyTheFieldsOfFormatOne(t *testing.T) {
	t.Parallel()
	d, s := newDirect(t, views.Provenance()), newScript(time.Second)
	s.change(events.Instance{InstanceID: "i"}, 1)
	d.apply(s.events)
	var step struct{ Instance bson.D }
	require.NoError(t, d.collection(query.ProvenanceView, query.StepsTable).FindOne(t.Context(), bson.M{}).Decode(&step))
	var fields []string
	for _, field := range step.Instance {
		fields = append(fields, field.Key)
	}
	require.Equal(t, []string{"instanceid", "templateid", "owner", "location", "upgradelevel", "durability", "affixes", "locked", "bound"}, fields)
}
