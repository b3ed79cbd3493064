package state

import (
	"reflect"
	"slices"
	"time"

	"github.com/satchel/satchel/pkg/commands"
)

// Images are the shared documents that an event wrote. Each field defines a kind of document, and
// effects, replay, verify and the stores all work from this list. To add a kind, write a type
// that implements Document, and Holder or Expiring if it is one, and give it a line here.
type Images struct {
	Instances []*Instance `json:"instances,omitempty" collection:"itemInstances"`
	Mail      []*Mail     `json:"mail,omitempty" collection:"mail"`
	Trades    []*Trade    `json:"trades,omitempty" collection:"trades"`
	Orders    []*Order    `json:"orders,omitempty" collection:"marketOrders"`
	Guilds    []*Guild    `json:"guilds,omitempty" collection:"guilds"`
	Vaults    []*Vault    `json:"vaults,omitempty" collection:"guildVaults"`
	OnceKeys  []*OnceKey  `json:"onceKeys,omitempty" collection:"onceKeys"`
	Reversals []*Reversal `json:"reversals,omitempty" collection:"reversals"`

	Controls     []*Controls       `json:"controls,omitempty" collection:"controls"`
	Catalogs     []*CatalogVersion `json:"catalogs,omitempty" collection:"catalogVersions"`
	CatalogParts []*CatalogPart    `json:"catalogParts,omitempty" collection:"catalogParts"`

	Standings  []*Standing   `json:"standings,omitempty" collection:"standings"`
	Broadcasts []*Broadcasts `json:"broadcasts,omitempty" collection:"broadcasts"`
}

// Holder is a document that goods can be in. Verify counts them.
type Holder interface {
	Document
	// Holds returns the account that postings call it by, and what it holds.
	Holds() (account string, goods commands.Goods)
}

// Expiring is a document that can have a deadline, which it keeps in the field "expiresAt".
// Stores index it. Only an escrow may keep that field once it has stopped counting.
type Expiring interface {
	Document
	// Deadline returns nil if none counts, and the player whose command is to enforce it.
	Deadline() (at *time.Time, playerID string)
}

// definition is one field of Images.
type definition struct {
	kind       Kind
	collection string
	document   reflect.Type
}

var definitions = func() (all []definition) {
	for field := range reflect.TypeFor[Images]().Fields() {
		d := definition{collection: field.Tag.Get("collection"), document: field.Type.Elem().Elem()}
		d.kind = documentIn(reflect.New(d.document)).Key().Kind
		all = append(all, d)
	}
	return all
}()

func documentIn(value reflect.Value) Document {
	document, _ := reflect.TypeAssert[Document](value)
	return document
}

// Kinds returns every kind of shared document.
func Kinds() []Kind {
	kinds := make([]Kind, len(definitions))
	for i, d := range definitions {
		kinds[i] = d.kind
	}
	return kinds
}

func (k Kind) index() int {
	return slices.IndexFunc(definitions, func(d definition) bool { return d.kind == k })
}

// New returns an empty document of this kind, or nil if there is no such kind.
func (k Kind) New() Document {
	if i := k.index(); i >= 0 {
		return documentIn(reflect.New(definitions[i].document))
	}
	return nil
}

// Collection names the documents of this kind, for a database that keeps each kind apart.
func (k Kind) Collection() string { return definitions[k.index()].collection }

// Add appends a document to those of its kind.
func (m *Images) Add(document Document) {
	list := reflect.ValueOf(m).Elem().Field(document.Key().Kind.index())
	list.Set(reflect.Append(list, reflect.ValueOf(document)))
}

// all returns the images kind by kind, with nil for one that was decoded from null.
func (m *Images) all() (documents []Document) {
	lists := reflect.ValueOf(m).Elem()
	for i := range definitions {
		list := lists.Field(i)
		for j := range list.Len() {
			var document Document
			if image := list.Index(j); !image.IsNil() {
				document = documentIn(image)
			}
			documents = append(documents, document)
		}
	}
	return documents
}
