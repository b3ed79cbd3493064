package state

import "strings"

// KindReversal is the kind of a Reversal.
const KindReversal Kind = "reversal"

// Reversal marks a command as undone, for ever.
type Reversal struct {
	// ID is made from PlayerID and RequestID.
	ID        string `json:"id"`
	PlayerID  string `json:"playerId"`
	RequestID string `json:"requestId"`
	// By is the request that undid it.
	By    string `json:"by"`
	Stamp `bson:",inline"`
}

// Key implements Document.
func (r *Reversal) Key() Key { return Key{KindReversal, r.ID} }

// Outside reports whether an account is a source or a sink. Goods that come from either are made,
// and goods that go to either are destroyed: a reversal uses them the other way round.
func Outside(account string) bool {
	return strings.HasPrefix(account, "source:") || strings.HasPrefix(account, "sink:")
}
