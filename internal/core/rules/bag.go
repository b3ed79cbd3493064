package rules

import (
	"cmp"
	"math"
	"slices"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/events"
)

// bag lays a command's changes over a player's slots. Its searches ask the indexed base for the
// first slot that the command has not changed, then look for an earlier one among the changes.
type bag struct {
	base *state.Bag
	// changes is sorted by slot.
	changes []slotChange
	// used may pass size after the bag has shrunk. Nothing new goes in until it is below again.
	size, used int
	// freeFrom has no free slot below it.
	freeFrom int
	// placed has the last slot in which this command put each instance.
	placed map[string]int
}

type slotChange struct {
	events.Slot
	was events.Slot
}

func bagSize(p *state.Player, c *catalog.Catalog) int {
	return cmp.Or(p.Profile().BagSlots, c.Bag.Slots)
}

func (b *bag) search(n int) (int, bool) {
	return slices.BinarySearchFunc(b.changes, n, func(c slotChange, n int) int { return cmp.Compare(c.Slot.Slot, n) })
}

func (b *bag) changed(n int) bool {
	_, ok := b.search(n)
	return ok
}

func (b *bag) at(n int) events.Slot {
	if i, ok := b.search(n); ok {
		return b.changes[i].Slot
	}
	return b.base.Slot(n)
}

func (b *bag) set(slot events.Slot) {
	i, ok := b.search(slot.Slot)
	if !ok {
		was := b.base.Slot(slot.Slot)
		b.changes = slices.Insert(b.changes, i, slotChange{was, was})
	}
	if b.changes[i].Quantity > 0 {
		b.used--
	}
	if slot.Quantity > 0 {
		b.used++
	} else {
		slot = events.Slot{Slot: slot.Slot}
		b.freeFrom = min(b.freeFrom, slot.Slot)
	}
	if slot.InstanceID != "" {
		set(&b.placed, slot.InstanceID, slot.Slot)
	}
	b.changes[i].Slot = slot
}

func (b *bag) checkChanges() error {
	if len(b.changes) > maxChangedSlots {
		return reject(events.LimitReached, events.Details{Limit: new(int64(maxChangedSlots))},
			"one command may change at most %d slots", maxChangedSlots)
	}
	return nil
}

func (b *bag) room() int { return max(0, b.size-b.used) }

// lowestFree is inside the bag whenever the bag has room.
func (b *bag) lowestFree() int {
	n := b.base.NextFree(b.freeFrom)
	for b.changed(n) {
		n = b.base.NextFree(n + 1)
	}
	first, _ := b.search(b.freeFrom)
	for _, change := range b.changes[first:] {
		if change.Quantity == 0 {
			n = min(n, change.Slot.Slot)
			break
		}
	}
	b.freeFrom = n
	return n
}

func (b *bag) nextPartial(templateID string, full int64, from int) (events.Slot, bool) {
	slot, ok := b.base.NextPartial(templateID, full, from)
	for ok && b.changed(slot.Slot) {
		slot, ok = b.base.NextPartial(templateID, full, slot.Slot+1)
	}
	first, _ := b.search(from)
	for _, change := range b.changes[first:] {
		if ok && change.Slot.Slot > slot.Slot {
			break
		}
		if change.Quantity < full && state.IsStackOf(change.Slot, templateID) {
			return change.Slot, true
		}
	}
	return slot, ok
}

func (b *bag) lastStack(templateID string, before int) (events.Slot, bool) {
	slot, ok := b.base.LastStack(templateID, before)
	for ok && b.changed(slot.Slot) {
		slot, ok = b.base.LastStack(templateID, slot.Slot)
	}
	end, _ := b.search(before)
	for _, change := range slices.Backward(b.changes[:end]) {
		if ok && change.Slot.Slot < slot.Slot {
			break
		}
		if state.IsStackOf(change.Slot, templateID) {
			return change.Slot, true
		}
	}
	return slot, ok
}

// held never overstates a template's total, and is exact unless that passes the largest int64.
func (b *bag) held(templateID string) int64 {
	kept, added := b.base.Held(templateID), int64(0)
	for i := range b.changes {
		change := &b.changes[i]
		if state.IsStackOf(change.was, templateID) {
			kept = max(0, kept-change.was.Quantity)
		}
		if state.IsStackOf(change.Slot, templateID) {
			added = sum(added, change.Quantity)
		}
	}
	return sum(kept, added)
}

// fill tops up stacks and then takes free slots. It returns how many items went in before the
// room ran out or the command had changed stopAt slots.
func (b *bag) fill(templateID string, quantity, full int64, stopAt int) int64 {
	left := quantity
	add := func(slot events.Slot) {
		n := min(left, full-slot.Quantity)
		slot.Quantity += n
		left -= n
		b.set(slot)
	}
	for from := 0; left > 0 && len(b.changes) < stopAt; {
		slot, ok := b.nextPartial(templateID, full, from)
		if !ok || slot.Slot >= b.size {
			break
		}
		add(slot)
		from = slot.Slot + 1
	}
	for left > 0 && len(b.changes) < stopAt && b.room() > 0 {
		add(events.Slot{Slot: b.lowestFree(), TemplateID: templateID})
	}
	return quantity - left
}

// drain takes items from the highest slot down.
func (b *bag) drain(templateID string, quantity int64) error {
	for left, before := quantity, math.MaxInt; left > 0; {
		slot, ok := b.lastStack(templateID, before)
		if !ok {
			return insufficient(events.InsufficientItems, itemAsset(templateID), quantity, quantity-left)
		}
		n := min(left, slot.Quantity)
		slot.Quantity -= n
		left -= n
		before = slot.Slot
		b.set(slot)
		if err := b.checkChanges(); err != nil {
			return err
		}
	}
	return nil
}

// put takes the lowest free slot. The caller has checked for room.
func (b *bag) put(instance *state.Instance) {
	b.set(events.Slot{Slot: b.lowestFree(), TemplateID: instance.TemplateID, Quantity: 1, InstanceID: instance.InstanceID})
}

// lift empties an instance's slot.
func (b *bag) lift(instanceID string) error {
	n, ok := b.placed[instanceID]
	if !ok {
		n, ok = b.base.SlotOf(instanceID)
	}
	if !ok || b.at(n).InstanceID != instanceID {
		return refuse(events.NotFound, instanceID, "instance %q is not in the bag")
	}
	b.set(events.Slot{Slot: n})
	return nil
}
