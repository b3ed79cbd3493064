package rules_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/events"
)

var update = flag.Bool("update", false, "rewrite the results in testdata")

// readScenarios maps each file's path to its text.
func readScenarios(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	texts := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		texts[path] = string(text)
	}
	return texts
}

// TestScenarios plays the files in testdata, whose README gives their format.
func TestScenarios(t *testing.T) {
	var all strings.Builder
	for path, text := range readScenarios(t) {
		all.WriteString(text)
		t.Run(filepath.Base(path), func(t *testing.T) {
			var got strings.Builder
			for _, scenario := range strings.Split(text, "== ")[1:] {
				got.WriteString(play(t, scenario))
			}
			if *update {
				require.NoError(t, os.WriteFile(path, []byte(got.String()), 0o600))
				return
			}
			require.Equal(t, text, got.String())
		})
	}
	for _, commandType := range rules.Types() {
		applied := regexp.MustCompile(`(?m)^\S+ ` + regexp.QuoteMeta(commandType) + ` .*\n    applied`)
		require.True(t, applied.MatchString(all.String()), "no scenario applies %s", commandType)
	}
	for _, code := range []events.Code{
		events.InvalidCommand, events.VersionConflict, events.AlreadyUsed, events.UnknownDefinition, events.NotFound,
		events.NotAllowed, events.InsufficientFunds, events.InsufficientItems, events.BagFull, events.CapExceeded,
		events.PriceChanged, events.LimitReached, events.OnCooldown, events.ItemLocked, events.ItemBound, events.Closed,
		events.BidTooLow, events.RequestConflict, events.Restricted,
	} {
		require.True(t, strings.Contains(all.String(), "    rejected: "+string(code)), "no scenario gets %s", code)
	}
}

// play returns a scenario with the results that it gets now.
func play(t *testing.T, scenario string) string {
	t.Helper()
	title, script, _ := strings.Cut(scenario, "\n")
	s := &story{game: newGame(t), ids: map[string]string{}, names: map[string]string{}, made: map[string]int{}}
	out := "== " + title + "\n"
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, "    ") {
			continue
		}
		out += line
		results := s.follow(strings.TrimSpace(line))
		if len(results) > 14 {
			results = slices.Concat(results[:3], []string{fmt.Sprintf("(%d more lines)", len(results)-5)}, results[len(results)-2:])
		}
		for _, result := range results {
			out += "    " + uuidPattern.ReplaceAllStringFunc(result, func(id string) string { return s.names[id] }) + "\n"
		}
	}
	s.audit()
	s.checkDefinitions()
	s.checkReplay()
	s.checkBatches(rand.New(rand.NewPCG(1, 1)), 4*len(s.inputs))
	return out
}

var (
	uuidPattern    = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	namePattern    = regexp.MustCompile(`\b(gear|mail|trade|order)\d+\b`)
	commandPattern = regexp.MustCompile(`^(\S+) (\S+) (.*?)(?: with \{(.*)\})?$`)
)

// story is a game in which created ids have short names.
type story struct {
	*game
	ids, names map[string]string
	made       map[string]int
	// last is the event of the latest command that had a new id.
	last *state.Event
}

func (s *story) follow(line string) []string {
	s.t.Helper()
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "", "#":
	case "given":
		require.Nil(s.t, s.command(rest).Data.Error, line)
	case "repeat":
		count, command, _ := strings.Cut(rest, " ")
		n, err := strconv.Atoi(count)
		require.NoError(s.t, err)
		for i := range n {
			s.follow("given " + strings.ReplaceAll(command, "<n>", strconv.Itoa(i+1)))
		}
	case "catalog":
		s.useExample(rest)
	case "patch":
		old, replacement, _ := strings.Cut(rest, " => ")
		s.patch(old, strings.ReplaceAll(replacement, `\n`, "\n"))
	case "wait":
		s.now = s.now.Add(s.duration(rest))
	case "backlog":
		s.backlog = s.duration(rest)
	case "idle":
		s.caughtUpAt = s.now
	case "lobby", "offers", "counters":
		return s.foresee(word, rest)
	case "controls":
		return s.showControls()
	case "steps":
		return s.steps()
	case "show":
		return s.holdings(rest)
	default:
		if command, ok := strings.CutSuffix(line, " again"); ok {
			return s.again(command)
		}
		e := s.command(line)
		return describe(e, e.Result())
	}
	return nil
}

func (s *story) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	require.NoError(s.t, err)
	return d
}

// record encodes a command line, under the id that requestID gives for its type.
func (s *story) record(line string, requestID func(commandType string) string) []byte {
	s.t.Helper()
	parts := commandPattern.FindStringSubmatch(namePattern.ReplaceAllStringFunc(line, func(name string) string { return cmp.Or(s.ids[name], name) }))
	require.NotNil(s.t, parts, line)
	if parts[4] == "" && strings.Contains(line, intake.AdminPrefix) {
		parts[4] = `"actor":"gm","reason":"test"`
	}
	record := fmt.Sprintf(`{"requestId":%q,"playerId":%q,"type":%q,"payload":%s`, requestID(parts[2]), parts[1], parts[2], parts[3])
	return []byte(strings.TrimSuffix(record+","+parts[4], ",") + "}")
}

