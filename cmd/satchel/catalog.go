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
	"strings"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/pkg/commands"
)

type catalogCommand struct {
	Check catalogCheck `cmd:"" help:"List a catalog's problems, with line numbers."`
	Odds  catalogOdds  `cmd:"" help:"Print a loot table's exact drop rates, with and without pity."`
}

type catalogCheck struct {
	File string `arg:"" help:"The catalog."`
}

func (c catalogCheck) Run() error {
	// Read takes an empty path for the built-in catalog, which would pass a script's unset variable.
	if c.File == "" {
		return errors.New("the catalog's file name is empty")
	}
	loaded, err := readCatalog(c.File)
	if err != nil {
		return err
	}
	fmt.Printf("%s: ok, hash %s (currencies %d, items %d, offers %d, recipes %d, loot tables %d)\n", c.File, loaded.Hash,
		len(loaded.Currencies), len(loaded.Items), len(loaded.Offers), len(loaded.Recipes), len(loaded.Loot))
	return nil
}

// readCatalog prints each problem on a line of its own, where an editor can follow it.
func readCatalog(path string) (*catalog.Catalog, error) {
	loaded, _, err := catalog.Read(path)
	if faulty, ok := errors.AsType[*catalog.Error](err); ok {
		fmt.Fprintln(os.Stderr, faulty)
		return nil, errors.New("the catalog is not valid")
	}
	return loaded, err
}

type catalogOdds struct {
	Loot    string `arg:"" help:"The loot table's id."`
	Catalog string `placeholder:"FILE" help:"The catalog, in place of the built-in one."`
	JSON    bool   `name:"json" help:"Print JSON."`
}

func (c catalogOdds) Run() error {
	loaded, err := readCatalog(c.Catalog)
	if err != nil {
		return err
	}
	drops, err := loaded.Odds(c.Loot)
	if err != nil {
		return fmt.Errorf("%w (looked in %s)", err, cmp.Or(c.Catalog, "the built-in catalog: name yours with --catalog"))
	}
	if c.JSON {
		return c.printJSON(loaded, drops)
	}
	fmt.Printf("Rates for one draw from %s. Draws in one opening: %d.\n\n", c.Loot, loaded.Loot[c.Loot].Rolls)
	table := newTable()
	fmt.Fprintln(table, "TABLE\tDROP\tBASE\tWITH PITY\tBASE, EXACT\tWITH PITY, EXACT")
	for _, drop := range drops {
		fmt.Fprintf(table, "%s\t%s\t%s%%\t%s%%\t%s\t%s\n", drop.Table, describeDrop(loaded, drop),
			percentOf(drop.Base), percentOf(drop.WithPity), drop.Base.RatString(), drop.WithPity.RatString())
	}
	return table.Flush()
}

func (c catalogOdds) printJSON(loaded *catalog.Catalog, drops []catalog.Drop) error {
	type rate struct {
		Percent  json.Number `json:"percent"`
		Fraction string      `json:"fraction"`
	}
	type entry struct {
		Table    string         `json:"table"`
		Gives    commands.Goods `json:"gives,omitzero"`
		Loot     string         `json:"loot,omitempty"`
		Pity     int64          `json:"pity,omitempty"`
		Base     rate           `json:"base"`
		WithPity rate           `json:"withPity"`
	}
	rateOf := func(r *big.Rat) rate { return rate{json.Number(percentOf(r)), r.RatString()} }
	entries := make([]entry, len(drops))
	for i, d := range drops {
		entries[i] = entry{d.Table, d.Gives, d.Loot, d.Pity, rateOf(d.Base), rateOf(d.WithPity)}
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

func describeDrop(c *catalog.Catalog, drop catalog.Drop) string {
	var parts []string
	for _, id := range slices.Sorted(maps.Keys(drop.Gives.Currencies)) {
		parts = append(parts, fmt.Sprintf("%d %s", drop.Gives.Currencies[id], id))
	}
	for _, item := range drop.Gives.Items {
		part := fmt.Sprintf("%d × %s", item.Quantity, item.TemplateID)
		if names := c.Items[item.TemplateID].Name; cmp.Or(names[""], names["en"]) != "" {
			part += " (" + cmp.Or(names[""], names["en"]) + ")"
		}
		parts = append(parts, part)
	}
	if drop.Loot != "" {
		parts = append(parts, "opens "+drop.Loot)
	}
	text := cmp.Or(strings.Join(parts, " + "), "nothing")
	if drop.Pity != 0 {
		text += fmt.Sprintf(", certain by draw %d", drop.Pity)
	}
	return text
}

// percentOf rounds to four decimals, or to four significant digits if that takes more, so that a
// rare drop never reads as impossible.
func percentOf(rate *big.Rat) string {
	percent := new(big.Rat).Mul(rate, big.NewRat(100, 1))
	decimals := 4
	for scaled := new(big.Rat).Set(percent); scaled.Sign() > 0 && scaled.Cmp(big.NewRat(1, 10)) < 0; decimals++ {
		scaled.Mul(scaled, big.NewRat(10, 1))
	}
	return strings.TrimSuffix(strings.TrimRight(percent.FloatString(decimals), "0"), ".")
}
