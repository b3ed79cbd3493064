package state

import (
	"slices"
	"time"

	"github.com/satchel/satchel/pkg/commands"
)

// KindBroadcasts is the kind of the one Broadcasts document.
const KindBroadcasts Kind = "broadcasts"

// BroadcastsID is that document's id.
const BroadcastsID = "broadcasts"

// Broadcasts has the namespace's latest broadcasts. It holds no goods. A nil one is empty.
type Broadcasts struct {
	ID string `json:"id"`
	// List is oldest first. One that has ended stays until its room is needed.
	List  []Broadcast `json:"list"`
	Stamp `bson:",inline"`
}

// Key implements Document.
func (b *Broadcasts) Key() Key { return Key{KindBroadcasts, b.ID} }

// Broadcast is mail for every player who existed when it was made, and had a level in its range.
type Broadcast struct {
	ID string `json:"id"`
	// Number counts broadcasts from 1.
	Number     int64          `json:"number"`
	Goods      commands.Goods `json:"goods"`
	MessageKey string         `json:"messageKey,omitempty"`
	MinLevel   int64          `json:"minLevel,omitempty"`
	MaxLevel   int64          `json:"maxLevel,omitempty"`
	CreatedAt  time.Time      `json:"createdAt"`
	ExpiresAt  *time.Time     `json:"expiresAt,omitempty"`
	Withdrawn  bool           `json:"withdrawn,omitempty"`
}

// Status is Open, Cancelled or Expired.
func (b Broadcast) Status(now time.Time) Status {
	switch {
	case b.Withdrawn:
		return Cancelled
	case b.ExpiresAt != nil && !now.Before(*b.ExpiresAt):
		return Expired
	}
	return Open
}

// AsMail is how a player's inbox shows it.
func (b Broadcast) AsMail(to string, now time.Time) *Mail {
	return &Mail{
		Escrow: Escrow{ID: b.ID, Status: b.Status(now), To: to, Goods: b.Goods, CreatedAt: b.CreatedAt, ExpiresAt: b.ExpiresAt},
		Cause:  "broadcast", MessageKey: b.MessageKey,
	}
}

// BroadcastMark says which broadcasts are a player's, with no clock and in bounded space. It is
// brought up to date by their first command and before their level changes, so any broadcast after
// Seen found them existing and at their present level. It is replaced and never edited.
type BroadcastMark struct {
	Seen int64 `json:"seen"`
	// Waiting has the numbers up to Seen that the player may still claim.
	Waiting []int64 `json:"waiting,omitempty"`
}

// All returns the list.
func (b *Broadcasts) All() []Broadcast {
	if b == nil {
		return nil
	}
	return b.List
}

// Last is the latest one's number, or 0.
func (b *Broadcasts) Last() int64 {
	if all := b.All(); len(all) > 0 {
		return all[len(all)-1].Number
	}
	return 0
}

// Find returns the broadcast that has an id.
func (b *Broadcasts) Find(id string) (Broadcast, bool) {
	if i := slices.IndexFunc(b.All(), func(one Broadcast) bool { return one.ID == id }); i >= 0 {
		return b.List[i], true
	}
	return Broadcast{}, false
}

// WaitingFor lists those that a player may claim, oldest first.
func (b *Broadcasts) WaitingFor(p *Profile, now time.Time) (waiting []Broadcast) {
	if p.Version == 0 || p.Restriction.IsClosed() {
		return nil
	}
	for _, one := range b.All() {
		theirs := int64(p.Level) >= one.MinLevel && (one.MaxLevel == 0 || int64(p.Level) <= one.MaxLevel)
		if p.Broadcasts != nil && one.Number <= p.Broadcasts.Seen {
			theirs = slices.Contains(p.Broadcasts.Waiting, one.Number)
		}
		if one.ExpiresAt != nil && p.Restriction.Spares(one.CreatedAt, *one.ExpiresAt) {
			one.ExpiresAt = nil
		}
		if theirs && one.Status(now) == Open {
			waiting = append(waiting, one)
		}
	}
	return waiting
}
