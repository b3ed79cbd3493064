package state

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/satchel/satchel/pkg/commands"
)

// The kinds of document that concern the whole namespace.
const (
	KindControls    Kind = "controls"
	KindCatalog     Kind = "catalog"
	KindCatalogPart Kind = "catalogPart"
)

// ControlsKey names a namespace's one Controls.
var ControlsKey = Key{KindControls, "namespace"}

// Controls is what staff have set for the whole namespace. Each lane keeps a copy and each event
// that changes it carries it whole, so every list in it has a limit. The zero value sets nothing.
type Controls struct {
	// Off is sorted by kind and id.
	Off []Switch `json:"off,omitempty"`
	// Catalog is the version in force, and Published the highest. Both are 0 until one is published.
	Catalog     int64  `json:"catalog,omitempty"`
	CatalogHash string `json:"catalogHash,omitempty"`
	Published   int64  `json:"published,omitempty"`
	// Schedule is in order of time.
	Schedule []Scheduled `json:"schedule,omitempty"`
	// Coming has the parts of a catalog that staff are about to put in force. It changes no decision.
	Coming []string `json:"coming,omitempty"`
	Stamp  `bson:",inline"`
}

// Switch is something that is switched off.
type Switch struct {
	Kind   commands.SwitchKind `json:"kind"`
	ID     string              `json:"id"`
	Since  time.Time           `json:"since"`
	Actor  string              `json:"actor"`
	Reason string              `json:"reason"`
}

// Scheduled is a version that waits for its time.
type Scheduled struct {
	Catalog int64     `json:"catalog"`
	At      time.Time `json:"at"`
}

// FindSwitch returns where a switch is in Off, or would be.
func (c *Controls) FindSwitch(kind commands.SwitchKind, id string) (i int, off bool) {
	return slices.BinarySearchFunc(c.Off, Switch{Kind: kind, ID: id}, func(a, b Switch) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID))
	})
}

// IsOff reports whether something is switched off.
func (c *Controls) IsOff(kind commands.SwitchKind, id string) bool {
	_, off := c.FindSwitch(kind, id)
	return off
}

// AnyOff reports whether anything of a kind is.
func (c *Controls) AnyOff(kind commands.SwitchKind) bool {
	i, _ := c.FindSwitch(kind, "")
	return i < len(c.Off) && c.Off[i].Kind == kind
}

// CatalogVersion is one publication. Versions are numbered from 1.
type CatalogVersion struct {
	Number int64  `json:"number"`
	Hash   string `json:"hash"`
	// Parts are the ids of its text's pieces, in order.
	Parts       []string  `json:"parts"`
	PublishedAt time.Time `json:"publishedAt"`
	Actor       string    `json:"actor"`
	Reason      string    `json:"reason"`
	// ExpiresAt is when its wait ends, while it is scheduled.
	ExpiresAt *time.Time `json:"expiresAt,omitempty"`
	// Used is set once it has been in force, and Before is the version that it first replaced.
	Used   bool  `json:"used,omitempty"`
	Before int64 `json:"before,omitempty"`
	Stamp  `bson:",inline"`
}

// CatalogID is the id of a version's document.
func CatalogID(number int64) string { return strconv.FormatInt(number, 10) }

// Deadline implements Expiring. The sweeper's command puts a version in force, so no two
// processors' clocks can disagree on whether it is.
func (v *CatalogVersion) Deadline() (*time.Time, string) {
	return v.ExpiresAt, commands.NamespacePlayerID
}

// CatalogPart is a piece of a catalog's text, which may be too long for one event.
type CatalogPart struct {
	ID    string `json:"id"`
	Text  string `json:"text"`
	Stamp `bson:",inline"`
}

// Key implements Document.
func (*Controls) Key() Key { return ControlsKey }

// Key implements Document.
func (v *CatalogVersion) Key() Key { return Key{KindCatalog, CatalogID(v.Number)} }

// Key implements Document.
func (p *CatalogPart) Key() Key { return Key{KindCatalogPart, p.ID} }
