package gateway

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/store"
)

// id is a parameter that is refused unless a command could have carried it.
type id string

func (i id) Resolve(_ huma.Context, at *huma.PathBuffer) []error {
	if err := intake.CheckID(string(i)); i != "" && err != nil {
		return []error{&huma.ErrorDetail{Location: at.String(), Message: err.Error()}}
	}
	return nil
}

// optional is a parameter whose zero value differs from its absence.
type optional[T bool | float64] struct {
	value T
	given bool
}

func (o optional[T]) Schema(registry huma.Registry) *huma.Schema {
	return huma.SchemaFromType(registry, reflect.TypeFor[T]())
}

func (o *optional[T]) Receiver() reflect.Value { return reflect.ValueOf(&o.value).Elem() }

func (o *optional[T]) OnParamSet(given bool, _ any) { o.given = given }

func (o optional[T]) pointer() *T {
	if !o.given {
		return nil
	}
	return &o.value
}

// Parameters that routes share are embedded, and huma fills only exported structs.

// OfPlayer names the player of a route under /v1/players.
type OfPlayer struct {
	PlayerID id `path:"playerId"`
}

func (p OfPlayer) player() string { return string(p.PlayerID) }

// OfInstance names the instance of a route under /v1/instances.
type OfInstance struct {
	InstanceID id `path:"instanceId"`
}

// Paging selects a page of a list.
type Paging struct {
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"200" doc:"A page of large items holds fewer. Only a missing next marks the end."`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func (p Paging) stored() store.Paging { return store.Paging(p) }
