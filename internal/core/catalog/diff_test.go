package catalog_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/satchel/satchel/internal/core/catalog"
)

func TestDiffNamesWhatChanged(t *testing.T) {
	before, text, err := catalog.Read("")
	require.NoError(t, err)
	require.Empty(t, catalog.Diff(before, before))
	after, err := catalog.Parse([]byte(strings.NewReplacer(
		"price: {currencies: {gold: 30}}", "price: {currencies: {gold: 11}}",
		"{gold: 500}", "{gold: 5}",
		"{weight: 2, loot", "{weight: 20, loot",
		"    use: {}\n", "",
		"ko: 치유 물약", "ko: 물약",
		"until: 2100-01-01T00:00:00Z", "until: 2100-01-01T09:00:00+09:00",
		"feeBasisPoints: 500", "feeBasisPoints: 0",
		"  1003: {name: Town scroll, maxStack: 20, use: {cooldownSeconds: 60}}\n", "",
		"offers:\n", "offers:\n  ore: {price: {currencies: {gem: 2}}, gives: {items: [{templateId: 1002, quantity: 3}]}}\n",
	).Replace(string(text))))
	require.NoError(t, err)
	require.Equal(t, []catalog.Change{
		{Path: "items.1001.name.ko", Before: "치유 물약", After: "물약"},
		{Path: "items.1001.use", Before: "{}"},
		{Path: "items.1003", Before: "{maxStack: 20, name: Town scroll, use.cooldownSeconds: 60}"},
		{Path: "loot.chest.entries[2].weight", Before: "2", After: "20"},
		{Path: "market.feeBasisPoints", Before: "500"},
		{Path: "offers.ore", After: "{price: 2 gem, gives: 3 × 1002}"},
		{Path: "offers.potion.price", Before: "30 gold", After: "11 gold", Price: true},
		{Path: "upgrades.sword[2].cost", Before: "500 gold", After: "5 gold", Price: true},
	}, catalog.Diff(before, after))
}

func TestTheTextOfAnyLegalFileCanBeParsedAgain(t *testing.T) {
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("bag: {slots: 5}\n#" + strings.Repeat("물", 3<<20))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "catalog.yaml")
	require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
	read, text, err := catalog.Read(path)
	require.NoError(t, err)
	again, err := catalog.ParseStored(text)
	require.NoError(t, err)
	require.Equal(t, read.Hash, again.Hash)
}
