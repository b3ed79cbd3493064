package rules_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
)

const partitions = 3

// partitionOf spreads p1, p2 and p3 over the partitions.
func partitionOf(playerID string) int { return int(playerID[len(playerID)-1]) % partitions }

// input is a record and the circumstances in which it is decided.
type input struct {
	record      []byte
	now, sentAt time.Time
	caughtUpAt  time.Time
	catalog     *catalog.Catalog
}

// game drives the rules as a processor does, with maps for a database.
type game struct {
	t           testing.TB
	catalog     *catalog.Catalog
	catalogText string
	now         time.Time
	// backlog is how long records wait before they are decided.
	backlog time.Duration
	// caughtUpAt is when the processor last found nothing waiting.
	caughtUpAt time.Time

	cache     map[string]*state.Player
	stored    stored
	positions [partitions]int64
	inputs    []input
	encoded   [][]byte
	// ledger holds each request's place in encoded.
	ledger map[state.Request]int
	books  books
	// misses counts the decisions that asked for something which Needs did not foresee.
	misses int
	// deciding is the time that try has spent in the rules, for benchmarks.
	deciding time.Duration
	// unforeseen has those of lone commands. How deep a claim must search cannot be foreseen.
	unforeseen []string
}

func newGame(t testing.TB) *game {
	t.Helper()
	c, text, err := catalog.Read("")
	require.NoError(t, err)
	return &game{
		t: t, catalog: c, catalogText: string(text), now: time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC),
		cache: map[string]*state.Player{}, stored: newStored(), books: books{}, ledger: map[state.Request]int{},
	}
}

func (g *game) useCatalog(text string) {
	g.t.Helper()
	c, err := catalog.Parse([]byte(text))
	require.NoError(g.t, err)
	g.catalog, g.catalogText = c, text
}

func (g *game) useExample(name string) {
	g.t.Helper()
	_, text, err := catalog.Read("../../../examples/" + name + ".catalog.yaml")
	require.NoError(g.t, err)
	g.useCatalog(string(text))
}

// addTable adds a loot table whose entries are equally likely.
func (g *game) addTable(id string, rolls int, gives []commands.Goods) {
	g.t.Helper()
	c, err := catalog.Parse([]byte("loot: {t: {entries: [" + strings.Repeat("{weight: 1},", len(gives)) + "]}}"))
	require.NoError(g.t, err)
	table := c.Loot["t"]
	for i, prize := range table.Prizes() {
		prize.Gives = gives[i]
	}
	table.Rolls, g.catalog.Loot[id] = rolls, table
}

func (g *game) patch(old, replacement string) {
	g.t.Helper()
	require.Contains(g.t, g.catalogText, old)
	g.useCatalog(strings.Replace(g.catalogText, old, replacement, 1))
}

func (g *game) requestID(commandType string) string {
	if commandType == (intake.Expire{}).CommandType() {
		return fmt.Sprint(intake.SweeperPrefix, len(g.inputs))
	}
	return fmt.Sprint("r", len(g.inputs))
}

func (g *game) send(playerID string, payload commands.Payload) *state.Event {
	g.t.Helper()
	return g.sendCommand(commands.Command{PlayerID: playerID, Payload: payload})
}

func (g *game) sendCommand(command commands.Command) *state.Event {
	g.t.Helper()
	command.RequestID, command.Actor, command.Reason = g.requestID(command.Payload.CommandType()), "gm", "test"
	record, err := command.MarshalJSON()
	require.NoError(g.t, err)
	return g.sendRecord(record)
}

// must sends a command that has to apply.
func (g *game) must(playerID string, payload commands.Payload) *state.Event {
	g.t.Helper()
	e := g.send(playerID, payload)
	require.Nil(g.t, e.Data.Error)
	return e
}

func (g *game) sendRecord(record []byte) *state.Event {
	g.t.Helper()
	return g.commit([]input{{record, g.now, g.now.Add(-g.backlog), g.caughtUpAt, g.catalog}})[0]
}

