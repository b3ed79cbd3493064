package client

import (
	"context"
	"time"

	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Lobby is a player's profile, wallet and equipment, with one page of the bag.
type Lobby struct {
	PlayerID string `json:"playerId"`
	// Version is 0 until a command has applied.
	Version    int64            `json:"version"`
	Level      int              `json:"level"`
	AccountID  string           `json:"accountId,omitempty"`
	BagSlots   int              `json:"bagSlots"`
	Currencies map[string]int64 `json:"currencies"`
	// Regen has each currency that refills with time. Currencies includes what has accrued.
	Regen map[string]Refill `json:"regen,omitempty"`
	// Debts has what the player owes, by asset, as in "currency:gem". Income of an asset pays its debt first.
	Debts map[string]int64 `json:"debts,omitempty"`
	// Equipment has the instance worn in each equipment slot.
	Equipment map[string]string `json:"equipment"`
	// Restriction is nil unless one is in force.
	Restriction *Restriction `json:"restriction,omitempty"`
	UpdatedAt   time.Time    `json:"updatedAt,omitzero"`
	// Page n holds slots 100n to 100n+99, of which Slots has the filled ones.
	Page  int           `json:"page"`
	Slots []events.Slot `json:"slots"`
	// NextPage is 0 if the rest of the bag is empty.
	NextPage int `json:"nextPage,omitzero"`
}

// Restriction is what stops a player's commands.
type Restriction struct {
	Scope commands.Scope `json:"scope"`
	// Until is nil if it does not end by itself.
	Until *time.Time `json:"until,omitempty"`
	// Closed marks an account that has ended, and Closing one that the sweeper is still clearing.
	Closed  bool `json:"closed,omitzero"`
	Closing bool `json:"closing,omitzero"`
}

// Refill describes a currency with regen.
type Refill struct {
	UpTo int64 `json:"upTo"`
	// NextAt is when more arrives. It is zero at UpTo or above.
	NextAt time.Time `json:"nextAt,omitzero"`
}

// Lobby reads a player, with the first page of the bag. An unknown player is empty, and no error.
func (g *Gateway) Lobby(ctx context.Context, playerID string) (Lobby, error) {
	return get[Lobby](ctx, g, "players/{playerId}/lobby", parameters{"playerId": playerID})
}

// Bag is a [Lobby] with the instances in its slots.
type Bag struct {
	Lobby
	Instances []events.Instance `json:"instances"`
}

// Bag reads a page of a player's bag, from 0.
func (g *Gateway) Bag(ctx context.Context, playerID string, page int) (Bag, error) {
	return get[Bag](ctx, g, "players/{playerId}/bag", parameters{"playerId": playerID, "page": optional(page)})
}

// InstanceFilter narrows a list by the fields that are set.
type InstanceFilter struct {
	// Location is "bag" or "equipped".
	Location   string
	TemplateID string
}

// Instances lists the equipment that a player carries or wears.
func (g *Gateway) Instances(playerID string, filter InstanceFilter) List[events.Instance] {
	return List[events.Instance]{g, "players/{playerId}/instances", parameters{"playerId": playerID, "location": filter.Location, "templateId": filter.TemplateID}}
}

// Instance reads a piece of equipment, destroyed or not.
func (g *Gateway) Instance(ctx context.Context, instanceID string) (events.Instance, error) {
	return get[events.Instance](ctx, g, "instances/{instanceId}", parameters{"instanceId": instanceID})
}

// Answer reads the first answer that a request got, which may be a rejection. It fails with
// [ErrNotFound] if there is none yet.
func (g *Gateway) Answer(ctx context.Context, playerID, requestID string) (events.Result, error) {
	return get[events.Result](ctx, g, "players/{playerId}/requests/{requestId}", parameters{"playerId": playerID, "requestId": requestID})
}

// OnceKey says who spent a key, and when.
type OnceKey struct {
	Key       string    `json:"key"`
	PlayerID  string    `json:"playerId"`
	RequestID string    `json:"requestId"`
	SpentAt   time.Time `json:"spentAt"`
}

// OnceKey fails with [ErrNotFound] if the key is unspent.
func (g *Gateway) OnceKey(ctx context.Context, key string) (OnceKey, error) {
	return get[OnceKey](ctx, g, "once-keys/{key}", parameters{"key": key})
}

// Offer is an open offer, as it stands for one player.
type Offer struct {
	OfferID string         `json:"offerId"`
	Price   commands.Goods `json:"price"`
	Gives   commands.Goods `json:"gives"`
	Loot    string         `json:"loot,omitempty"`
	Until   time.Time      `json:"until,omitzero"`
	// Left is nil if there is no limit, and ResetsAt zero if it never starts again.
	Left            *int64    `json:"left,omitempty"`
	ResetsAt        time.Time `json:"resetsAt,omitzero"`
	RequirementsMet bool      `json:"requirementsMet"`
	// Unmet is the rejection that names what is missing.
	Unmet *events.Error `json:"unmet,omitempty"`
	// Disabled is set while staff have switched it off, or its loot, or all purchases.
	Disabled bool `json:"disabled,omitzero"`
}

// Offers reads the offers that are open, by id.
func (g *Gateway) Offers(ctx context.Context, playerID string) ([]Offer, error) {
	offers, err := get[Page[Offer]](ctx, g, "players/{playerId}/offers", parameters{"playerId": playerID})
	return offers.Items, err
}

// Counter is a player's pity, use of a limit, cooldown or regen, as [SetCounter] takes it.
type Counter struct {
	Name string `json:"name"`
	// Value is draws without the prize, uses of a limit, or seconds until ReadyAt.
	Value    int64     `json:"value"`
	Limit    int64     `json:"limit,omitzero"`
	ResetsAt time.Time `json:"resetsAt,omitzero"`
	ReadyAt  time.Time `json:"readyAt,omitzero"`
}

// Counters reads every counter that the catalog defines, by name.
func (g *Gateway) Counters(ctx context.Context, playerID string) ([]Counter, error) {
	counters, err := get[Page[Counter]](ctx, g, "players/{playerId}/counters", parameters{"playerId": playerID})
	return counters.Items, err
}
