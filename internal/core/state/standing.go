package state

import (
	"time"

	"github.com/satchel/satchel/pkg/commands"
)

// KindStanding is the kind of a Standing.
const KindStanding Kind = "standing"

// Restriction limits a player's commands. It is replaced and never edited, and it stays after it
// has ended, since what was waiting meanwhile does not expire. A nil one restricts nothing.
type Restriction struct {
	Scope commands.Scope `json:"scope"`
	// Since is when the player was first restricted.
	Since time.Time  `json:"since"`
	Until *time.Time `json:"until,omitempty"`
	// Closed marks an account that has ended, and Closing one that has more for the sweeper to clear.
	Closed  bool `json:"closed,omitempty"`
	Closing bool `json:"closing,omitempty"`
}

// InForce reports whether the restriction has yet to end.
func (r *Restriction) InForce(now time.Time) bool {
	return r != nil && (r.Until == nil || now.Before(*r.Until))
}

// IsClosed reports whether the account has ended.
func (r *Restriction) IsClosed() bool { return r != nil && r.Closed }

// Spares reports whether mail that was sent and due at these times outlives its deadline.
func (r *Restriction) Spares(sent, due time.Time) bool {
	return r.InForce(sent) && r.Since.Before(due) && !r.Closed
}

// Standing copies a player's restriction to where other players' commands can read it. Its id is
// the player's, and one who was never restricted has none.
type Standing struct {
	ID          string       `json:"id"`
	Restriction *Restriction `json:"restriction"`
	// ExpiresAt is set while the account is closing, so that the sweeper asks for the next part.
	ExpiresAt *time.Time `json:"expiresAt,omitempty"`
	Stamp     `bson:",inline"`
}

// Key implements Document.
func (s *Standing) Key() Key { return Key{KindStanding, s.ID} }

// Deadline implements Expiring.
func (s *Standing) Deadline() (*time.Time, string) { return s.ExpiresAt, s.ID }
