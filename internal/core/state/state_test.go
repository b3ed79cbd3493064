package state_test

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func event(version int64, effects state.Effects) *state.Event {
	e := &state.Event{Envelope: events.Envelope{Subject: "p1", Time: noon}}
	e.Data.SchemaVersion, e.Data.Partition, e.Data.Position, e.Data.Version = events.SchemaVersion, 2, 7, version
	e.Data.Replay.Effects = effects
	return e
}

func world() (*state.World, *state.Player) {
	w, p := state.NewWorld(), state.NewPlayer("p1", 2)
	w.AddPlayer(p)
	return w, p
}

func mail(id string, sequence, version int64, status state.Status) *state.Mail {
	return &state.Mail{
		Escrow:   state.Escrow{ID: id, Status: status, From: "p2", To: "p1", CreatedAt: noon},
		Sequence: sequence, Stamp: state.Stamp{Version: version},
	}
}

func TestChangesHoldOnlyWhatChangedAndStayAsTheyWere(t *testing.T) {
	stack := func(slot int, quantity int64) events.Slot {
		return events.Slot{Slot: slot, TemplateID: "ore", Quantity: quantity}
	}
	first, p := world()
	first.Apply(event(1, state.Effects{Slots: []events.Slot{stack(0, 1), stack(950, 1)}, Counters: map[string]int64{"c": 1}}))
	earlier := first.Changes()

	second := state.NewWorld()
	second.AddPlayer(p)
	second.Apply(event(2, state.Effects{Slots: []events.Slot{stack(950, 2)}}))
	second.Apply(event(3, state.Effects{Slots: []events.Slot{{Slot: 950}}}))
	second.Apply(event(3, state.Effects{}))

	changes := second.Changes()
	require.Equal(t, []state.Change[state.Chunk]{
		{Image: state.Chunk{PlayerID: "p1", Partition: 2, Index: 9, Version: 3, UpdatedAt: noon}, Was: 1},
	}, changes.Chunks)
	require.EqualValues(t, 1, changes.Profiles[0].Was)
	require.Empty(t, changes.Counters)
	require.Equal(t, []events.Slot{stack(950, 1)}, earlier.Chunks[1].Image.Slots)
	require.Len(t, p.Owned().Chunks, 2)
	require.Equal(t, p.Owned(), state.LoadPlayer(p.Owned()).Owned())
	require.Greater(t, p.Weight(), state.NewPlayer("p1", 2).Weight())
}

func TestTheIndexFollowsInstancesThatSwap(t *testing.T) {
	gear := func(slot int, id string) events.Slot {
		return events.Slot{Slot: slot, TemplateID: "sword", Quantity: 1, InstanceID: id}
	}
	w, p := world()
	w.Apply(event(1, state.Effects{Slots: []events.Slot{gear(0, "a"), gear(1, "b"), gear(2, "c")}}))
	w.Apply(event(2, state.Effects{Slots: []events.Slot{gear(0, "b"), gear(1, "a"), {Slot: 2}}}))
	for id, want := range map[string]int{"a": 1, "b": 0} {
		slot, ok := p.Bag().SlotOf(id)
		require.True(t, ok)
		require.Equal(t, want, slot)
	}
	_, ok := p.Bag().SlotOf("c")
	require.False(t, ok)
}

func TestTotalsPastInt64DoNotWrap(t *testing.T) {
	var filled, emptied []events.Slot
	for n := range 3000 {
		filled = append(filled, events.Slot{Slot: n, TemplateID: "dust", Quantity: commands.MaxAmount})
		emptied = append(emptied, events.Slot{Slot: n})
	}
	w, p := world()
	w.Apply(event(1, state.Effects{Slots: filled}))
	require.EqualValues(t, int64(math.MaxInt64), p.Bag().Held("dust"))
	w.Apply(event(2, state.Effects{Slots: emptied[1:]}))
	require.EqualValues(t, int64(commands.MaxAmount), p.Bag().Held("dust"))
}

