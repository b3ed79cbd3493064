package rules

import (
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.Craft]{
		about: "Runs a catalog recipe. The instances are the equipment that it takes.",
		event: "satchel.item.crafted",
		parse: func(o intake.Object) commands.Craft {
			c := commands.Craft{RecipeID: o.ID("recipeId"), Count: o.AmountOr("count", 1)}
			if ids := o.Since(format.Two).OptionalInstances("instances"); len(ids) > 0 {
				c.Instances = &ids
			}
			return c
		},
		loads: func(f *forecast, c commands.Craft) {
			f.instances(namedIn(c)...)
			if recipe := f.catalog.Recipes[c.RecipeID]; recipe != nil {
				f.requirement(recipe.Requires)
			}
		},
		rule: (*draft).craft,
	})
}

func namedIn(c commands.Craft) []string {
	if c.Instances == nil {
		return nil
	}
	return *c.Instances
}

func (d *draft) craft(c commands.Craft) error {
	recipe := d.Catalog.Recipes[c.RecipeID]
	if recipe == nil {
		return undefined("recipe", c.RecipeID)
	}
	if err := d.meetTerms(c.RecipeID, "crafts of this recipe", recipe.Requires, recipeQuotas(c.RecipeID, recipe), c.Count); err != nil {
		return err
	}
	take, err := times(recipe.Takes, c.Count)
	if err != nil {
		return err
	}
	give, err := times(recipe.Gives, c.Count)
	if err != nil {
		return err
	}
	if take, err = d.withInstances(take, namedIn(c)); err != nil {
		return err
	}
	return d.exchange(take, "sink:craft", give, "source:craft")
}

// withInstances replaces a cost's equipment with instances, which must be exactly that equipment.
func (d *draft) withInstances(cost commands.Goods, ids []string) (commands.Goods, error) {
	named := commands.Goods{Currencies: cost.Currencies, Instances: ids}
	var due, got map[string]int64
	for _, item := range cost.Items {
		if isEquipment(d.Catalog, item.TemplateID) {
			set(&due, item.TemplateID, sum(due[item.TemplateID], item.Quantity))
		} else {
			named.Items = append(named.Items, item)
		}
	}
	instances, err := d.instances(ids)
	if err != nil {
		return named, err
	}
	for _, instance := range instances {
		template := instance.TemplateID
		if set(&got, template, got[template]+1); got[template] > due[template] {
			details := events.Details{ID: instance.InstanceID, Asset: itemAsset(template), Limit: new(due[template])}
			return named, reject(events.NotAllowed, details, "instance %q is not needed: this takes %d of item %q", instance.InstanceID, due[template], template)
		}
	}
	for _, item := range cost.Items {
		if template := item.TemplateID; got[template] < due[template] {
			details := events.Details{Asset: itemAsset(template), Required: new(due[template]), Available: new(got[template])}
			return named, reject(events.InsufficientItems, details, "this takes %d of item %q, and instances names %d", due[template], template, got[template])
		}
	}
	return named, nil
}
