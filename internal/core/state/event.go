package state

import (
	"github.com/satchel/satchel/pkg/events"
)

// Event is events.Event with its replay section typed.
type Event struct {
	events.Envelope
	Data Data `json:"data"`
}

// Data is events.Data with its replay section typed.
type Data struct {
	events.Data
	Replay Replay `json:"replay"`
}

// Replay is what rebuilds the state and the ledger.
type Replay struct {
	Fingerprint string `json:"fingerprint"`
	// Log is the command topic's id, and Offset the command's place in it.
	Log    string `json:"log"`
	Offset int64  `json:"offset"`
	// After lists, for each other partition, the last event that wrote a document which this one
	// read. Those are published first.
	After   []Origin `json:"after,omitempty"`
	Effects Effects  `json:"effects,omitzero"`
}

// Effects are new values, never differences. They are all that Apply reads of what a command did.
type Effects struct {
	Level         *int           `json:"level,omitempty"`
	AccountID     *string        `json:"accountId,omitempty"`
	BagSlots      *int           `json:"bagSlots,omitempty"`
	Restriction   *Restriction   `json:"restriction,omitempty"`
	BroadcastMark *BroadcastMark `json:"broadcastMark,omitempty"`
	// A zero balance, clock or debt, a slot of quantity 0 and an empty instance id each remove their entry.
	Currencies map[string]int64  `json:"currencies,omitempty"`
	Regen      map[string]int64  `json:"regen,omitempty"`
	Debts      map[string]int64  `json:"debts,omitempty"`
	Slots      []events.Slot     `json:"slots,omitempty"`
	Equipment  map[string]string `json:"equipment,omitempty"`
	Counters   map[string]int64  `json:"counters,omitempty"`

	Images
}