func TestUnmetDropsWhatIsKnownOrRepeated(t *testing.T) {
	absent, written, unknown := state.Key{Kind: state.KindMail, ID: "a"}, state.Key{Kind: state.KindMail, ID: "w"}, state.Key{Kind: state.KindTrade, ID: "a"}
	listing := state.Listing{Kind: state.KindOrder, PlayerID: "p1"}
	w, _ := world()
	w.Load(state.Needs{Documents: []state.Key{absent}, Inboxes: []state.Inbox{{PlayerID: "whole", Limit: 2}, {PlayerID: "part", Limit: 1}}},
		state.Found{Inboxes: [][]*state.Mail{nil, {mail("m", 1, 1, state.Open)}}})
	w.Apply(event(1, state.Effects{Images: state.Images{Mail: []*state.Mail{mail("w", 2, 1, state.Open)}}}))
	require.Equal(t,
		state.Needs{Documents: []state.Key{unknown}, Inboxes: []state.Inbox{{PlayerID: "part", Limit: 9}}, Listings: []state.Listing{listing}},
		w.Unmet(state.Needs{
			Documents: []state.Key{absent, written, unknown, unknown},
			Inboxes:   []state.Inbox{{PlayerID: "whole", Limit: 9}, {PlayerID: "part", Limit: 1}, {PlayerID: "part", Limit: 9}, {PlayerID: "part", Limit: 5}},
			Listings:  []state.Listing{listing, listing},
		}))
}

func TestLoadingKeepsWhatTheBatchWrote(t *testing.T) {
	w, _ := world()
	claimed, fresh := mail("a", 1, 2, state.Claimed), mail("d", 4, 1, state.Open)
	w.Apply(event(1, state.Effects{Images: state.Images{Mail: []*state.Mail{claimed, fresh}}}))
	a, b, c := mail("a", 1, 1, state.Open), mail("b", 2, 1, state.Open), mail("c", 3, 1, state.Open)
	sent := state.Listing{Kind: state.KindMail, PlayerID: "p2"}

	w.Load(state.Needs{Inboxes: []state.Inbox{{PlayerID: "p1", Limit: 2}}, Listings: []state.Listing{sent}},
		state.Found{Inboxes: [][]*state.Mail{{a, b}}, Listings: [][]string{{"a", "b", "c"}}})
	require.Equal(t, state.InboxView{Mail: []*state.Mail{b}, Loaded: 2}, w.Inbox("p1"), "d must wait behind c")
	ids, _ := w.Listed(sent)
	require.ElementsMatch(t, []string{"b", "c", "d"}, ids)

	w.Load(state.Needs{Inboxes: []state.Inbox{{PlayerID: "p1", Limit: 4}}}, state.Found{Inboxes: [][]*state.Mail{{a, b, c}}})
	require.Equal(t, state.InboxView{Mail: []*state.Mail{b, c, fresh}, Whole: true, Loaded: 4}, w.Inbox("p1"))
	document, _ := w.Document(a.Key())
	require.Same(t, claimed, document)
}

func TestEventsSurviveEncodingAndUsersCanReadThem(t *testing.T) {
	e := event(1, state.Effects{
		Currencies: map[string]int64{"gold": 0}, Equipment: map[string]string{"weapon": ""},
		Images: state.Images{Mail: []*state.Mail{mail("a", 1, 1, state.Open)}},
	})
	require.Equal(t, state.Stamp{Version: 1, WrittenBy: state.Origin{Partition: 2, Position: 7}, UpdatedAt: noon}, *e.Documents()[0].Meta())
	encoded, err := state.Encode(e)
	require.NoError(t, err)
	decoded, err := state.Decode(encoded)
	require.NoError(t, err)
	require.Equal(t, e, decoded)

	var public events.Event
	require.NoError(t, json.Unmarshal(encoded, &public))
	require.Equal(t, e.Envelope, public.Envelope)
	require.Contains(t, string(public.Data.Replay), `"effects"`)
}

func TestDecodeRefusesWhatApplyCouldNotFollow(t *testing.T) {
	for encoded, cause := range map[string]string{
		`{"data":{"schemaVersion":3,"version":"changed"}}`: "upgrade Satchel",
		`{"data":{}}`: "not a Satchel event",
		`garbage`:     "decoding an event",
		`{"data":{"schemaVersion":1,"replay":{"effects":{"slots":[{"slot":-1}]}}}}`:            "slot -1",
		`{"data":{"schemaVersion":1,"replay":{"effects":{"slots":[{"slot":9000000000000}]}}}}`: "slot 9000000000000",
		`{"data":{"schemaVersion":1,"replay":{"effects":{"mail":[null]}}}}`:                    "null",
	} {
		_, err := state.Decode([]byte(encoded))
		require.ErrorContains(t, err, cause)
	}
}
