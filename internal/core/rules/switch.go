package rules

import (
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.AdminSwitch]{
		about: "Switches a command, an offer, a loot table or the transfers of an asset off, or on again.",
		event: "satchel.switch.set",
		since: format.Two, staff: true, global: true,
		parse: func(o intake.Object) commands.AdminSwitch {
			return commands.AdminSwitch{
				Kind: intake.OneOf(o, "kind", SwitchKinds...), ID: o.SwitchID("id"), Off: o.Flag("off"), Force: o.OptionalFlag("force"),
			}
		},
		loads: func(f *forecast, _ commands.AdminSwitch) { f.controls() },
		rule:  (*draft).setSwitch,
	})
}

// SwitchKinds lists every kind of switch.
var SwitchKinds = []commands.SwitchKind{commands.SwitchCommand, commands.SwitchOffer, commands.SwitchLoot, commands.SwitchAsset}

// maxSwitches keeps the controls within one event, whatever their ids and labels.
const maxSwitches = 250

func (d *draft) setSwitch(c commands.AdminSwitch) error {
	controls, err := d.editControls()
	if err != nil {
		return err
	}
	i, isOff := controls.FindSwitch(c.Kind, c.ID)
	if isOff {
		if !c.Off {
			controls.Off = without(controls.Off, i)
		}
		return nil
	}
	if err := d.checkSwitchable(c); err != nil || !c.Off {
		return err
	}
	if len(controls.Off) >= maxSwitches {
		return overLimit("", "switches that are off", maxSwitches+1, maxSwitches)
	}
	off := state.Switch{Kind: c.Kind, ID: c.ID, Since: d.Now, Actor: d.request.Actor, Reason: d.request.Reason}
	controls.Off = slices.Insert(slices.Clone(controls.Off), i, off)
	return nil
}

// checkSwitchable catches a mistyped id, which would leave an exploit open while staff think it shut.
func (d *draft) checkSwitchable(c commands.AdminSwitch) error {
	what, id, known := string(c.Kind), c.ID, false
	switch c.Kind {
	case commands.SwitchCommand:
		switch definition := definitions[id]; {
		case definition == nil:
			return refuse(events.UnknownDefinition, id, "there is no command %q")
		case definition.Unstoppable():
			return refuse(events.NotAllowed, id, "%s cannot be switched off: expiry and staff's commands go on")
		}
		return nil
	case commands.SwitchOffer:
		known = d.Catalog.Offers[id] != nil
	case commands.SwitchLoot:
		what, known = "loot table", d.Catalog.Loot[id] != nil
	case commands.SwitchAsset:
		switch what, id, _ = strings.Cut(id, ":"); {
		case what == "currency" && d.Catalog.Pools[id] != nil:
			return refuse(events.NotAllowed, id, "nobody holds %q: switch off the currencies that it spends from")
		case what == "currency":
			_, known = d.Catalog.BoundCurrency(id)
		case what == "item":
			_, known = d.Catalog.BoundItem(id)
		default:
			return refuse(events.UnknownDefinition, c.ID, "there is no asset %q: one is named as in currency:gold or item:3001")
		}
	}
	if known || c.Force && intake.CheckID(id) == nil {
		return nil
	}
	return undefined(what, id)
}

// Unstoppable reports whether no switch can stop the command.
func (definition *Definition) Unstoppable() bool {
	return definition.Staff || definition.Type == intake.Expire{}.CommandType()
}
