package mongostore

import (
	"maps"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/satchel/satchel/internal/core/state"
)

// shape is the part of $jsonSchema that the validators use. They are the last defence against a
// negative count or an unbounded array, so they check those and leave the rest to the rules.
type shape struct {
	Types      []string `bson:"bsonType,omitempty"`
	Minimum    *int     `bson:"minimum,omitempty"`
	MaxItems   int      `bson:"maxItems,omitempty"`
	Items      *shape   `bson:"items,omitempty"`
	Properties bson.D   `bson:"properties,omitempty"`
}

type fields map[string]*shape

// maxEntries is above what the rules allow in any wallet, roster, vault or set of goods.
const maxEntries = 2000

var (
	count      = &shape{Types: []string{"int", "long"}, Minimum: new(0)}
	wallet     = list(maxEntries, object(fields{"v": count}))
	goodsShape = object(fields{
		"currencies": wallet,
		"items":      list(maxEntries, object(fields{"quantity": count})),
		"instances":  list(maxEntries, nil),
	})

	profileShape   = object(fields{"inventoryVersion": count, "currencies": wallet, "regen": wallet, "debts": wallet, "equipment": list(maxEntries, nil)})
	chunkShape     = object(fields{"slots": list(state.ChunkSlots, object(fields{"quantity": count}))})
	counterShape   = object(fields{"value": count})
	instanceShape  = object(fields{"upgradeLevel": count, "durability": count, "affixes": list(maxEntries, nil)})
	escrowShape    = object(fields{"goods": goodsShape, "want": goodsShape, "price": count, "bid": count})
	guildShape     = object(fields{"members": list(maxEntries, nil)})
	vaultShape     = object(fields{"goods": goodsShape})
	partitionShape = object(fields{"offset": count, "position": count})
)

func list(most int, items *shape) *shape { return &shape{MaxItems: most, Items: items} }

func object(properties fields) *shape {
	var s shape
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		s.Properties = append(s.Properties, bson.E{Key: name, Value: properties[name]})
	}
	return &s
}
