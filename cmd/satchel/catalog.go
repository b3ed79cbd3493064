package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

type catalogCommand struct {
	Check catalogCheck `cmd:"" help:"List a catalog's problems and warnings, with line numbers."`
	Odds  catalogOdds  `cmd:"" help:"Print a loot table's drop rates, with and without pity."`

	Publish  catalogPublish  `cmd:"" help:"Check a catalog, show what it changes, and put it in force."`
	List     catalogList     `cmd:"" help:"List the published versions."`
	Diff     catalogDiff     `cmd:"" help:"Show what differs between two catalogs."`
	Rollback catalogRollback `cmd:"" help:"Put an earlier version in force again."`
	Cancel   catalogCancel   `cmd:"" help:"Withdraw a scheduled version."`
}

type catalogCheck struct {
	File   string `arg:"" help:"The catalog."`
	Strict bool   `help:"Fail on warnings too."`
}

// checkCatalog prints a file's problems and warnings, and says whether it has the latter.
func checkCatalog(file string) (loaded *catalog.Catalog, text []byte, warned bool, _ error) {
	// Read takes an empty path for the built-in catalog, which would pass a script's unset variable.
	if file == "" {
		return nil, nil, false, errors.New("the catalog's file name is empty")
	}
	loaded, text, warnings, err := catalog.Check(file, time.Now())
	if err != nil {
		return nil, nil, false, listProblems(err)
	}
	for i := range warnings {
		warnings[i].Message = "warning: " + warnings[i].Message
	}
	if len(warnings) > 0 {
		fmt.Fprintln(os.Stderr, &catalog.Error{File: file, Problems: warnings})
	}
	return loaded, text, len(warnings) > 0, nil
}

func (c catalogCheck) Run() error {
	loaded, _, warned, err := checkCatalog(c.File)
	if err != nil {
		return err
	}
	if warned && c.Strict {
		return errors.New("the catalog has warnings, and --strict allows none")
	}
	fmt.Printf("%s: ok, hash %s (currencies %d, items %d, offers %d, recipes %d, loot tables %d)\n", c.File, loaded.Hash,
		len(loaded.Currencies), len(loaded.Items), len(loaded.Offers), len(loaded.Recipes), len(loaded.Loot))
	if loaded.Format() > format.One {
		fmt.Printf("needs a namespace at format %d, first for %s\n", loaded.Format(), loaded.FormatCause())
	}
	return nil
}

// listProblems prints each problem on a line of its own, where an editor can follow it.
func listProblems(err error) error {
	if faulty, ok := errors.AsType[*catalog.Error](err); ok {
		fmt.Fprintln(os.Stderr, faulty)
		return errors.New("the catalog is not valid")
	}
	return err
}

type catalogOdds struct {
	Loot    string `arg:"" help:"The loot table's id."`
	Catalog string `placeholder:"FILE" help:"The catalog, in place of the built-in one."`
	JSON    bool   `name:"json" help:"Print JSON, with exact fractions."`
}

func (c catalogOdds) Run() error {
	loaded, _, err := catalog.Read(c.Catalog)
	if err != nil {
		return listProblems(err)
	}
	odds := loaded.RoundedOdds
	if c.JSON {
		odds = loaded.Odds
	}
	drops, err := odds(c.Loot)
	if err != nil {
		return fmt.Errorf("%w (looked in %s)", err, cmp.Or(c.Catalog, "the built-in catalog: name yours with --catalog"))
	}
	if c.JSON {
		return c.printJSON(loaded, drops)
	}
	fmt.Printf("Rates for one draw from %s. Draws in one opening: %d.\n\n", c.Loot, loaded.Loot[c.Loot].Rolls)
	table := newTable()
	fmt.Fprintln(table, "TABLE\tDROP\tBASE\tWITH PITY")
	for _, drop := range drops {
		fmt.Fprintf(table, "%s\t%s\t%s%%\t%s%%\n", drop.Table, describeDrop(loaded, drop), percentOf(drop.Base.Float), percentOf(drop.WithPity.Float))
	}
	return table.Flush()
}

