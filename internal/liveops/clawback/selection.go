package clawback

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/core/intake"
)

// Selection names an incident: the steps that made goods and match every field that is set. A list
// is matched by any of its values.
type Selection struct {
	Offers   []string `json:"offers,omitempty"`
	Loot     []string `json:"loot,omitempty"`
	Catalogs []string `json:"catalogs,omitempty"`
	Reasons  []string `json:"reasons,omitempty"`
	Players  []string `json:"players,omitempty"`
	// From is included, and To is not.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

// selectionKey is the metadata under which a run's commands carry their plan's selection. By that
// a later plan tells the repairs of its own incident from those of another.
const selectionKey = "clawback"

// sendersMetadataBytes is left for that key, and for what a sender adds, such as who approved the run.
const sendersMetadataBytes = 256

func (s Selection) values() []string {
	return slices.Concat(s.Offers, s.Loot, s.Catalogs, s.Reasons, s.Players)
}

func (s Selection) isEmpty() bool { return len(s.values()) == 0 && s.From.IsZero() && s.To.IsZero() }

// Check refuses a selection that is empty or could match nothing.
func (s Selection) Check() error {
	for _, value := range s.values() {
		if err := intake.CheckID(value); err != nil {
			return fmt.Errorf("the selector %q %w", value, err)
		}
	}
	switch most := intake.MaxMetadataBytes - sendersMetadataBytes; {
	case s.isEmpty():
		return errors.New("nothing is selected: name an offer, a loot table, a catalog, a reason, a player or a time")
	case !s.To.IsZero() && !s.From.Before(s.To):
		return errors.New("the time from which to select must be before the time to which")
	case len(s.String()) > most:
		return fmt.Errorf("the selectors take %d bytes, and may take %d: make several plans", len(s.String()), most)
	}
	return nil
}

// String is the selection's JSON, which is the same however its lists are ordered and its times zoned.
func (s Selection) String() string {
	for _, list := range []*[]string{&s.Offers, &s.Loot, &s.Catalogs, &s.Reasons, &s.Players} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	s.From, s.To = s.From.UTC(), s.To.UTC()
	text, _ := json.Marshal(s) // Check has refused text that is not UTF-8.
	return string(text)
}

// facts are what a selection asks of a step.
type facts struct{ offer, loot, catalog, reason, player string }

// span is when the steps with some facts were made, both ends included.
type span struct{ first, last time.Time }

func (s Selection) matches(f facts, when span) bool {
	return s.matchesEvent(f, when) && allows(s.Offers, f.offer) && allows(s.Loot, f.loot)
}

func (s Selection) matchesEvent(f facts, when span) bool {
	return allows(s.Catalogs, f.catalog) && allows(s.Reasons, f.reason) && allows(s.Players, f.player) &&
		!when.last.Before(s.From) && (s.To.IsZero() || when.first.Before(s.To))
}

// drop takes out the values of a step. It leaves alone the lists that it shares with a copy.
func (s *Selection) drop(f facts, tables []string) {
	without := func(list []string, values ...string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(value string) bool { return slices.Contains(values, value) })
	}
	s.Offers, s.Loot, s.Catalogs = without(s.Offers, f.offer), without(s.Loot, tables...), without(s.Catalogs, f.catalog)
	s.Reasons, s.Players = without(s.Reasons, f.reason), without(s.Players, f.player)
}

func allows(values []string, value string) bool {
	return len(values) == 0 || slices.Contains(values, value)
}
