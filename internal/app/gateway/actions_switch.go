package gateway

import (
	"context"
	"fmt"

	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
)

type switchList struct {
	Items    []state.Switch `json:"items" doc:"What is switched off."`
	Commands []string       `json:"commands" doc:"The types of command that can be."`
}

func (g *gateway) addSwitchActions() {
	get(g, "/v1/switches", "listSwitches", "What staff have switched off", g.listSwitches)
	addAction(g, desk.Action[commands.AdminSwitch]{
		Name: "switch", About: "Switch something off, or on again", Roles: gameRoles, Idempotent: true,
		Preview: g.previewSwitch,
		Run: func(ctx context.Context, order desk.Order, in commands.AdminSwitch) (desk.Effect, error) {
			if err := liveops.Switch(ctx, g.db, order.Sender, order.Action, in); err != nil {
				return desk.Effect{}, err
			}
			return desk.Effect{Summary: fmt.Sprintf("Switched %s: %s.", position(in), switched(in))}, nil
		},
	})
}

func (g *gateway) listSwitches(ctx context.Context, _ *struct{}) (switchList, error) {
	controls, err := store.ReadControls(ctx, g.db)
	list := switchList{Items: controls.Off}
	for _, definition := range rules.Definitions() {
		if !definition.Unstoppable() {
			list.Commands = append(list.Commands, definition.Type)
		}
	}
	return list, err
}

func position(s commands.AdminSwitch) string {
	if s.Off {
		return "off"
	}
	return "on"
}

func switched(s commands.AdminSwitch) string {
	return map[commands.SwitchKind]string{
		commands.SwitchCommand: "the command", commands.SwitchOffer: "the offer", commands.SwitchLoot: "the loot table", commands.SwitchAsset: "transfers of",
	}[s.Kind] + " " + s.ID
}

var stoppedBy = map[commands.SwitchKind]string{
	commands.SwitchCommand: "Every such command is rejected, inside a batch too.",
	commands.SwitchOffer:   "Nobody can buy it.",
	commands.SwitchLoot:    "Any roll, purchase or use that could open it is rejected.",
	commands.SwitchAsset:   "Nobody can mail, trade, list, buy, bid, deposit or withdraw it. Its holders can still spend it.",
}

func (g *gateway) previewSwitch(ctx context.Context, by liveops.Action, in commands.AdminSwitch) (desk.Effect, error) {
	if err := g.rehearseGlobal(ctx, by, in); err != nil {
		return desk.Effect{}, err
	}
	effect := desk.Effect{Summary: fmt.Sprintf("Switch %s %s.", position(in), switched(in))}
	controls, err := store.ReadControls(ctx, g.db)
	switch {
	case controls.IsOff(in.Kind, in.ID) == in.Off:
		effect.Warnings = []string{fmt.Sprintf("It is %s already.", position(in))}
	case in.Off:
		effect.Warnings = []string{stoppedBy[in.Kind] + " Refunds, expiry and staff's commands go on."}
	default:
		i, _ := controls.FindSwitch(in.Kind, in.ID)
		off := controls.Off[i]
		effect.Warnings = []string{fmt.Sprintf("%s switched it off on %s, for this reason: %s", off.Actor, inUTC(off.Since), off.Reason)}
	}
	return effect, err
}
