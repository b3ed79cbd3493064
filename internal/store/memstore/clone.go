package memstore

import (
	"fmt"
	"maps"
	"slices"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
)

// A real database shares no memory with its callers, so everything is copied on the way in and out.

func cloneEntry(entry store.Entry) store.Entry {
	entry.Event = slices.Clone(entry.Event)
	return entry
}

func cloneOwned(owned state.Owned) state.Owned {
	owned.Profile.Currencies = maps.Clone(owned.Profile.Currencies)
	owned.Profile.Equipment = maps.Clone(owned.Profile.Equipment)
	owned.Counters = slices.Clone(owned.Counters)
	owned.Chunks = slices.Clone(owned.Chunks)
	for i := range owned.Chunks {
		owned.Chunks[i].Slots = slices.Clone(owned.Chunks[i].Slots)
	}
	return owned
}

func cloneDocument(document state.Document) state.Document {
	switch d := document.(type) {
	case *state.Instance:
		c := *d
		c.Affixes = slices.Clone(d.Affixes)
		return &c
	case *state.Mail:
		c := *d
		c.Escrow = cloneEscrow(d.Escrow)
		return &c
	case *state.Trade:
		c := *d
		c.Escrow, c.Want, c.WantedVersions = cloneEscrow(d.Escrow), cloneGoods(d.Want), maps.Clone(d.WantedVersions)
		return &c
	case *state.Order:
		c := *d
		c.Escrow, c.Lots = cloneEscrow(d.Escrow), slices.Clone(d.Lots)
		for i := range c.Lots {
			c.Lots[i].Affixes = slices.Clone(c.Lots[i].Affixes)
		}
		return &c
	case *state.Guild:
		c := *d
		c.Members = slices.Clone(d.Members)
		return &c
	case *state.Vault:
		c := *d
		c.Goods = cloneGoods(d.Goods)
		return &c
	case *state.OnceKey:
		return new(*d)
	}
	panic(fmt.Sprintf("memstore cannot copy a %T", document))
}

func cloneEscrow(escrow state.Escrow) state.Escrow {
	escrow.Goods = cloneGoods(escrow.Goods)
	if escrow.ExpiresAt != nil {
		escrow.ExpiresAt = new(*escrow.ExpiresAt)
	}
	return escrow
}

func cloneGoods(goods commands.Goods) commands.Goods {
	goods = commands.Goods{Currencies: maps.Clone(goods.Currencies), Items: slices.Clone(goods.Items), Instances: slices.Clone(goods.Instances)}
	for i, item := range goods.Items {
		if item.Attributes == nil {
			continue
		}
		attributes := *item.Attributes
		attributes.Affixes = slices.Clone(attributes.Affixes)
		if attributes.Durability != nil {
			attributes.Durability = new(*attributes.Durability)
		}
		goods.Items[i].Attributes = &attributes
	}
	return goods
}