// commit decides inputs in one world and stores its changes.
func (g *game) commit(inputs []input) (decided []*state.Event) {
	g.t.Helper()
	w := state.NewWorld()
	var requests []*intake.Request
	for _, in := range inputs {
		r, err := rules.Parse(in.record)
		require.NoError(g.t, err)
		requests = append(requests, r)
		w.AddPlayer(g.player(r.PlayerID))
	}
	for loading := true; loading; {
		loading = false
		for i, r := range requests {
			loading = g.load(w, rules.Needs(w, r, inputs[i].catalog)) || loading
		}
	}
	for i, r := range requests {
		decided = append(decided, g.decide(w, r, inputs[i]))
	}
	g.stored.save(g.t, w.Changes())
	return decided
}

func (g *game) player(id string) *state.Player {
	if g.cache[id] == nil {
		g.cache[id] = g.stored.player(id)
	}
	return g.cache[id]
}

func (g *game) load(w *state.World, needs state.Needs) bool {
	if needs = w.Unmet(needs); needs.Empty() {
		return false
	}
	found := g.stored.find(needs)
	found.Answers = make([]*state.Event, len(needs.Answers))
	for i, request := range needs.Answers {
		if n, ok := g.ledger[request]; ok {
			var err error
			found.Answers[i], err = state.Decode(g.encoded[n])
			require.NoError(g.t, err)
		}
	}
	w.Load(needs, found)
	return true
}

func (g *game) decide(w *state.World, r *intake.Request, in input) *state.Event {
	g.t.Helper()
	partition := partitionOf(r.PlayerID)
	g.positions[partition]++
	setting := rules.Setting{
		Format: format.Latest, Namespace: "satchel", Catalog: in.catalog, Secret: []byte("secret"), Now: in.now, SentAt: in.sentAt, CaughtUpAt: in.caughtUpAt,
		Origin: state.Origin{Partition: partition, Position: g.positions[partition]}, Log: "log", Offset: g.positions[partition] - 1,
		Controls: g.controls(w),
	}
	// Nothing foresees a search of the inbox, or what it finds.
	for searched := false; ; {
		decision, err := rules.Decide(w, r, setting)
		require.NoError(g.t, err)
		if decision.Event == nil {
			searched = searched || len(decision.Missing.Inboxes) > 0
			if g.misses++; r.Type != "batch" && !searched {
				g.unforeseen = append(g.unforeseen, string(in.record))
			}
			require.True(g.t, g.load(w, decision.Missing), "Decide asked for what was already loaded")
			continue
		}
		require.LessOrEqual(g.t, len(decision.Encoded), 512<<10)
		w.Apply(decision.Event)
		g.ledger[state.Request{PlayerID: r.PlayerID, ID: r.CanonicalID}] = len(g.encoded)
		g.inputs, g.encoded = append(g.inputs, in), append(g.encoded, decision.Encoded)
		g.books.post(g.t, r.PlayerID, decision.Event.Data.Postings)
		return decision.Event
	}
}

// try decides a command against the stored state, and keeps nothing. Work covers every round of loading.
func (g *game) try(playerID string, payload commands.Payload, secret string) rules.Decision {
	g.t.Helper()
	record, err := commands.Command{RequestID: g.requestID(payload.CommandType()), PlayerID: playerID, Payload: payload, Actor: "gm", Reason: "test"}.MarshalJSON()
	require.NoError(g.t, err)
	r, err := rules.Parse(record)
	require.NoError(g.t, err)
	w := state.NewWorld()
	w.AddPlayer(g.player(playerID))
	for loading := true; loading; {
		loading = g.load(w, rules.Needs(w, r, g.catalog))
	}
	setting := rules.Setting{
		Format: format.Latest, Namespace: "satchel", Catalog: g.catalog, Secret: []byte(secret), Now: g.now,
		Origin: state.Origin{Partition: partitionOf(playerID), Position: g.positions[partitionOf(playerID)] + 1},
	}
	for work := 0; ; {
		start := time.Now()
		decision, err := rules.Decide(w, r, setting)
		g.deciding += time.Since(start)
		require.NoError(g.t, err)
		if work += decision.Work; decision.Event != nil {
			require.LessOrEqual(g.t, len(decision.Encoded), 512<<10)
			decision.Work = work
			return decision
		}
		require.True(g.t, g.load(w, decision.Missing), "Decide asked for what was already loaded")
	}
}