func (c catalogOdds) printJSON(loaded *catalog.Catalog, drops []catalog.PrizeRate) error {
	type rate struct {
		Percent  json.Number `json:"percent"`
		Fraction string      `json:"fraction,omitempty"`
	}
	type entry struct {
		Table    string          `json:"table"`
		Entry    int             `json:"entry"`
		Gives    commands.Goods  `json:"gives,omitzero"`
		Least    *commands.Goods `json:"least,omitempty"`
		Loot     string          `json:"loot,omitempty"`
		Pity     int64           `json:"pity,omitempty"`
		SoftFrom int64           `json:"softFrom,omitempty"`
		Base     rate            `json:"base"`
		WithPity rate            `json:"withPity"`
	}
	tooLong := 0
	rateOf := func(n catalog.Number) rate {
		if n.Exact == nil {
			tooLong++
			return rate{Percent: json.Number(percentOf(n.Float))}
		}
		return rate{json.Number(percentOf(n.Float)), n.Exact.RatString()}
	}
	entries := make([]entry, len(drops))
	for i, d := range drops {
		e := entryOf(loaded, d)
		entries[i] = entry{d.Table, d.Index, d.Gives, d.Least, d.Loot, e.Pity, e.SoftFrom, rateOf(d.Base), rateOf(d.WithPity)}
	}
	if tooLong > 0 {
		fmt.Fprintf(os.Stderr, "%d fractions are too long to work out, so those rates have only a percent\n", tooLong)
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(struct {
		Loot    string  `json:"loot"`
		Catalog string  `json:"catalog"`
		Rolls   int     `json:"rolls"`
		Entries []entry `json:"entries"`
	}{c.Loot, loaded.Hash, loaded.Loot[c.Loot].Rolls, entries})
}

// entryOf is zero for an independent drop.
func entryOf(c *catalog.Catalog, drop catalog.PrizeRate) catalog.LootEntry {
	if entries := c.Loot[drop.Table].Entries; drop.Index < len(entries) {
		return entries[drop.Index]
	}
	return catalog.LootEntry{}
}

func describeRange(least, most int64) string {
	if least == most {
		return strconv.FormatInt(most, 10)
	}
	return fmt.Sprintf("%d to %d", least, most)
}

func describeDrop(c *catalog.Catalog, drop catalog.PrizeRate) string {
	var parts []string
	least := cmp.Or(drop.Least, &drop.Gives)
	for _, id := range slices.Sorted(maps.Keys(drop.Gives.Currencies)) {
		parts = append(parts, describeRange(least.Currencies[id], drop.Gives.Currencies[id])+" "+id)
	}
	for i, item := range drop.Gives.Items {
		part := describeRange(least.Items[i].Quantity, item.Quantity) + " × " + item.TemplateID
		if names := c.Items[item.TemplateID].Name; cmp.Or(names[""], names["en"]) != "" {
			part += " (" + intake.Echo(cmp.Or(names[""], names["en"])) + ")"
		}
		parts = append(parts, part)
	}
	// One wide cell would widen every row.
	const maxParts = 4
	if len(parts) > maxParts {
		parts = append(parts[:maxParts-1], fmt.Sprintf("%d more", len(parts)-maxParts+1))
	}
	if drop.Loot != "" {
		parts = append(parts, "opens "+drop.Loot)
	}
	text := cmp.Or(strings.Join(parts, " + "), "nothing")
	entry := entryOf(c, drop)
	if entry.SoftFrom != 0 {
		text += fmt.Sprintf(", likelier from draw %d", entry.SoftFrom)
	}
	if entry.Pity != 0 {
		text += fmt.Sprintf(", certain by draw %d", entry.Pity)
	}
	return text
}

// percentOf rounds to four decimals, or to four significant digits if that takes more, so that a
// rare drop never reads as impossible.
func percentOf(rate float64) string {
	value := 100 * rate
	if value != 0 && (value < 1e-9 || value >= 1e12) {
		return strconv.FormatFloat(value, 'e', 3, 64)
	}
	decimals := 4
	for scaled := value; scaled > 0 && scaled < 0.1; scaled *= 10 {
		decimals++
	}
	// Going by way of twelve digits rounds a half up, whichever side of it the float fell.
	percent, _ := new(big.Rat).SetString(strconv.FormatFloat(value, 'e', 11, 64))
	return strings.TrimSuffix(strings.TrimRight(percent.FloatString(decimals), "0"), ".")
}
