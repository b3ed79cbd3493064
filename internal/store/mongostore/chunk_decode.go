package mongostore

import (
	"fmt"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/events"
)

// loadedChunk decodes without reflection, since slots are most of what a cache miss reads.
type loadedChunk state.Chunk

// UnmarshalBSON implements bson.Unmarshaler.
func (c *loadedChunk) UnmarshalBSON(document []byte) error {
	return eachField(document, func(key []byte, value bsoncore.Value) (ok bool) {
		switch string(key) {
		case "playerId":
			c.PlayerID, ok = value.StringValueOK()
		case "partition":
			ok = readInteger(value, &c.Partition)
		case "chunk":
			ok = readInteger(value, &c.Index)
		case "version":
			ok = readInteger(value, &c.Version)
		case "slots":
			ok = value.Type == bsoncore.TypeArray && eachField(value.Data, c.addSlot) == nil
		case "updatedAt":
			c.UpdatedAt, ok = value.TimeOK()
			c.UpdatedAt = c.UpdatedAt.UTC()
		default:
			ok = true
		}
		return ok
	})
}

func (c *loadedChunk) addSlot(_ []byte, item bsoncore.Value) bool {
	c.Slots = append(c.Slots, events.Slot{})
	slot := &c.Slots[len(c.Slots)-1]
	return item.Type == bsoncore.TypeEmbeddedDocument && nil == eachField(item.Data, func(key []byte, value bsoncore.Value) (ok bool) {
		switch string(key) {
		case "slot":
			ok = readInteger(value, &slot.Slot)
		case "templateId":
			slot.TemplateID, ok = value.StringValueOK()
		case "quantity":
			ok = readInteger(value, &slot.Quantity)
		case "instanceId":
			slot.InstanceID, ok = value.StringValueOK()
		default:
			ok = true
		}
		return ok
	})
}

func readInteger[N int | int64](value bsoncore.Value, into *N) bool {
	n, ok := value.AsInt64OK()
	*into = N(n)
	return ok && (value.Type != bsoncore.TypeDouble || value.Double() == float64(n))
}

// eachField visits a document's or an array's fields, and fails at one that read refuses.
func eachField(document []byte, read func(key []byte, value bsoncore.Value) bool) error {
	for rest := document[4:]; len(rest) > 1; {
		field, after, ok := bsoncore.ReadElement(rest)
		if !ok {
			return bsoncore.ErrElementMissingKey
		}
		if !read(field.KeyBytes(), field.Value()) {
			return fmt.Errorf("the field %q holds a value of the wrong type", field.Key())
		}
		rest = after
	}
	return nil
}
