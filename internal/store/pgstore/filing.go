package pgstore

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
)

// filing is a row of shared_documents apart from its body. It travels as JSON, in which a missing
// field is a null column.
type filing struct {
	Kind             state.Kind `json:"kind"`
	ID               string     `json:"id"`
	Version          int64      `json:"version"`
	WrittenPartition int        `json:"written_partition"`
	WrittenPosition  int64      `json:"written_position"`
	UpdatedAt        time.Time  `json:"updated_at"`

	ExpiresAt  *time.Time `json:"expires_at,omitempty"`
	ExpiresFor string     `json:"expires_for,omitzero"`
	// Holder is the player who carries or wears an instance.
	Holder   string `json:"holder,omitzero"`
	Location string `json:"location,omitzero"`
	// TemplateID is an instance's, or the one of all an order's lots, or mixed.
	TemplateID string `json:"template_id,omitzero"`

	Sender    string     `json:"sender,omitzero"`
	Recipient string     `json:"recipient,omitzero"`
	Bidder    string     `json:"bidder,omitzero"`
	SentAt    *time.Time `json:"sent_at,omitempty"`
	Sequence  *int64     `json:"sequence,omitzero"`
	// Currencies and Items are what a mail holds. An empty item stands for its instances.
	Currencies []string `json:"currencies,omitzero"`
	Items      []string `json:"items,omitzero"`

	Currency     string  `json:"currency,omitzero"`
	Price        *int64  `json:"price,omitzero"`
	CurrentPrice int64   `json:"current_price,omitzero"`
	UnitPrice    float64 `json:"unit_price,omitzero"`
	Auction      *bool   `json:"auction,omitzero"`
	Lots         []lot   `json:"lots,omitzero"`

	Members []string `json:"members,omitzero"`
}

const filingColumns = `kind, id, version, written_partition, written_position, updated_at, expires_at, expires_for,
	holder, location, template_id, sender, recipient, bidder, sent_at, sequence, currencies, items, currency, price, current_price, unit_price,
	auction, lots, members`

// lot is what a market search can ask of one.
type lot struct {
	TemplateID   string           `json:"template_id"`
	UpgradeLevel int              `json:"upgrade_level"`
	Affixes      []commands.Affix `json:"affixes,omitempty"`
}

// mixed is the template of an order whose lots have several. No id holds a control character.
const mixed = "\t"

// fileDocument gives any kind its key, stamp and deadline. Only a kind that is listed needs a case.
func fileDocument(document state.Document) filing {
	key, stamp := document.Key(), document.Meta()
	f := filing{
		Kind: key.Kind, ID: key.ID, Version: stamp.Version,
		WrittenPartition: stamp.WrittenBy.Partition, WrittenPosition: stamp.WrittenBy.Position, UpdatedAt: stamp.UpdatedAt,
	}
	if expiring, ok := document.(state.Expiring); ok {
		if at, playerID := expiring.Deadline(); at != nil {
			f.ExpiresAt, f.ExpiresFor = at, playerID
		}
	}
	if escrow := state.EscrowOf(document); escrow != nil {
		if escrow.Status != state.Open {
			return f
		}
		f.Sender, f.Recipient = escrow.From, escrow.To
	}
	switch d := document.(type) {
	case *state.Instance:
		if player, held := strings.CutPrefix(d.Owner, "player:"); held {
			f.Holder, f.Location, f.TemplateID = player, d.Location, d.TemplateID
		}
	case *state.Mail:
		f.SentAt, f.Sequence, f.Currencies = &d.CreatedAt, &d.Sequence, slices.Sorted(maps.Keys(d.Goods.Currencies))
		for _, item := range d.Goods.Items {
			f.Items = append(f.Items, item.TemplateID)
		}
		if len(d.Goods.Instances) > 0 {
			f.Items = append(f.Items, "")
		}
	case *state.Order:
		f.Bidder, f.Currency, f.Price, f.Auction = d.Bidder, d.Currency, &d.Price, &d.Auction
		f.CurrentPrice, f.UnitPrice = d.CurrentPrice(), d.UnitPrice()
		for _, l := range d.Lots {
			f.Lots, f.TemplateID = append(f.Lots, lot{l.TemplateID, l.UpgradeLevel, l.Affixes}), l.TemplateID
		}
		if slices.ContainsFunc(f.Lots, func(l lot) bool { return l.TemplateID != f.TemplateID }) {
			f.TemplateID = mixed
		}
	case *state.Guild:
		for _, member := range d.Members {
			f.Members = append(f.Members, member.PlayerID)
		}
	}
	return f
}
