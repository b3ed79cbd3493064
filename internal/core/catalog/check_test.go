package catalog_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATableThatNoCommandCouldCarryIsNamed(t *testing.T) {
	const text = `equipmentSlots: [hand]
currencies: {gold: {}}
items: {axe: {equipment: {slot: hand}}, hero: {maxOwned: 1, duplicate: <600 axe>}}
loot:
  t: {%s}
  many: {rolls: 1000, entries: [{weight: 1}]}
  more: {rolls: 1000, entries: [{weight: 1, loot: many}]}`
	const tooLarge = "line 5: loot.t can never be opened: one opening could give more goods than fit an event of 512 KiB"
	for table, want := range map[string]string{
		"entries: [{weight: 1, gives: <600 axe>}, {weight: 1, gives: <600 axe>}]":                  "",
		"entries: [{weight: 999999}, {weight: 1, gives: <1200 axe>}]":                              tooLarge,
		"drops: [{chance: 0.1, gives: <600 axe>}, {chance: 0.1, gives: <600 axe>}]":                tooLarge,
		"drops: [{chance: 1, gives: {items: [{templateId: axe, quantity: {min: 1, max: 1200}}]}}]": tooLarge,
		"entries: [{weight: 1, gives: <1 hero>}]":                                                  "",
		"rolls: 2, entries: [{weight: 1, gives: <1 hero>}]":                                        tooLarge,
		"rolls: 2, entries: [{weight: 1, gives: <9007199254740991 gold>}]":                         "line 5: loot.t can never be opened: one opening could give more than 9007199254740991 of one asset",
		"rolls: 9, drops: [{chance: 0.5, loot: more}]":                                             "line 5: loot.t can never be opened: one opening could take more draws than one command's budget of work allows",
	} {
		assert.Equal(t, want, warnings(t, fmt.Sprintf(text, table)), table)
	}
}

func TestWhatNoPlayerCanHoldIsNamed(t *testing.T) {
	const text = `currencies: {free: {cap: 5}, paid: {cap: 6}, gem: {spendFrom: [free, paid]}}
items: {ore: {}, hero: {maxOwned: 1, duplicate: {}}}
recipes: {r: {%s, gives: <1 ore>, limit: {count: 1, per: day}}}`
	for recipe, want := range map[string]string{
		"takes: <1 hero>, requires: {currencies: {gem: 11, free: 5}}": "",
		"takes: <2 hero>":                              `line 3: recipes.r.takes can never be met: it asks for 2 of "hero", and maxOwned allows 1`,
		"takes: {currencies: {gem: 12}}":               `line 3: recipes.r.takes can never be met: it asks for 12 of "gem", and cap allows 11`,
		"takes: {}, requires: {currencies: {free: 6}}": `line 3: recipes.r.requires can never be met: it asks for 6 of "free", and cap allows 5`,
	} {
		assert.Equal(t, want, warnings(t, fmt.Sprintf(text, recipe)), recipe)
	}
}
