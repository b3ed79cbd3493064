package mongostore

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/satchel/satchel/internal/core/state"
)

// Nearly every command writes a profile and a chunk, so these two skip reflection. A test holds
// them to the bytes that newImage gives.

func profileImage(p state.Profile) (image, error) {
	rest := p
	rest.PlayerID, rest.Partition, rest.Version, rest.Level, rest.AccountID = "", 0, 0, 0, ""
	rest.BagSlots, rest.Currencies, rest.Equipment, rest.UpdatedAt = 0, nil, nil, time.Time{}
	rest.Regen, rest.Broadcasts, rest.Debts = nil, nil, nil
	if !reflect.ValueOf(rest).IsZero() {
		// It has a field that is not written below.
		return newImage(players, p.PlayerID, "inventoryVersion", p)
	}
	start, body := bsoncore.AppendDocumentStart(make([]byte, 0, 192+48*(len(p.Currencies)+len(p.Regen)+len(p.Equipment))))
	body = bsoncore.AppendStringElement(body, "_id", p.PlayerID)
	body = bsoncore.AppendStringElement(body, "playerId", p.PlayerID)
	body = appendInt(body, "partition", p.Partition)
	body = bsoncore.AppendInt64Element(body, "inventoryVersion", p.Version)
	body = appendInt(body, "level", p.Level)
	body = appendUnlessEmpty(body, "accountId", p.AccountID)
	if p.BagSlots != 0 {
		body = appendInt(body, "bagSlots", p.BagSlots)
	}
	body = appendPairs(body, "currencies", p.Currencies, bsoncore.AppendInt64Element)
	body = appendPairs(body, "regen", p.Regen, bsoncore.AppendInt64Element)
	body = appendPairs(body, "debts", p.Debts, bsoncore.AppendInt64Element)
	body = appendPairs(body, "equipment", p.Equipment, bsoncore.AppendStringElement)
	body = appendMark(body, p.Broadcasts)
	body = bsoncore.AppendTimeElement(body, "updatedAt", p.UpdatedAt)
	return image{players, p.PlayerID, "inventoryVersion", endDocument(body, start)}, nil
}

func appendMark(body []byte, mark *state.BroadcastMark) []byte {
	if mark == nil {
		return body
	}
	start, body := bsoncore.AppendDocumentElementStart(body, "broadcasts")
	body = bsoncore.AppendInt64Element(body, "seen", mark.Seen)
	if len(mark.Waiting) > 0 {
		var list int32
		list, body = bsoncore.AppendArrayElementStart(body, "waiting")
		for i, number := range mark.Waiting {
			body = bsoncore.AppendInt64Element(body, strconv.Itoa(i), number)
		}
		body = endDocument(body, list)
	}
	return endDocument(body, start)
}

func chunkID(c state.Chunk) string { return c.PlayerID + separator + strconv.Itoa(c.Index) }

func chunkImage(c state.Chunk) (image, error) {
	id := chunkID(c)
	start, body := bsoncore.AppendDocumentStart(make([]byte, 0, 160+64*len(c.Slots)))
	body = bsoncore.AppendStringElement(body, "_id", id)
	body = bsoncore.AppendStringElement(body, "playerId", c.PlayerID)
	body = appendInt(body, "partition", c.Partition)
	body = appendInt(body, "chunk", c.Index)
	body = bsoncore.AppendInt64Element(body, "version", c.Version)
	body = appendList(body, "slots", len(c.Slots), func(body []byte, i int) []byte {
		body = appendInt(body, "slot", c.Slots[i].Slot)
		body = appendUnlessEmpty(body, "templateId", c.Slots[i].TemplateID)
		body = bsoncore.AppendInt64Element(body, "quantity", c.Slots[i].Quantity)
		return appendUnlessEmpty(body, "instanceId", c.Slots[i].InstanceID)
	})
	body = bsoncore.AppendTimeElement(body, "updatedAt", c.UpdatedAt)
	return image{chunks, id, "version", endDocument(body, start)}, nil
}

func appendInt(body []byte, key string, n int) []byte {
	if int(int32(n)) == n {
		return bsoncore.AppendInt32Element(body, key, int32(n))
	}
	return bsoncore.AppendInt64Element(body, key, int64(n))
}

func appendUnlessEmpty(body []byte, key, text string) []byte {
	if text == "" {
		return body
	}
	return bsoncore.AppendStringElement(body, key, text)
}

func appendPairs[V int64 | string](body []byte, key string, entries map[string]V, appendValue func([]byte, string, V) []byte) []byte {
	keys := slices.Sorted(maps.Keys(entries))
	return appendList(body, key, len(keys), func(body []byte, i int) []byte {
		return appendValue(bsoncore.AppendStringElement(body, "k", keys[i]), "v", entries[keys[i]])
	})
}

// appendList adds an array of count documents, or nothing if it would be empty.
func appendList(body []byte, key string, count int, appendFields func([]byte, int) []byte) []byte {
	if count == 0 {
		return body
	}
	start, body := bsoncore.AppendArrayElementStart(body, key)
	for i := range count {
		itemStart, item := bsoncore.AppendDocumentElementStart(body, strconv.Itoa(i))
		body = endDocument(appendFields(item, i), itemStart)
	}
	return endDocument(body, start)
}

// endDocument closes the document or array that began at start.
func endDocument(body []byte, start int32) []byte {
	body = append(body, 0)
	return bsoncore.UpdateLength(body, start, int32(len(body))-start)
}
