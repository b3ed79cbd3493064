package query

import (
	"fmt"
	"slices"
	"time"

	"github.com/satchel/satchel/pkg/events"
)

// EventRef says which event something came from, and who caused it.
type EventRef struct {
	Time      time.Time `json:"time" bson:"time"`
	Partition int       `json:"partition" bson:"partition"`
	Position  int64     `json:"position" bson:"position"`
	// Type is the event's, and Command the command's.
	Type    string `json:"type" bson:"type"`
	Command string `json:"command" bson:"command"`
	// PlayerID is the player whose command it was.
	PlayerID  string `json:"playerId" bson:"playerId"`
	RequestID string `json:"requestId" bson:"requestId"`
	Reason    string `json:"reason,omitempty" bson:"reason,omitempty"`
	Actor     string `json:"actor,omitempty" bson:"actor,omitempty"`
}

// Order is a text that sorts events by time, then partition, then position.
func (e EventRef) Order() string {
	return orderAt(e.Time) + fmt.Sprintf("%03x%016x", e.Partition, e.Position)
}

// orderAt sorts before every event at or after t, and after every earlier one.
func orderAt(t time.Time) string {
	return fmt.Sprintf("%012x", max(0, t.Add(time.Millisecond-1).UnixMilli()))
}

// Entry is one event in one player's history. The command may be another player's.
type Entry struct {
	EventRef
	Status events.Status `json:"status"`
	// Version is that of the player whose command it was, after it.
	Version  int64            `json:"version"`
	Postings []events.Posting `json:"postings,omitempty"`
	// OmittedPostings counts those left out of another player's large command.
	// That player's own history has them all.
	OmittedPostings int            `json:"omittedPostings,omitzero"`
	Outcome         events.Outcome `json:"outcome,omitempty"`
	Error           *events.Error  `json:"error,omitempty"`
	// Notices are those for the player whose history this is.
	Notices []events.Notice `json:"notices,omitempty"`

	// The rest is set only on the player's own commands.

	// Balances holds the new balance of each currency that changed.
	Balances map[string]int64 `json:"balances,omitempty"`
	// Instances lists the equipment that changed, whether or not it moved.
	Instances []InstanceRef  `json:"instances,omitempty"`
	Created   events.Created `json:"created,omitzero"`
	Affects   []string       `json:"affects,omitempty"`
}

// InstanceRef names a piece of equipment.
type InstanceRef struct {
	InstanceID string `json:"instanceId"`
	TemplateID string `json:"templateId"`
}

// The attributes that the audit index holds. Every entry has anyAttribute.
const (
	anyAttribute    = ""
	assetAttribute  = "asset="
	typeAttribute   = "type="
	reasonAttribute = "reason="
	actorAttribute  = "actor="
)

// AppendAttributes adds what the entry can be found by. It may add an attribute more than once.
func (e *Entry) AppendAttributes(to []string) []string {
	to = append(to, anyAttribute, typeAttribute+e.Command, typeAttribute+e.Type)
	if e.Reason != "" {
		to = append(to, reasonAttribute+e.Reason)
	}
	if e.Actor != "" {
		to = append(to, actorAttribute+e.Actor)
	}
	if e.Error != nil && e.Error.Details.Asset != "" {
		to = append(to, assetAttribute+e.Error.Details.Asset)
	}
	for _, posting := range e.Postings {
		to = append(to, assetAttribute+posting.Asset)
	}
	for _, instance := range e.Instances {
		to = append(to, assetAttribute+"item:"+instance.TemplateID)
	}
	return to
}

func (e *Entry) has(attributes []string) bool {
	own := e.AppendAttributes(nil)
	return !slices.ContainsFunc(attributes, func(wanted string) bool { return !slices.Contains(own, wanted) })
}

// AuditSpan is the slice of the clock that one AuditRun stays within. It bounds how far above a
// cursor a query must look for runs that reach below it.
const AuditSpan = time.Second

// AuditRun is some of one player's entries, written once. A busy player's entries share a
// document and its index keys, which are most of what the view costs.
type AuditRun struct {
	Player string `bson:"player"`
	// Attributes is the union of the entries' attributes.
	Attributes []string `bson:"attributes"`
	// First and Last are the lowest and highest Order among the entries.
	First string `bson:"first"`
	Last  string `bson:"last"`
	// Time is the end of the run's span, from which its time to live counts.
	Time time.Time `bson:"time"`
	// Entries is a JSON array of Entry, compressed with S2.
	Entries []byte `bson:"entries"`
}
