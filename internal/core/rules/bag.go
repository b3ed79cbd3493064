package rules

import (
	"cmp"
	"math"
	"slices"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/events"
)

// bag lays a command's changes over a player's slots. A search takes the better of two answers: the
// first slot of the base that is still unchanged, and the first among the changes. Neither passes a
// slot twice, so a command costs no more than the slots that it sets.
type bag struct {
	base *state.Bag
	// changes is sorted by slot.
	changes []events.Slot
	// used may pass size after the bag has shrunk. Nothing new goes in until it is below again.
	size, used int
	// freeFrom has no unchanged free slot below it.
	freeFrom int
	emptied  candidates
	stacks   map[string]*stacks
	// placed has the last slot in which this command put each instance.
	placed map[string]int
	work   int64
}

// stacks is what a command has learned and changed of one template's stacks.
type stacks struct {
	// removed is what the changed slots held, and added what they hold. That takes all 64 bits.
	removed int64
	added   uint64
	// Both lists gain each slot that is set: drain reads from the end of one, and fill from the start of the other.
	all, partial candidates
	// lastInBase and partialInBase are where the searches of the base have got to.
	lastInBase, partialInBase cursor
}

type cursor struct {
	slot           events.Slot
	started, found bool
}

// candidates lists changed slots in order. One that has changed again stays until a search meets it.
type candidates []int

func (c *candidates) add(n int) {
	if i, listed := slices.BinarySearch(*c, n); !listed {
		*c = slices.Insert(*c, i, n)
	}
}

func bagSize(p *state.Player, c *catalog.Catalog) int {
	return cmp.Or(p.Profile().BagSlots, c.Bag.Slots)
}

func (b *bag) search(n int) (int, bool) {
	return slices.BinarySearchFunc(b.changes, n, func(c events.Slot, n int) int { return cmp.Compare(c.Slot, n) })
}

func (b *bag) changed(n int) bool {
	_, ok := b.search(n)
	return ok
}

func (b *bag) at(n int) events.Slot {
	if i, ok := b.search(n); ok {
		return b.changes[i]
	}
	return b.base.Slot(n)
}

func (b *bag) set(slot events.Slot) {
	i, ok := b.search(slot.Slot)
	if !ok {
		b.changes = slices.Insert(b.changes, i, b.base.Slot(slot.Slot))
		b.work += searchWork
	}
	old := b.changes[i]
	if old.Quantity > 0 {
		b.used--
	}
	switch {
	case old.Quantity == 0 || old.InstanceID != "":
	case ok:
		b.stacksOf(old.TemplateID).added -= uint64(old.Quantity)
	default:
		s := b.stacksOf(old.TemplateID)
		s.removed = sum(s.removed, old.Quantity)
	}
	switch {
	case slot.Quantity <= 0:
		slot = events.Slot{Slot: slot.Slot}
		b.emptied.add(slot.Slot)
	case slot.InstanceID != "":
		b.used++
		set(&b.placed, slot.InstanceID, slot.Slot)
	default:
		b.used++
		s := b.stacksOf(slot.TemplateID)
		s.added += uint64(slot.Quantity)
		s.all.add(slot.Slot)
		s.partial.add(slot.Slot)
	}
	b.changes[i] = slot
	b.work += slotWork
}

func (b *bag) stacksOf(templateID string) *stacks {
	s := b.stacks[templateID]
	if s == nil {
		s = &stacks{}
		set(&b.stacks, templateID, s)
		b.work += searchWork
	}
	return s
}

func (b *bag) checkChanges(more int) error {
	if len(b.changes)+more > maxChangedSlots {
		return reject(events.LimitReached, events.Details{Limit: new(int64(maxChangedSlots))},
			"one command may change at most %d slots", maxChangedSlots)
	}
	return nil
}

func (b *bag) room() int { return max(0, b.size-b.used) }

// lowestFree is inside the bag whenever the bag has room.
func (b *bag) lowestFree() int {
	b.freeFrom = b.base.NextFree(b.freeFrom)
	for b.changed(b.freeFrom) {
		b.freeFrom = b.base.NextFree(b.freeFrom + 1)
	}
	for ; len(b.emptied) > 0; b.emptied = b.emptied[1:] {
		if n := b.emptied[0]; b.at(n).Quantity == 0 {
			return min(n, b.freeFrom)
		}
	}
	return b.freeFrom
}

// firstPartial needs the same full for a template throughout a command.
func (b *bag) firstPartial(templateID string, full int64) (events.Slot, bool) {
	s := b.stacksOf(templateID)
	base := &s.partialInBase
	for ; !base.started || base.found && b.changed(base.slot.Slot); base.started = true {
		from := 0
		if base.started {
			from = base.slot.Slot + 1
		}
		base.slot, base.found = b.base.NextPartial(templateID, full, from)
	}
	for ; len(s.partial) > 0 && (!base.found || s.partial[0] < base.slot.Slot); s.partial = s.partial[1:] {
		if slot := b.at(s.partial[0]); slot.Quantity < full && state.IsStackOf(slot, templateID) {
			return slot, true
		}
	}
	return base.slot, base.found
}

func (b *bag) lastStack(templateID string) (events.Slot, bool) {
	s := b.stacksOf(templateID)
	base := &s.lastInBase
	for ; !base.started || base.found && b.changed(base.slot.Slot); base.started = true {
		before := math.MaxInt
		if base.started {
			before = base.slot.Slot
		}
		base.slot, base.found = b.base.LastStack(templateID, before)
	}
	for ; len(s.all) > 0 && (!base.found || s.all[len(s.all)-1] > base.slot.Slot); s.all = s.all[:len(s.all)-1] {
		if slot := b.at(s.all[len(s.all)-1]); state.IsStackOf(slot, templateID) {
			return slot, true
		}
	}
	return base.slot, base.found
}

// held never overstates a template's total, and is exact unless that passes the largest int64.
func (b *bag) held(templateID string) int64 {
	held := b.base.Held(templateID)
	if s := b.stacks[templateID]; s != nil {
		held = sum(max(0, held-s.removed), int64(min(s.added, math.MaxInt64)))
	}
	return held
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
	for left > 0 && len(b.changes) < stopAt {
		slot, ok := b.firstPartial(templateID, full)
		if !ok || slot.Slot >= b.size {
			break
		}
		add(slot)
	}
	for left > 0 && len(b.changes) < stopAt && b.room() > 0 {
		add(events.Slot{Slot: b.lowestFree(), TemplateID: templateID})
	}
	return quantity - left
}

// drain takes items from the highest slot down.
func (b *bag) drain(templateID string, quantity int64) error {
	for left := quantity; left > 0; {
		slot, ok := b.lastStack(templateID)
		if !ok {
			return insufficient(events.InsufficientItems, itemAsset(templateID), quantity, quantity-left)
		}
		n := min(left, slot.Quantity)
		slot.Quantity -= n
		left -= n
		b.set(slot)
		if err := b.checkChanges(0); err != nil {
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
