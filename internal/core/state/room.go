package state

import (
	"slices"
	"time"

	"github.com/satchel/satchel/pkg/commands"
)

// Room says what a player could take out of mail. A store searches an inbox with it, so that a
// claim loads none of the mail that does not fit, however much there is.
type Room struct {
	// At leaves out mail whose deadline is no later.
	At time.Time
	// FreeSlot lets in any item or instance. Without it, only items of the sorted Stacks fit.
	FreeSlot bool
	Stacks   []string
	// Currencies is sorted. It lists those that fit or, with AllBut, those that do not.
	Currencies []string
	AllBut     bool
}

// Fits reports whether some of a mail's goods could be claimed. A nil Room fits all mail.
func (r *Room) Fits(mail *Mail) bool {
	if r == nil {
		return true
	}
	if mail.ExpiresAt != nil && !r.At.Before(*mail.ExpiresAt) {
		return false
	}
	goods := mail.Goods
	for id := range goods.Currencies {
		if _, listed := slices.BinarySearch(r.Currencies, id); listed != r.AllBut {
			return true
		}
	}
	if r.FreeSlot {
		return len(goods.Items)+len(goods.Instances) > 0
	}
	return slices.ContainsFunc(goods.Items, func(item commands.Item) bool {
		_, listed := slices.BinarySearch(r.Stacks, item.TemplateID)
		return listed
	})
}

// covers reports whether a search with r finds all that one with other would.
func (r *Room) covers(other *Room) bool {
	if r == nil || other == nil {
		return r == other
	}
	return !r.At.After(other.At) && r.FreeSlot == other.FreeSlot && r.AllBut == other.AllBut &&
		slices.Equal(r.Stacks, other.Stacks) && slices.Equal(r.Currencies, other.Currencies)
}
