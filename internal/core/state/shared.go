package state

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Kind is a kind of shared document.
type Kind string

// The kinds of shared document.
const (
	KindInstance Kind = "instance"
	KindMail     Kind = "mail"
	KindTrade    Kind = "trade"
	KindOrder    Kind = "order"
	KindGuild    Kind = "guild"
	KindVault    Kind = "vault"
	KindOnceKey  Kind = "onceKey"
)

// Key names a shared document.
type Key struct {
	Kind Kind
	ID   string
}

// Document is what commands of any partition may write. It is held by pointer, and never edited
// once an event carries it: a change is a new image with the next version.
type Document interface {
	Key() Key
	Meta() *Stamp
}

// Origin names an event.
type Origin struct {
	Partition int   `json:"partition"`
	Position  int64 `json:"position"`
}

// Stamp records a shared document's last change.
type Stamp struct {
	// Version counts from 1. A command adds 1, however many of its steps touch the document.
	Version int64 `json:"version"`
	// WrittenBy and UpdatedAt come from the event that carries the image, so it omits them.
	WrittenBy Origin    `json:"-" bson:"writtenBy"`
	UpdatedAt time.Time `json:"-" bson:"updatedAt"`
}

// Meta returns the stamp itself.
func (s *Stamp) Meta() *Stamp { return s }

// Instance is a piece of equipment, or its tombstone.
type Instance struct {
	events.Instance `bson:",inline"`
	// Keeper is set on a rental in escrow, to the player whose command put it there.
	Keeper string `json:"keeper,omitempty"`
	// EndsAt keeps a destroyed rental's deadline, in case staff bring it back.
	EndsAt *time.Time `json:"endsAt,omitempty"`
	Stamp  `bson:",inline"`
}

// Deadline implements Expiring.
func (i *Instance) Deadline() (*time.Time, string) {
	if playerID, held := strings.CutPrefix(i.Owner, "player:"); held {
		return i.ExpiresAt, playerID
	}
	return i.ExpiresAt, i.Keeper
}

// Where an instance can be.
const (
	InBag     = "bag"
	Equipped  = "equipped"
	InEscrow  = "escrow"
	Destroyed = "destroyed"
)

// Status is Open, or how an escrow closed.
type Status string

// The statuses of an escrow.
const (
	Open      Status = "open"
	Claimed   Status = "claimed"
	Accepted  Status = "accepted"
	Sold      Status = "sold"
	Cancelled Status = "cancelled"
	Expired   Status = "expired"
)

// Escrow is what mail, trades and orders have in common.
type Escrow struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	// From is the sender, offerer or seller. It is empty on mail that no player sent.
	From string `json:"from,omitempty"`
	// To is the recipient, the other party or, once an order is sold, its buyer.
	To string `json:"to,omitempty"`
	// Goods is held only while the status is Open. A closed trade or order keeps it as a record.
	Goods     commands.Goods `json:"goods"`
	CreatedAt time.Time      `json:"createdAt"`
	// ExpiresAt is nil on mail that never expires.
	ExpiresAt *time.Time `json:"expiresAt,omitempty"`
}

// EscrowOf returns the escrow of a mail, trade or order, and nil for any other document.
func EscrowOf(document Document) *Escrow {
	if d, ok := document.(interface{ escrow() *Escrow }); ok {
		return d.escrow()
	}
	return nil
}

func (e *Escrow) escrow() *Escrow { return e }

// Deadline implements Expiring.
func (e *Escrow) Deadline() (*time.Time, string) {
	if e.Status != Open {
		return nil, ""
	}
	return e.ExpiresAt, cmp.Or(e.From, e.To)
}

func (e *Escrow) holds(kind Kind) (account string, goods commands.Goods) {
	if e.Status == Open {
		goods = e.Goods
	}
	return string(kind) + ":" + e.ID, goods
}

// Mail holds goods until their recipient claims them. Goods is what is still unclaimed.
type Mail struct {
	Escrow `bson:",inline"`
	// Cause says why it was sent: "send", "grant", "overflow", "proceeds", "refund", "return",
	// "win", "trade" or "broadcast".
	Cause string `json:"cause"`
	// About is the account that the goods came from, if that was an escrow.
	About      string `json:"about,omitempty"`
	MessageKey string `json:"messageKey,omitempty"`
	// Seized is set once staff have taken from it.
	Seized bool `json:"seized,omitempty"`
	// Sequence orders mail with equal CreatedAt. An inbox sorts by CreatedAt, Sequence and ID.
	Sequence int64 `json:"sequence"`
	Stamp    `bson:",inline"`
}