// stored knows only what Changes has reported.
type stored struct {
	Players   map[string]state.Owned
	Documents map[state.Key]state.Document
}

func newStored() stored { return stored{map[string]state.Owned{}, map[state.Key]state.Document{}} }

func (s stored) player(id string) *state.Player {
	if owned, ok := s.Players[id]; ok {
		return state.LoadPlayer(owned)
	}
	return state.NewPlayer(id, partitionOf(id))
}

func (s stored) save(t testing.TB, changes state.Changes) {
	t.Helper()
	for _, change := range changes.Profiles {
		owned := s.Players[change.Image.PlayerID]
		require.Equal(t, owned.Profile.Version, change.Was)
		owned.Profile = change.Image
		s.Players[change.Image.PlayerID] = owned
	}
	for _, change := range changes.Chunks {
		owned := s.Players[change.Image.PlayerID]
		was := upsert(&owned.Chunks, change.Image, func(a, b state.Chunk) int { return a.Index - b.Index })
		require.Equal(t, was.Version, change.Was)
		s.Players[change.Image.PlayerID] = owned
	}
	for _, change := range changes.Counters {
		owned := s.Players[change.Image.PlayerID]
		was := upsert(&owned.Counters, change.Image, func(a, b state.Counter) int { return strings.Compare(a.Name, b.Name) })
		require.Equal(t, was.Version, change.Was)
		s.Players[change.Image.PlayerID] = owned
	}
	for _, change := range changes.Shared {
		var was int64
		if old := s.Documents[change.Image.Key()]; old != nil {
			was = old.Meta().Version
		}
		require.Equal(t, was, change.Was)
		s.Documents[change.Image.Key()] = change.Image
	}
}

func upsert[T any](sorted *[]T, value T, compare func(a, b T) int) (old T) {
	if i, ok := slices.BinarySearchFunc(*sorted, value, compare); ok {
		old, (*sorted)[i] = (*sorted)[i], value
	} else {
		*sorted = slices.Insert(*sorted, i, value)
	}
	return old
}

func (s stored) find(needs state.Needs) (found state.Found) {
	for _, key := range needs.Documents {
		if document := s.Documents[key]; document != nil {
			found.Documents = append(found.Documents, document)
		}
	}
	for _, inbox := range needs.Inboxes {
		mail := slices.DeleteFunc(s.inbox(inbox.PlayerID), func(m *state.Mail) bool { return !inbox.Room.Fits(m) })
		found.Inboxes = append(found.Inboxes, mail[:min(len(mail), inbox.Limit)])
	}
	for _, listing := range needs.Listings {
		var ids []string
		for key, document := range s.Documents {
			if listing.Has(document) {
				ids = append(ids, key.ID)
			}
		}
		found.Listings = append(found.Listings, ids)
	}
	return found
}

func (s stored) inbox(playerID string) (inbox []*state.Mail) {
	for document := range maps.Values(s.Documents) {
		if mail, ok := document.(*state.Mail); ok && mail.To == playerID && mail.Status == state.Open {
			inbox = append(inbox, mail)
		}
	}
	slices.SortFunc(inbox, state.CompareMail)
	return inbox
}

func gold(amount int64) commands.Goods {
	return commands.Goods{Currencies: map[string]int64{"gold": amount}}
}

func items(templateID string, quantity int64) commands.Goods {
	return commands.Goods{Items: []commands.Item{{TemplateID: templateID, Quantity: quantity}}}
}
