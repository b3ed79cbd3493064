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
	attempt, named := new(events.Attempt), mentions{map[string]bool{}, map[string]bool{}}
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
		// Counting a player's open escrows reads many that the command is not about.
		if instance, ok := document.(*state.Instance); ok {
			named.assets["item:"+instance.TemplateID] = true
		} else if escrow := state.EscrowOf(document); escrow != nil && named.escrows[escrow.ID] {
			delete(named.escrows, escrow.ID)
			named.addFields(reflect.ValueOf(document))
		}
	}
	for id, pool := range d.Catalog.Pools {
		if named.assets[currencyAsset(id)] {
			for _, currency := range pool.SpendFrom {
				named.assets[currencyAsset(currency)] = true
			}
		}
	}
	attempt.Assets = slices.Sorted(maps.Keys(named.assets))[:min(len(named.assets), maxAttemptAssets)]
	return attempt
}

// mentions are the assets and the escrows that a command names.
type mentions struct{ assets, escrows map[string]bool }

func (s mentions) addGoods(all ...commands.Goods) { s.addFields(reflect.ValueOf(all)) }

// addFields goes by the names that payloads and documents share, so that a new command needs no line here.
func (s mentions) addFields(v reflect.Value) {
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
				s.assets["item:"+value.String()] = true
			case field.Name == "MailID" || field.Name == "TradeID" || field.Name == "OrderID":
				s.escrows[value.String()] = true
			case field.Name == "Currency":
				s.assets[currencyAsset(value.String())] = true
			case field.Name == "Currencies":
				for id := range value.Seq() {
					s.assets[currencyAsset(id.String())] = true
				}
			default:
				s.addFields(value)
			}
		}
	}
}
