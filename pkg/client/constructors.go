package client

import (
	"github.com/google/uuid"

	"github.com/satchel/satchel/pkg/commands"
)

// NewCommand wraps any payload in a command with a fresh request id, as the other constructors do.
// Keep the command to retry it: making it again would make a second request.
func NewCommand(playerID string, payload commands.Payload) commands.Command {
	return commands.Command{RequestID: uuid.NewString(), PlayerID: playerID, Payload: payload}
}

// Grant gives the player goods.
func Grant(playerID string, goods commands.Goods) commands.Command {
	return NewCommand(playerID, commands.Grant(goods))
}

// Consume takes goods from the player.
func Consume(playerID string, goods commands.Goods) commands.Command {
	return NewCommand(playerID, commands.Consume(goods))
}

// Buy buys a catalog offer count times.
func Buy(playerID, offerID string, count int64) commands.Command {
	return NewCommand(playerID, commands.ShopBuy{OfferID: offerID, Count: count})
}

// Sell sells goods at the catalog's prices.
func Sell(playerID string, goods commands.Goods) commands.Command {
	return NewCommand(playerID, commands.ShopSell(goods))
}

// Craft runs a catalog recipe count times.
func Craft(playerID, recipeID string, count int64) commands.Command {
	return NewCommand(playerID, commands.Craft{RecipeID: recipeID, Count: count})
}

// Batch applies payloads in order, all or none.
func Batch(playerID string, payloads ...commands.Payload) commands.Command {
	return NewCommand(playerID, commands.Batch{Commands: payloads})
}

// Currency is goods of one currency.
func Currency(currencyID string, amount int64) commands.Goods {
	return commands.Goods{Currencies: map[string]int64{currencyID: amount}}
}

// Items is goods of one template.
func Items(templateID string, quantity int64) commands.Goods {
	return commands.Goods{Items: []commands.Item{{TemplateID: templateID, Quantity: quantity}}}
}