func (s *story) again(line string) []string {
	s.t.Helper()
	request, err := rules.Parse(s.record(line, func(string) string { return s.last.Data.RequestID }))
	require.NoError(s.t, err)
	world := state.NewWorld()
	world.AddPlayer(s.player(request.PlayerID))
	result := rules.Repeat(world, request, s.last)
	lines := describe(s.last, result)
	if result.Duplicate {
		lines = append(lines, "duplicate")
	}
	return lines
}

func (s *story) command(line string) *state.Event {
	s.t.Helper()
	e := s.sendRecord(s.record(line, s.requestID))
	s.last = e
	created := e.Data.Created
	for kind, ids := range map[string][]string{"gear": created.Instances, "mail": created.Mail, "trade": created.Trades, "order": created.Orders} {
		for _, id := range ids {
			s.made[kind]++
			name := kind + strconv.Itoa(s.made[kind])
			s.ids[name], s.names[id] = id, name
		}
	}
	return e
}

func describe(e *state.Event, r events.Result) []string {
	if r.Error != nil {
		details, _ := json.Marshal(r.Error.Details) //nolint:errchkjson // it has just been encoded in the event
		return []string{fmt.Sprintf("rejected: %s %s", r.Error.Code, details)}
	}
	lines := []string{strings.TrimSpace(fmt.Sprintf("applied: %s, version %d %s", e.Type, r.Version, r.Outcome))}
	for _, p := range r.Postings {
		lines = append(lines, fmt.Sprintf("%s -> %s: %s %s", p.From, p.To, cmp.Or(p.InstanceID, fmt.Sprint(p.Amount)), p.Asset))
	}
	lines = append(lines, describeOwned(r.Changed.Currencies, r.Changed.Slots, r.Changed.Equipment)...)
	for _, id := range slices.Sorted(maps.Keys(r.Discarded)) {
		lines = append(lines, fmt.Sprintf("discarded: %d %s", r.Discarded[id], id))
	}
	for _, i := range r.Changed.Instances {
		line := fmt.Sprintf("%s: %s, +%d, durability %d", i.InstanceID, i.Location, i.UpgradeLevel, i.Durability)
		for _, affix := range i.Affixes {
			line += fmt.Sprintf(", %s %.3g", affix.Stat, affix.Value)
		}
		if i.ExpiresAt != nil {
			line += ", until " + i.ExpiresAt.Format(time.RFC3339)
		}
		if i.Properties != nil {
			line += ", " + string(i.Properties)
		}
		lines = append(lines, line+map[bool]string{true: ", locked"}[i.Locked]+map[bool]string{true: ", bound"}[i.Bound])
	}
	for _, notice := range e.Data.Notices {
		lines = append(lines, fmt.Sprintf("tell %s: %s %s", notice.PlayerID, notice.Kind, notice.About))
	}
	return lines
}

// steps shows those of the latest event, each with its draws.
func (s *story) steps() (lines []string) {
	for _, step := range s.last.Data.Steps {
		draws := step.Draws
		step.Draws = nil
		encoded, err := json.Marshal(step)
		require.NoError(s.t, err)
		lines = append(lines, string(encoded))
		for _, draw := range draws {
			encoded, err = json.Marshal(draw)
			require.NoError(s.t, err)
			lines = append(lines, "  "+string(encoded))
		}
	}
	return lines
}

func describeOwned(wallet map[string]int64, slots []events.Slot, equipment map[string]string) (lines []string) {
	for _, id := range slices.Sorted(maps.Keys(wallet)) {
		lines = append(lines, fmt.Sprintf("wallet: %d %s", wallet[id], id))
	}
	for _, slot := range slots {
		content := cmp.Or(slot.InstanceID, fmt.Sprintf("%d of %s", slot.Quantity, slot.TemplateID))
		if slot.Quantity == 0 {
			content = "empty"
		}
		lines = append(lines, fmt.Sprintf("slot %d: %s", slot.Slot, content))
	}
	for _, slot := range slices.Sorted(maps.Keys(equipment)) {
		lines = append(lines, fmt.Sprintf("%s: %s", slot, cmp.Or(equipment[slot], "empty")))
	}
	return lines
}

func (s *story) holdings(playerID string) []string {
	owned := s.player(playerID).Owned()
	var slots []events.Slot
	for _, chunk := range owned.Chunks {
		slots = append(slots, chunk.Slots...)
	}
	lines := append([]string{fmt.Sprint("version ", owned.Profile.Version)}, describeOwned(owned.Profile.Currencies, slots, owned.Profile.Equipment)...)
	broadcasts, _ := s.stored.Documents[state.Key{Kind: state.KindBroadcasts, ID: state.BroadcastsID}].(*state.Broadcasts)
	var inbox []*state.Mail
	for _, broadcast := range broadcasts.WaitingFor(&owned.Profile, s.now) {
		inbox = append(inbox, broadcast.AsMail(playerID, s.now))
	}
	for _, mail := range append(inbox, s.stored.inbox(playerID)...) {
		goods, err := json.Marshal(mail.Goods)
		require.NoError(s.t, err)
		line := fmt.Sprintf("%s (%s): %s", mail.ID, mail.Cause, goods)
		if mail.ExpiresAt != nil {
			line += ", expires in " + mail.ExpiresAt.Sub(s.now).String()
		}
		lines = append(lines, line)
	}
	return lines
}
