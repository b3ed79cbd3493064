package events

import (
	"encoding/json"

	"github.com/satchel/satchel/pkg/commands"
)

// Step is an applied command, or one of a batch's.
type Step struct {
	// Command is the step's type.
	Command  string `json:"command"`
	OfferID  string `json:"offerId,omitempty"`
	RecipeID string `json:"recipeId,omitempty"`
	// LootID is the table that the step opened: by name, or through an offer or an item.
	LootID string `json:"lootId,omitempty"`
	// InstanceID is what the step paid to upgrade or repair.
	InstanceID string `json:"instanceId,omitempty"`
	// Count is how many were bought, crafted, opened or used.
	Count int64  `json:"count,omitzero"`
	Draws []Draw `json:"draws,omitempty"`
	// RequestID names the command that the step reversed, and Refunds lists the purchases in it.
	RequestID string   `json:"requestId,omitempty"`
	Refunds   []Refund `json:"refunds,omitempty"`
	// CatalogVersion is the one that the step published, scheduled or put in force.
	CatalogVersion int64 `json:"catalogVersion,omitzero"`
	// BroadcastID is the one that the step sent.
	BroadcastID string `json:"broadcastId,omitempty"`
	// Payload is that of a command for the whole namespace, which no posting tells of, unless it is
	// over 4 KiB or a catalog's text.
	Payload json.RawMessage `json:"payload,omitempty"`
	// Postings is set only in a batch. Each pair is the index of a first posting and of the one after
	// the last. What a step rolled is posted after the last step, so it can have two.
	Postings [][2]int `json:"postings,omitempty"`
}

// Refund is a purchase that was reversed.
type Refund struct {
	OfferID string `json:"offerId"`
	Count   int64  `json:"count"`
	// Price is what was paid for all of them, by asset.
	Price map[string]int64 `json:"price,omitempty"`
}

// Attempt is what a rejected command was about.
type Attempt struct {
	// Commands lists the different types in a batch, sorted.
	Commands []string `json:"commands,omitempty"`
	// Assets lists those that it named, itself or through an offer, a recipe or a document that it read. They
	// are sorted, and at most 200.
	Assets []string `json:"assets,omitempty"`
}

// PostingsOf returns the postings that one of Steps made.
func (d *Data) PostingsOf(step int) (postings []Posting) {
	if d.Command != (commands.Batch{}).CommandType() {
		return d.Postings
	}
	for _, span := range d.Steps[step].Postings {
		postings = append(postings, d.Postings[span[0]:span[1]]...)
	}
	return postings
}

// NoEntry is the Entry of a draw that won nothing, from a table that has only drops.
const NoEntry = -1

// Draw is one prize from a loot table. The draws of a table that it opens come next.
type Draw struct {
	Table string `json:"table"`
	// Entry is the prize's place from 0, counting the table's entries and then its drops.
	Entry int `json:"entry"`
	// Also marks a further prize of the same roll. The draws without it count a table's rolls.
	Also bool `json:"also,omitzero"`
	// Goods is what the player got, and Loot the table that the prize opened.
	Goods commands.Goods `json:"goods,omitzero"`
	Loot  string         `json:"loot,omitempty"`
	// Pity says that pity had raised the entry's chance.
	Pity bool `json:"pity,omitzero"`
	// Duplicate says that the copies in Replaced were past maxOwned. Goods has what came in their place.
	Duplicate bool            `json:"duplicate,omitzero"`
	Replaced  []commands.Item `json:"replaced,omitempty"`
	// Times is set only if a command's draws would not fit its event. Each step then lists like
	// draws once, with how often they came, and without Goods, Loot and Replaced.
	Times int64 `json:"times,omitzero"`
}
