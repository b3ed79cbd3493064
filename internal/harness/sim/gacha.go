package sim

import (
	"fmt"
	"time"

	"github.com/satchel/satchel/pkg/commands"
)

// These play examples/gacha.catalog.yaml. Its rules are slow beside a storm of seconds, so a seed has
// two storms, a rental's life apart, and each starts just before the day's reset.
const (
	gachaStart = 19*time.Hour - time.Second
	gachaGap   = 7 * 24 * time.Hour
)

func currency(id string, amount int64) commands.Goods {
	return commands.Goods{Currencies: map[string]int64{id: amount}}
}

func one(template string) commands.Item { return commands.Item{TemplateID: template, Quantity: 1} }

// gachaKit ends with a rental, which is then the instance that a player sells, sends or wears.
func (s *simulation) gachaKit() commands.Payload {
	return commands.Batch{Commands: []commands.Payload{
		commands.Grant{
			Currencies: map[string]int64{"gem_free": 1000, "gem_paid": 2500, "pass_xp": 3000},
			Items:      []commands.Item{one("hammer"), one("pass"), one("tonic"), one("sword"), one("sword"), one("rental")},
		},
		commands.PlayerUpdate{Level: new(4 + s.rng.IntN(2))},
		commands.CounterSet{Name: "pity:five_star", Value: 60 + s.rng.Int64N(30)},
	}}
}

// inventGacha returns a command that the other catalog has no use for, or nil to keep the theme's own.
func (s *simulation) inventGacha(player string, theme int) commands.Payload {
	c := &s.clients
	gear := append([]string{"none", "other"}, c.swords[player]...)
	switch {
	case theme == 0 || s.oneIn(6):
		first := max(0, len(gear)-2-s.rng.IntN(2))
		return pick(s, []commands.Payload{
			commands.ShopBuy{OfferID: "pull", Count: 10}, commands.ShopBuy{OfferID: "pull_summer", Count: 2},
			commands.ShopBuy{OfferID: "daily_ore", Count: 2}, commands.ShopBuy{OfferID: "paid_pull", Count: 1},
			commands.ShopBuy{OfferID: "pass_tier_30", Count: 1}, commands.LootRoll{LootID: "five", Count: 3},
			commands.Batch{Commands: []commands.Payload{commands.Consume(currency("energy", 70)), commands.LootRoll{LootID: "scorpion", Count: 2}}},
			commands.Grant(currency("energy", 950)), commands.ItemUse{TemplateID: "tonic", Count: 1},
			commands.Craft{RecipeID: "fuse", Count: 1, Instances: new(gear[first : first+2])},
			commands.ItemEquip{InstanceID: latest(gear)}, commands.Batch{Commands: []commands.Payload{commands.GuildCreate{GuildID: "raid"}, commands.GuildDisband{GuildID: "raid"}}},
			commands.ItemSetProperties{InstanceID: latest(gear), Properties: fmt.Appendf(nil, `{"n":%d}`, c.sent)},
		})
	case theme == 3 && s.oneIn(2):
		return commands.MarketBid{OrderID: latest(c.orders), Amount: 20 + 2*int64(c.sent), TopUp: true}
	case theme == 5 && s.oneIn(4):
		return pick(s, []commands.Payload{commands.GuildDisband{GuildID: guildID}, commands.GuildCreate{GuildID: guildID}})
	}
	return nil
}
