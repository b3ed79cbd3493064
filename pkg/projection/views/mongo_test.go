package views_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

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

// The first release indexed every attribute of a run, and wrote no signature.
func TestMongoFiltersAHistoryWhicheverReleaseIndexedOrWroteIt(t *testing.T) {
	t.Parallel()
	ours, theirs := []string{"history", "unsigned"}, []string{"player_1_attributes_1_last_-1_first_1"}
	d, s, ctx := newDirect(t, views.Audit(0)), newScript(query.AuditSpan), t.Context()
	runs := d.collection(query.AuditView, query.RunsTable)
	play := func() {
		applied := len(s.events)
		s.grant("p1", "currency:gem", 1)
		for range 200 {
			s.grant("p1", "currency:gold", 1)
		}
		d.apply(s.events[applied:])
	}
	findGems := func(want int) {
		page, err := d.Audit(ctx, query.AuditQuery{Player: "p1", Asset: "currency:gem"})
		require.NoError(t, err)
		require.Len(t, page.Entries, want)
	}
	indexesOncePrepared := func() (names []string) {
		d.prepare(views.Audit(0))
		indexes, err := runs.Indexes().ListSpecifications(ctx)
		require.NoError(t, err)
		for _, index := range indexes[1:] {
			names = append(names, index.Name)
		}
		return names
	}

	play()
	require.ElementsMatch(t, ours, indexesOncePrepared())
	d.checkPlans(t, func() { findGems(1) })

	_, err := runs.UpdateMany(ctx, bson.M{}, bson.A{bson.M{"$project": bson.M{"player": 1, "attributes": 1, "first": 1, "last": 1, "time": 1, "entries": 1}}})
	require.NoError(t, err)
	play()
	findGems(2)

	require.NoError(t, runs.Indexes().DropAll(ctx))
	_, err = runs.Indexes().CreateOne(ctx, mongo.IndexModel{Keys: bson.D{
		{Key: "player", Value: 1}, {Key: "attributes", Value: 1}, {Key: "last", Value: -1}, {Key: "first", Value: 1},
	}})
	require.NoError(t, err)
	require.Equal(t, theirs, indexesOncePrepared())
	d.checkPlans(t, func() { findGems(2) })
	_, err = runs.DeleteMany(ctx, bson.M{})
	require.NoError(t, err)
	require.Equal(t, theirs, indexesOncePrepared(), "though it is empty")

	require.NoError(t, runs.Indexes().DropAll(ctx))
	require.ElementsMatch(t, ours, indexesOncePrepared())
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