// Trade holds the offerer's side of a trade.
type Trade struct {
	Escrow `bson:",inline"`
	Want   commands.Goods `json:"want"`
	// WantedVersions maps each wanted instance to its version when the offer was made.
	WantedVersions map[string]int64 `json:"wantedVersions,omitempty"`
	// FeeBasisPoints is the rate when the offer was made.
	FeeBasisPoints int64 `json:"feeBasisPoints,omitempty"`
	Stamp          `bson:",inline"`
}

// Order holds goods for sale and, in an auction, the highest bid.
type Order struct {
	Escrow         `bson:",inline"`
	Currency       string `json:"currency"`
	Price          int64  `json:"price"`
	Auction        bool   `json:"auction"`
	FeeBasisPoints int64  `json:"feeBasisPoints"`
	Bid            int64  `json:"bid,omitempty"`
	Bidder         string `json:"bidder,omitempty"`
	// Lots copies what a browser shows: one for each item entry and each instance.
	Lots  []Lot `json:"lots,omitempty"`
	Stamp `bson:",inline"`
}

// Lot describes one entry of an order's goods.
type Lot struct {
	TemplateID   string           `json:"templateId"`
	Quantity     int64            `json:"quantity"`
	InstanceID   string           `json:"instanceId,omitempty"`
	UpgradeLevel int              `json:"upgradeLevel,omitempty"`
	Durability   int64            `json:"durability,omitempty"`
	Affixes      []commands.Affix `json:"affixes,omitempty"`
	ExpiresAt    *time.Time       `json:"expiresAt,omitempty"`
}

// Guild is a roster. It is apart from the vault so that a deposit's event need not carry it.
type Guild struct {
	ID string `json:"id"`
	// Members is sorted by player.
	Members []Member `json:"members"`
	Stamp   `bson:",inline"`
}

// Member is one line of a roster.
type Member struct {
	PlayerID string        `json:"playerId"`
	Role     commands.Role `json:"role"`
}

// Vault holds a guild's goods. Its id is the guild's.
type Vault struct {
	ID    string         `json:"id"`
	Goods commands.Goods `json:"goods"`
	Stamp `bson:",inline"`
}

// OnceKey is a spent key.
type OnceKey struct {
	ID        string `json:"id"`
	PlayerID  string `json:"playerId"`
	RequestID string `json:"requestId"`
	Stamp     `bson:",inline"`
}

// Key implements Document.
func (i *Instance) Key() Key { return Key{KindInstance, i.InstanceID} }

// Key implements Document.
func (m *Mail) Key() Key { return Key{KindMail, m.ID} }

// Key implements Document.
func (t *Trade) Key() Key { return Key{KindTrade, t.ID} }

// Key implements Document.
func (o *Order) Key() Key { return Key{KindOrder, o.ID} }

// Key implements Document.
func (g *Guild) Key() Key { return Key{KindGuild, g.ID} }

// Key implements Document.
func (v *Vault) Key() Key { return Key{KindVault, v.ID} }

// Key implements Document.
func (k *OnceKey) Key() Key { return Key{KindOnceKey, k.ID} }

// Holds implements Holder.
func (m *Mail) Holds() (string, commands.Goods) { return m.holds(KindMail) }

// Holds implements Holder.
func (t *Trade) Holds() (string, commands.Goods) { return t.holds(KindTrade) }

// Holds implements Holder. An open auction also holds its highest bid.
func (o *Order) Holds() (string, commands.Goods) {
	account, goods := o.holds(KindOrder)
	if o.Status == Open && o.Bid != 0 {
		goods.Currencies = maps.Clone(goods.Currencies)
		put(&goods.Currencies, o.Currency, goods.Currencies[o.Currency]+o.Bid)
	}
	return account, goods
}

// Holds implements Holder.
func (v *Vault) Holds() (string, commands.Goods) { return "guild:" + v.ID, v.Goods }
