package events

import (
	"time"

	"github.com/satchel/satchel/pkg/commands"
)

// Error says why a command was rejected. errors.Is matches it with its [Code].
type Error struct {
	Code    Code    `json:"code"`
	Message string  `json:"message"`
	Details Details `json:"details"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

// Details holds the names and numbers behind a rejection. Each code sets those that concern it.
type Details struct {
	// Index is the failing command of a batch, from 0.
	Index *int `json:"index,omitempty"`
	// Field is the path of an invalid field, as in "payload.items[0].quantity".
	Field string `json:"field,omitempty"`
	// ID names the definition or document concerned.
	ID        string `json:"id,omitempty"`
	Asset     string `json:"asset,omitempty"`
	Required  *int64 `json:"required,omitempty"`
	Available *int64 `json:"available,omitempty"`
	Limit     *int64 `json:"limit,omitempty"`
	Expected  *int64 `json:"expected,omitempty"`
	Actual    *int64 `json:"actual,omitempty"`
	// Price is what one of an offer costs now.
	Price *commands.Goods `json:"price,omitempty"`
	// ReadyAt is when a cooldown ends.
	ReadyAt *time.Time `json:"readyAt,omitempty"`
	// ResetsAt is when an offer's or a recipe's limit starts again.
	ResetsAt *time.Time `json:"resetsAt,omitempty"`
}

// Code names the rule that a command broke.
type Code string

func (c Code) Error() string { return string(c) }

// The codes of this release.
const (
	InvalidCommand    Code = "invalid_command"
	RequestConflict   Code = "request_conflict"
	VersionConflict   Code = "version_conflict"
	AlreadyUsed       Code = "already_used"
	UnknownDefinition Code = "unknown_definition"
	NotFound          Code = "not_found"
	NotAllowed        Code = "not_allowed"
	InsufficientFunds Code = "insufficient_funds"
	InsufficientItems Code = "insufficient_items"
	BagFull           Code = "bag_full"
	CapExceeded       Code = "cap_exceeded"
	PriceChanged      Code = "price_changed"
	LimitReached      Code = "limit_reached"
	OnCooldown        Code = "on_cooldown"
	ItemLocked        Code = "item_locked"
	ItemBound         Code = "item_bound"
	Closed            Code = "closed"
	BidTooLow         Code = "bid_too_low"
	Disabled          Code = "disabled"
	Restricted        Code = "restricted"
)
