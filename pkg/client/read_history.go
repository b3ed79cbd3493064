package client

import (
	"time"

	"github.com/satchel/satchel/pkg/events"
)

// EventRef says which event something came from, and whose command caused it.
type EventRef struct {
	Time      time.Time `json:"time"`
	Partition int       `json:"partition"`
	Position  int64     `json:"position"`
	// Type is the event's, and Command the command's.
	Type      string `json:"type"`
	Command   string `json:"command"`
	PlayerID  string `json:"playerId"`
	RequestID string `json:"requestId"`
	Reason    string `json:"reason,omitempty"`
	Actor     string `json:"actor,omitempty"`
}

// HistoryEntry is one event in a player's history. The command may be another player's.
type HistoryEntry struct {
	EventRef
	Status   events.Status    `json:"status"`
	Version  int64            `json:"version"`
	Postings []events.Posting `json:"postings,omitempty"`
	// OmittedPostings counts those left out of another player's large command.
	OmittedPostings int             `json:"omittedPostings,omitzero"`
	Outcome         events.Outcome  `json:"outcome,omitempty"`
	Error           *events.Error   `json:"error,omitempty"`
	Notices         []events.Notice `json:"notices,omitempty"`

	// The rest is set only on the player's own commands. Balances and Instances are those that changed.
	Balances  map[string]int64 `json:"balances,omitempty"`
	Instances []InstanceRef    `json:"instances,omitempty"`
	Created   events.Created   `json:"created,omitzero"`
	Affects   []string         `json:"affects,omitempty"`
}

// InstanceRef names a piece of equipment.
type InstanceRef struct {
	InstanceID string `json:"instanceId"`
	TemplateID string `json:"templateId"`
}

// HistoryFilter narrows a history by the fields that are set.
type HistoryFilter struct {
	// Asset is as in "currency:gold", and Type is a command's or an event's.
	Asset, Type   string
	Reason, Actor string
	// From is inclusive, and To exclusive.
	From, To time.Time
}

// History lists all that touched a player, newest first. It trails the state by the projector's lag.
func (g *Gateway) History(playerID string, f HistoryFilter) List[HistoryEntry] {
	return List[HistoryEntry]{g, "players/{playerId}/history", parameters{
		"playerId": playerID, "asset": f.Asset, "type": f.Type, "reason": f.Reason, "actor": f.Actor, "from": moment(f.From), "to": moment(f.To),
	}}
}

// ProvenanceStep is one change to an instance.
type ProvenanceStep struct {
	EventRef
	InstanceVersion int64 `json:"instanceVersion"`
	// From is the account that it left, if it moved.
	From    string         `json:"from,omitempty"`
	Outcome events.Outcome `json:"outcome,omitempty"`
	// Instance is as the step left it.
	Instance events.Instance `json:"instance"`
}

// Provenance lists an instance's life, from its minting.
func (g *Gateway) Provenance(instanceID string) List[ProvenanceStep] {
	return List[ProvenanceStep]{g, "instances/{instanceId}/provenance", parameters{"instanceId": instanceID}}
}
