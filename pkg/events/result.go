package events

import (
	"encoding/json"
	"time"

	"github.com/satchel/satchel/pkg/commands"
)

// Result answers a request. It is sent only after the command's event is on its topic.
type Result struct {
	RequestID string `json:"requestId"`
	PlayerID  string `json:"playerId"`
	Status    Status `json:"status"`
	// Duplicate marks a repeat of the first answer, with the balances of that time.
	Duplicate bool `json:"duplicate"`
	// Version is the player's, after the command.
	Version  int64     `json:"version"`
	Postings []Posting `json:"postings,omitempty"`
	Changed  Changed   `json:"changed,omitzero"`
	Created  Created   `json:"created,omitzero"`
	Outcome  Outcome   `json:"outcome,omitempty"`
	// Draws has those of every step, in order.
	Draws []Draw `json:"draws,omitempty"`
	Error *Error `json:"error,omitempty"`
	// Discarded adds up, by currency, the postings to SinkOverflow.
	Discarded map[string]int64 `json:"discarded,omitempty"`
}

// SinkOverflow is the account that takes what is owed past the cap of a currency with overflow: discard.
const SinkOverflow = "sink:overflow"

// A posting from SourceDebt adds to what the event's subject owes, and one to SinkDebt pays it.
const (
	SourceDebt = "source:debt"
	SinkDebt   = "sink:debt"
)

// Changed holds the new value of everything that a command changed.
type Changed struct {
	// Currencies holds new balances, zero included.
	Currencies map[string]int64 `json:"currencies,omitempty"`
	Slots      []Slot           `json:"slots,omitempty"`
	// Equipment maps an equipment slot to the instance worn there, or to "" if it was emptied.
	Equipment map[string]string `json:"equipment,omitempty"`
	Instances []Instance        `json:"instances,omitempty"`
}

// Slot is one place in a bag. An emptied slot has quantity 0 and no template.
type Slot struct {
	Slot       int    `json:"slot"`
	TemplateID string `json:"templateId,omitempty"`
	Quantity   int64  `json:"quantity"`
	InstanceID string `json:"instanceId,omitempty"`
}

// Instance is one piece of equipment.
type Instance struct {
	InstanceID string `json:"instanceId"`
	TemplateID string `json:"templateId"`
	// Owner is the account that holds it, or the sink that destroyed it.
	Owner string `json:"owner"`
	// Location is "bag", "equipped", "escrow" or "destroyed".
	Location     string           `json:"location"`
	UpgradeLevel int              `json:"upgradeLevel"`
	Durability   int64            `json:"durability"`
	Affixes      []commands.Affix `json:"affixes,omitempty"`
	Locked       bool             `json:"locked"`
	Bound        bool             `json:"bound"`
	// ExpiresAt is a rental's deadline, until it is destroyed.
	ExpiresAt *time.Time `json:"expiresAt,omitempty" bson:"expiresAt,omitempty"`
	// Properties is the game's own data, a JSON object.
	Properties json.RawMessage `json:"properties,omitempty" bson:"properties,omitempty"`
}
