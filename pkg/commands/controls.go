package commands

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// These commands concern the whole namespace. Send them as [NamespacePlayerID], with Actor and Reason.

// SwitchKind is what a switch stops.
type SwitchKind string

// The kinds of switch.
const (
	SwitchCommand SwitchKind = "command"
	SwitchOffer   SwitchKind = "offer"
	SwitchLoot    SwitchKind = "loot"
	// SwitchAsset stops transfers between players. Its id is as in postings: "currency:gold", "item:3001".
	SwitchAsset SwitchKind = "asset"
)

// AdminSwitch switches something off, or on again.
type AdminSwitch struct {
	Kind SwitchKind `json:"kind"`
	ID   string     `json:"id"`
	Off  bool       `json:"off"`
	// Force accepts an id that the catalog in use lacks, such as an offer of a scheduled one.
	Force bool `json:"force,omitzero"`
}

// AdminUpload stores a piece of a catalog's text, of at most 120 KiB.
type AdminUpload struct {
	Text string `json:"text"`
}

// PartID is the id by which [AdminPublish] names the piece: the SHA-256 of Text, in hex.
func (c AdminUpload) PartID() string {
	sum := sha256.Sum256([]byte(c.Text))
	return hex.EncodeToString(sum[:])
}

// AdminPrepare has processors parse uploaded pieces in the background, so that publishing them
// or rolling back to them holds no player up.
type AdminPrepare struct {
	Parts []string `json:"parts"`
}

// AdminPublish makes uploaded pieces the catalog's next version.
type AdminPublish struct {
	Parts []string `json:"parts"`
	// At, if set, schedules it, in place of any version scheduled for that same time.
	At time.Time `json:"at,omitzero"`
	// Replaces, if set, rejects the command if a published catalog of another hash is in force.
	Replaces string `json:"replaces,omitempty"`
}

// AdminRollback puts an earlier version of the catalog in force again.
type AdminRollback struct {
	// Version is by default the one before that in force.
	Version int64 `json:"version,omitzero"`
	// Replaces is as in [AdminPublish].
	Replaces string `json:"replaces,omitempty"`
}

// AdminUnschedule cancels a version of the catalog that waits for its time.
type AdminUnschedule struct {
	Version int64 `json:"version"`
}

// CommandType is "admin.switch".
func (AdminSwitch) CommandType() string { return "admin.switch" }

// CommandType is "admin.upload".
func (AdminUpload) CommandType() string { return "admin.upload" }

// CommandType is "admin.prepare".
func (AdminPrepare) CommandType() string { return "admin.prepare" }

// CommandType is "admin.publish".
func (AdminPublish) CommandType() string { return "admin.publish" }

// CommandType is "admin.rollback".
func (AdminRollback) CommandType() string { return "admin.rollback" }

// CommandType is "admin.unschedule".
func (AdminUnschedule) CommandType() string { return "admin.unschedule" }
