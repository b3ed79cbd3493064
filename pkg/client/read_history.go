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

	// Steps are left out if they say no more than Command does. Changes are the new values that no posting shows.
	Steps   []events.Step   `json:"steps,omitempty"`
	Attempt *events.Attempt `json:"attempt,omitempty"`
	Changes []HistoryChange `json:"changes,omitempty"`
	// ApprovedBy is the second person of an action in the console.
	ApprovedBy string `json:"approvedBy,omitempty"`
	// Maybe marks an entry that is listed only because of [HistoryFilter.Maybe].
	Maybe bool `json:"maybe,omitzero"`

	// The rest is set only on the player's own commands. Balances and Instances are those that changed.
	Balances  map[string]int64 `json:"balances,omitempty"`
	Instances []InstanceRef    `json:"instances,omitempty"`
	Created   events.Created   `json:"created,omitzero"`
	Affects   []string         `json:"affects,omitempty"`
	OnceKey   string           `json:"onceKey,omitempty"`
}

// HistoryChange is one new value, such as a level or a guild member's role. /openapi.json lists the kinds.
type HistoryChange struct {
	Kind  string `json:"kind"`
	ID    string `json:"id,omitempty"`
	Of    string `json:"of,omitempty"`
	Value string `json:"value,omitempty"`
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
	// Maybe adds the entries whose events say too little to rule Asset or Type out.
	Maybe bool
}

// History lists all that touched a player, newest first. It trails the state by the projector's lag.
func (g *Gateway) History(playerID string, f HistoryFilter) List[HistoryEntry] {
	return List[HistoryEntry]{g, "players/{playerId}/history", parameters{
		"playerId": playerID, "asset": f.Asset, "type": f.Type, "reason": f.Reason, "actor": f.Actor, "from": moment(f.From), "to": moment(f.To),
		"maybe": optional(f.Maybe),
	}}
}

// ProvenanceStep is one change to an instance.
type ProvenanceStep struct {
	EventRef
	InstanceVersion int64 `json:"instanceVersion"`
	// From is the account that it left, if it moved.
	From string `json:"from,omitempty"`
	// Through lists the accounts that held it on the way, within the one command.
	Through []string       `json:"through,omitempty"`
	Outcome events.Outcome `json:"outcome,omitempty"`
	// Instance is as the step left it.
	Instance events.Instance `json:"instance"`
}

// Provenance lists an instance's life, from its minting.
func (g *Gateway) Provenance(instanceID string) List[ProvenanceStep] {
	return List[ProvenanceStep]{g, "instances/{instanceId}/provenance", parameters{"instanceId": instanceID}}
}
