package mongostore

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/events"
)

func TestHandEncodedDocumentsEqualReflectedOnes(t *testing.T) {
	at := time.UnixMilli(1_700_000_000_123).UTC()
	profile := state.Profile{
		PlayerID: "a.b", Partition: 3, Version: 1 << 40, Level: 1 << 33, AccountID: "$x", BagSlots: 7, UpdatedAt: at,
		Restriction: &state.Restriction{Scope: "all", Since: at}, Broadcasts: &state.BroadcastMark{Seen: 9, Waiting: []int64{2, 7}},
		Debts:      map[string]int64{"item:a.b": 3},
		Regen:      map[string]int64{"gem": 1 << 40},
		Currencies: map[string]int64{"gold": 5, "gem": 1 << 52}, Equipment: map[string]string{"weapon": "i1", "helmet": "i2"},
	}
	slot := events.Slot{Slot: 101, TemplateID: "치유", Quantity: 1, InstanceID: "i3"}
	chunk := state.Chunk{PlayerID: "a.b", Partition: 3, Index: 1, Version: 9, UpdatedAt: at, Slots: []events.Slot{slot, {Slot: 102, TemplateID: "t", Quantity: 99}}}
	for _, sample := range []reflect.Value{reflect.ValueOf(profile), reflect.ValueOf(chunk), reflect.ValueOf(slot)} {
		for field, value := range sample.Fields() {
			require.False(t, value.IsZero(), "a new field, %s, needs a sample here and a line in its encoder", field.Name)
		}
	}
	// Few players have a restriction, so reflection writes those.
	common := profile
	common.Restriction = nil
	for _, p := range []state.Profile{profile, common, {Broadcasts: &state.BroadcastMark{Seen: 1}}, {PlayerID: "p", Currencies: map[string]int64{}}} {
		requireReflected(t, p, profileImage)
	}
	for _, c := range []state.Chunk{chunk, {PlayerID: "p", Slots: []events.Slot{}}} {
		requireReflected(t, c, chunkImage)
	}

	stored, err := chunkImage(chunk)
	require.NoError(t, err)
	var loaded loadedChunk
	require.NoError(t, bson.Unmarshal(stored.body, &loaded))
	require.Equal(t, chunk, state.Chunk(loaded))
}

func TestAChunkEditedByHandIsReadOrRefusedByName(t *testing.T) {
	load := func(text string) (loaded loadedChunk, err error) {
		var document bson.Raw
		require.NoError(t, bson.UnmarshalExtJSON([]byte(text), false, &document))
		return loaded, bson.Unmarshal(document, &loaded)
	}
	loaded, err := load(`{"note": "by hand", "version": 2.0, "slots": [{"quantity": 5, "slot": 1.0, "note": null}]}`)
	require.NoError(t, err)
	require.Equal(t, loadedChunk{Version: 2, Slots: []events.Slot{{Slot: 1, Quantity: 5}}}, loaded)

	for text, field := range map[string]string{
		`{"version": "2"}`: "version", `{"slots": {}}`: "slots", `{"slots": [7]}`: "slots", `{"slots": [{"quantity": 1.5}]}`: "slots",
	} {
		_, err := load(text)
		require.ErrorContains(t, err, field, text)
	}
}

func requireReflected[T any](t *testing.T, document T, imageOf func(T) (image, error)) {
	t.Helper()
	got, err := imageOf(document)
	require.NoError(t, err)
	want, err := newImage(got.collection, got.id, got.versionField, &document)
	require.NoError(t, err)
	require.Equal(t, want, got)
}
