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
