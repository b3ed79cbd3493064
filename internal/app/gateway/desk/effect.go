package desk

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/satchel/satchel/pkg/events"
)

// maxRows bounds each list of an effect.
const maxRows = 500

// Effect is what an action would do, or did. It is confirmed only if Summary, Postings and Pin are
// still as they were shown, so figures that drift belong in the other fields.
type Effect struct {
	Summary         string           `json:"summary"`
	Warnings        []string         `json:"warnings,omitempty"`
	Postings        []events.Posting `json:"postings,omitempty"`
	OmittedPostings int              `json:"omittedPostings,omitzero"`
	Tables          []EffectTable    `json:"tables,omitempty"`
	// Pin is anything else whose change calls for another look, such as the catalog's hash.
	Pin string `json:"-"`
	// Size is what it does besides Postings.
	Size Size `json:"-"`
}

// EffectTable is text in columns, such as a catalog's differences.
type EffectTable struct {
	Title       string     `json:"title"`
	Header      []string   `json:"header"`
	Rows        [][]string `json:"rows"`
	OmittedRows int        `json:"omittedRows,omitzero"`
}

// Size decides whether an action needs a second person.
type Size struct {
	// Amounts is by asset, over all players. A float cannot overflow.
	Amounts map[string]float64
	Players int
	// Grave, if set, is a sentence that says why it needs a second person whatever the limits.
	Grave string
}

func digest(parts ...any) string {
	sum := sha256.New()
	_ = json.MarshalWrite(sum, parts) // callers pass plain data
	return hex.EncodeToString(sum.Sum(nil))
}

func (e Effect) digest() string { return digest(e.Summary, e.Postings, e.Pin) }

func (e Effect) shortened() Effect {
	if over := len(e.Postings) - maxRows; over > 0 {
		e.Postings, e.OmittedPostings = e.Postings[:maxRows], e.OmittedPostings+over
	}
	for i, table := range e.Tables {
		if over := len(table.Rows) - maxRows; over > 0 {
			e.Tables[i].Rows, e.Tables[i].OmittedRows = table.Rows[:maxRows], table.OmittedRows+over
		}
	}
	return e
}

// amounts counts goods once, however many accounts they pass through.
func (e Effect) amounts() map[string]float64 {
	type holding struct{ account, asset string }
	gains := map[holding]float64{}
	for _, p := range e.Postings {
		gains[holding{p.To, p.Asset}] += float64(p.Amount)
		gains[holding{p.From, p.Asset}] -= float64(p.Amount)
	}
	amounts := map[string]float64{}
	maps.Copy(amounts, e.Size.Amounts)
	for held, gain := range gains {
		amounts[held.asset] += math.Max(gain, 0)
	}
	return amounts
}

// Limits are the most that one person may do in one action.
type Limits struct {
	Currency int64            `default:"100000" help:"An action that moves more of one currency needs a second person."`
	Items    int64            `default:"100" help:"So does one that moves more items, of all kinds together."`
	Players  int              `default:"100" help:"So does one that reaches more players."`
	Asset    map[string]int64 `placeholder:"ASSET=N;..." help:"Limits for single assets, in place of those, as in currency:gems=500."`
}

// Check refuses a limit that could never apply.
func (l Limits) Check() error {
	for asset := range l.Asset {
		if !strings.HasPrefix(asset, "currency:") && !strings.HasPrefix(asset, "item:") {
			return fmt.Errorf("--approval-asset: %q must start with currency: or item:, as in currency:gems=500", asset)
		}
	}
	return nil
}

// passedBy says why an effect needs a second person, or returns "".
func (l Limits) passedBy(e Effect) string {
	if e.Size.Grave != "" {
		return e.Size.Grave
	}
	over := func(amount float64, what string, limit int64) string {
		return message.NewPrinter(language.English).Sprintf("It comes to %.0f %s, and one person's limit is %d.", amount, what, limit)
	}
	amounts, items := e.amounts(), 0.0
	for _, asset := range slices.Sorted(maps.Keys(amounts)) {
		limit, own := l.Asset[asset]
		if !own {
			limit = l.Currency
		}
		if !own && strings.HasPrefix(asset, "item:") {
			items += amounts[asset]
		} else if amounts[asset] > float64(limit) {
			return over(amounts[asset], strings.TrimPrefix(asset, "currency:"), limit)
		}
	}
	switch {
	case items > float64(l.Items):
		return over(items, "items", l.Items)
	case e.Size.Players > l.Players:
		return over(float64(e.Size.Players), "players", int64(l.Players))
	}
	return ""
}
