package rules

import (
	"maps"
	"reflect"
	"slices"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const maxAttemptAssets = 200

// attempted says what a rejected command was about, since it has no steps or postings to be found by.
func (d *draft) attempted() *events.Attempt {
	if d.Format < format.Two || d.request.Payload == nil {
		return nil
	}
	attempt, named := new(events.Attempt), assetSet{}
	payloads := []commands.Payload{d.request.Payload}
	if batch, ok := d.request.Payload.(commands.Batch); ok {
		payloads = batch.Commands
		for _, payload := range payloads {
			attempt.Commands = append(attempt.Commands, payload.CommandType())
		}
		attempt.Commands = slices.Compact(slices.Sorted(slices.Values(attempt.Commands)))
	}
	for _, payload := range payloads {
		named.addFields(reflect.ValueOf(payload))
		step := stepOf(payload)
		if offer := d.Catalog.Offers[step.OfferID]; offer != nil {
			named.addGoods(offer.Price, offer.Gives)
		}
		if recipe := d.Catalog.Recipes[step.RecipeID]; recipe != nil {
			named.addGoods(recipe.Takes, recipe.Gives)
		}
	}
	for _, document := range d.read {
		// A vault holds much that a command has nothing to do with.
		if _, isInstance := document.(*state.Instance); isInstance || state.EscrowOf(document) != nil {
			named.addFields(reflect.ValueOf(document))
		}
	}
	for id, pool := range d.Catalog.Pools {
		if named[currencyAsset(id)] {
			for _, currency := range pool.SpendFrom {
				named[currencyAsset(currency)] = true
			}
		}
	}
	attempt.Assets = slices.Sorted(maps.Keys(named))[:min(len(named), maxAttemptAssets)]
	return attempt
}

type assetSet map[string]bool

func (s assetSet) addGoods(all ...commands.Goods) { s.addFields(reflect.ValueOf(all)) }

// addFields goes by the names that payloads and documents share, so that a new command needs no line here.
func (s assetSet) addFields(v reflect.Value) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() == reflect.Struct; i++ {
			s.addFields(v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch {
			case !field.IsExported() || value.IsZero():
			case field.Name == "TemplateID":
				s["item:"+value.String()] = true
			case field.Name == "Currency":
				s[currencyAsset(value.String())] = true
			case field.Name == "Currencies":
				for id := range value.Seq() {
					s[currencyAsset(id.String())] = true
				}
			default:
				s.addFields(value)
			}
		}
	}
}
