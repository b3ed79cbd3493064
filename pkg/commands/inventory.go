package commands

// Grant gives the player goods. What does not fit is mailed.
type Grant Goods

// CommandType is "grant".
func (Grant) CommandType() string { return "grant" }

// Consume takes goods from the player.
type Consume Goods

// CommandType is "consume".
func (Consume) CommandType() string { return "consume" }

// Exchange takes some goods and gives others, or does neither.
type Exchange struct {
	Take Goods `json:"take"`
	Give Goods `json:"give"`
}

// CommandType is "exchange".
func (Exchange) CommandType() string { return "exchange" }

// ShopBuy buys a catalog offer.
type ShopBuy struct {
	OfferID string `json:"offerId"`
	// Count is at least 1.
	Count int64 `json:"count"`
	// ExpectedPrice, if set, rejects the purchase unless one costs exactly this.
	ExpectedPrice *Goods `json:"expectedPrice,omitzero"`
}

// CommandType is "shop.buy".
func (ShopBuy) CommandType() string { return "shop.buy" }

// ShopSell sells goods at the catalog's prices.
type ShopSell Goods

// CommandType is "shop.sell".
func (ShopSell) CommandType() string { return "shop.sell" }

// Craft runs a catalog recipe.
type Craft struct {
	RecipeID string `json:"recipeId"`
	// Count is at least 1.
	Count int64 `json:"count"`
	// Instances names the equipment that the recipe takes, for all of Count. It is a pointer so that
	// a Craft can be compared.
	Instances *[]string `json:"instances,omitzero"`
}

// CommandType is "craft".
func (Craft) CommandType() string { return "craft" }

// LootRoll rolls a catalog loot table. What does not fit is mailed.
type LootRoll struct {
	LootID string `json:"lootId"`
	// Count is at least 1.
	Count int64 `json:"count"`
}

// CommandType is "loot.roll".
func (LootRoll) CommandType() string { return "loot.roll" }

// PlayerUpdate sets the fields that are not nil.
type PlayerUpdate struct {
	Level     *int    `json:"level,omitempty"`
	AccountID *string `json:"accountId,omitzero"`
	BagSlots  *int    `json:"bagSlots,omitempty"`
}

// CommandType is "player.update".
func (PlayerUpdate) CommandType() string { return "player.update" }

// CounterSet sets one of the player's counters, as when importing a running game.
type CounterSet struct {
	// Name is as the gateway's counters route gives it, such as "pity:five_star".
	Name string `json:"name"`
	// Value is a count or, for a cooldown or regen, the seconds that are left.
	Value int64 `json:"value"`
}

// CommandType is "counter.set".
func (CounterSet) CommandType() string { return "counter.set" }

// Batch applies up to 100 payloads in order, all or none. Batches do not nest.
type Batch struct {
	Commands []Payload `json:"commands"`
}

// CommandType is "batch".
func (Batch) CommandType() string { return "batch" }
