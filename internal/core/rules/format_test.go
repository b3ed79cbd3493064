package rules_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
)

// A command or field that names no format would be applied beside processors that do not know it.
func TestFormatOneHasOnlyTheFirstReleasesCommandsAndFields(t *testing.T) {
	// From the first release's payloads.schema.json. A payload that is only goods has no names.
	want := map[string]string{
		"batch":           "commands",
		"consume":         "",
		"craft":           "count recipeId",
		"exchange":        "give take",
		"grant":           "",
		"guild.create":    "guildId",
		"guild.deposit":   "goods guildId",
		"guild.setMember": "guildId memberId role",
		"guild.withdraw":  "goods guildId",
		"item.equip":      "instanceId",
		"item.lock":       "instanceId locked",
		"item.move":       "from quantity to",
		"item.repair":     "instanceId",
		"item.unequip":    "slot",
		"item.upgrade":    "instanceId",
		"item.use":        "count templateId",
		"item.wear":       "amount instanceId",
		"loot.roll":       "count lootId",
		"mail.claim":      "mailId",
		"mail.grant":      "expiresInSeconds goods messageKey",
		"mail.send":       "expiresInSeconds goods messageKey to",
		"market.bid":      "amount orderId",
		"market.buy":      "orderId",
		"market.cancel":   "orderId",
		"market.list":     "auction currency expiresInSeconds goods price",
		"player.update":   "accountId bagSlots level",
		"shop.buy":        "count expectedPrice offerId",
		"shop.sell":       "",
		"system.expire":   "id kind",
		"trade.accept":    "tradeId",
		"trade.cancel":    "tradeId",
		"trade.offer":     "expiresInSeconds give to want",
	}
	got := map[string]string{}
	for _, definition := range rules.Definitions() {
		if definition.Since > format.One {
			continue
		}
		var names []string
		for _, field := range intake.Describe(definition.Read) {
			if field.Since <= format.One {
				names = append(names, field.Name)
			}
		}
		slices.Sort(names)
		got[definition.Type] = strings.Join(names, " ")
	}
	require.Equal(t, want, got, "give a new command `since`, and read a new field through Since")
}

func TestEveryAdminCommandIsMarkedAsStaffs(t *testing.T) {
	for _, definition := range rules.Definitions() {
		require.Equal(t, definition.Staff, intake.ForStaff(definition.Type), definition.Type)
	}
}
