package query

import (
	"fmt"
	"hash/crc32"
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

	// Steps are the event's, without their postings. They are left out if they say no more than
	// Command does, and have only their types on another player's command.
	Steps   []CommandStep   `json:"steps,omitempty"`
	Attempt *events.Attempt `json:"attempt,omitempty"`
	// Changes are the new values that no posting shows.
	Changes []Change `json:"changes,omitempty"`
	// ApprovedBy is the second person of an action in the console.
	ApprovedBy string `json:"approvedBy,omitempty"`
	// Maybe marks an entry that is listed only because of AuditQuery.Maybe.
	Maybe bool `json:"maybe,omitzero"`

	// The rest is set only on the player's own commands.

	// Balances holds the new balance of each currency that changed.
	Balances map[string]int64 `json:"balances,omitempty"`
	// Instances lists the equipment that changed, whether or not it moved.
	Instances []InstanceRef  `json:"instances,omitempty"`
	Created   events.Created `json:"created,omitzero"`
	Affects   []string       `json:"affects,omitempty"`
	OnceKey   string         `json:"onceKey,omitempty"`
}

// CommandStep has a name of its own because the gateway's description has a Step already.
type CommandStep events.Step

// Change is one new value.
type Change struct {
	Kind string `json:"kind" doc:"level, bagSlots, account, restriction, debt, slot, equipment, instance, counter, member or escrow."`
	ID   string `json:"id,omitempty" doc:"The asset, slot, instance, counter or member, or the escrow's account."`
	Of   string `json:"of,omitempty" doc:"The template in a slot or of an instance, a member's guild, or when a restriction ends."`
	// An account's id is left out, so that closing a player leaves none in the view.
	Value string `json:"value,omitempty" doc:"Absent where something was emptied or removed. An account is only said to be set."`
}

// InstanceRef names a piece of equipment.
type InstanceRef struct {
	InstanceID string `json:"instanceId"`
	TemplateID string `json:"templateId"`
}

// The attributes that a history is searched by. Every entry has anyAttribute.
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
	for _, change := range e.Changes {
		if change.Kind == "slot" && change.Of != "" {
			to = append(to, assetAttribute+"item:"+change.Of)
		}
	}
	for _, command := range e.batched() {
		to = append(to, typeAttribute+command)
	}
	if e.Attempt != nil {
		for _, asset := range e.Attempt.Assets {
			to = append(to, assetAttribute+asset)
		}
	}
	return to
}

// Signature is a Bloom filter of attributes, with two bits for each. An index entry for each attribute
// would make a run cost several times as much to write. Instead a filtered query passes over a
// player's runs within the one index, and fetches only those that may match.
func Signature(attributes []string) (bits int64) {
	for _, attribute := range attributes {
		// CRCs of similar texts differ in similar bits, which the product spreads.
		hash := crc32.ChecksumIEEE([]byte(attribute)) * 0x9e3779b1
		bits |= 1<<(hash>>26) | 1<<(hash>>20&63)
	}
	return bits
}

// AuditSpan is the slice of the clock that one AuditRun stays within. It bounds how far above a
// cursor a query must look for runs that reach below it.
const AuditSpan = time.Second

// AuditRun is some of one player's entries, written once. A busy player's entries share a
// document and its index key, which are most of what the view costs.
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
