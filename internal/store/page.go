package store

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/state"
)

// PageBytes ends a page early: the document that takes it to this much JSON is its last.
const PageBytes = 512 << 10

// ErrBadCursor means that a cursor did not come from a page of the same listing.
var ErrBadCursor = errors.New("the cursor is not one that this listing returned")

// Paging asks for up to Limit documents after Cursor, which is empty for the first page.
type Paging struct {
	Limit  int
	Cursor string
}

// Page is part of a listing. Next is the cursor of the page after it, or empty on the last.
type Page[T any] struct {
	Items []T
	Next  string
}

// Place is where a document sorts. A listing uses the fields that its order names.
type Place struct {
	// Group is an instance's location or an order's currency.
	Group string `json:"g,omitzero"`
	// Time is when a mail was sent.
	Time time.Time `json:"t,omitzero"`
	// Number is a mail's sequence or an order's price.
	Number int64 `json:"n,omitzero"`
	// Bid and Unit are an order's highest bid and its price for each unit.
	Bid  int64   `json:"b,omitzero"`
	Unit float64 `json:"u,omitzero"`
	ID   string  `json:"i"`
}

// CurrentPrice is that of the order at the place.
func (p Place) CurrentPrice() int64 { return max(p.Number, p.Bid) }

func placeOf(document state.Document) Place {
	place := Place{ID: document.Key().ID}
	switch d := document.(type) {
	case *state.Instance:
		place.Group = d.Location
	case *state.Mail:
		place.Time, place.Number = d.CreatedAt, d.Sequence
	case *state.Order:
		place.Group, place.Number, place.Bid, place.Unit = d.Currency, d.Price, d.Bid, d.UnitPrice()
	}
	return place
}

// After returns the place that the page follows, or nil for the first page.
func (p Paging) After() (*Place, error) {
	if p.Cursor == "" {
		return nil, nil
	}
	var last Place
	text, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil || json.Unmarshal(text, &last) != nil || last.ID == "" || strings.ContainsRune(last.ID+last.Group, 0) {
		return nil, ErrBadCursor
	}
	return &last, nil
}

// FillPage takes documents until the page is full by count or by size, and one more to learn
// whether another page follows. Every store cuts its pages here, so all give the same ones.
func FillPage[D state.Document](paging Paging, documents iter.Seq2[D, error]) (Page[D], error) {
	var page Page[D]
	size := 0
	for document, err := range documents {
		if err != nil {
			return Page[D]{}, err
		}
		if len(page.Items) == paging.Limit || size >= PageBytes {
			last, err := json.Marshal(placeOf(page.Items[len(page.Items)-1]))
			page.Next = base64.RawURLEncoding.EncodeToString(last)
			return page, err
		}
		text, err := state.EncodeDocument(document)
		if err != nil {
			return Page[D]{}, err
		}
		page.Items, size = append(page.Items, document), size+len(text)
	}
	return page, nil
}
