package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
)

type switchCommand struct {
	Off  switchOff  `cmd:"" help:"Refuse a command, an offer, a loot table or the transfers of an asset."`
	On   switchOn   `cmd:"" help:"Allow it again."`
	List switchList `cmd:"" help:"List what is switched off."`
}

// SwitchFlags name switches. An id may hold a comma, so several take a flag each.
type SwitchFlags struct {
	Command    []string `sep:"none" placeholder:"TYPE" help:"A type of command, such as market.buy."`
	Offer      []string `sep:"none" placeholder:"ID" help:"An offer."`
	Loot       []string `sep:"none" placeholder:"ID" help:"A loot table, with all that may open it."`
	Asset      []string `sep:"none" placeholder:"ID" help:"The transfers of a currency or item, such as gold or item:3001."`
	StaffFlags `embed:""`
}

type switchOff struct {
	SwitchFlags `embed:""`
	Force       bool `help:"Accept an id that the catalog in use lacks, such as an offer of a scheduled one."`
}

func (c switchOff) Run(ctx context.Context, env *service.Env) error {
	return c.set(ctx, env, "switch off", commands.AdminSwitch{Off: true, Force: c.Force})
}

type switchOn struct {
	SwitchFlags `embed:""`
}

func (c switchOn) Run(ctx context.Context, env *service.Env) error {
	return c.set(ctx, env, "switch on", commands.AdminSwitch{})
}

func (f SwitchFlags) set(ctx context.Context, env *service.Env, name string, setting commands.AdminSwitch) error {
	named := map[commands.SwitchKind][]string{
		commands.SwitchCommand: f.Command, commands.SwitchOffer: f.Offer, commands.SwitchLoot: f.Loot, commands.SwitchAsset: f.Asset,
	}
	var switches []commands.AdminSwitch
	for _, setting.Kind = range rules.SwitchKinds {
		for _, setting.ID = range named[setting.Kind] {
			switches = append(switches, setting)
		}
	}
	if len(switches) == 0 {
		return errors.New("say what to switch, with --command, --offer, --loot or --asset")
	}
	err := f.act(ctx, env, name, func(sender liveops.Sender, action liveops.Action) error {
		return liveops.Switch(ctx, env.State(), sender, action, switches...)
	})
	if err != nil {
		return err
	}
	return switchList{}.Run(ctx, env)
}

type switchList struct {
	JSON bool `name:"json" help:"Print a JSON array."`
}

func (c switchList) Run(ctx context.Context, env *service.Env) error {
	db := env.State()
	if err := liveops.RequireFormat(ctx, db, "a switch"); err != nil {
		return err
	}
	controls, err := store.ReadControls(ctx, db)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printIndented(append([]state.Switch{}, controls.Off...))
	case len(controls.Off) == 0:
		fmt.Println("Nothing is switched off.")
		return nil
	}
	table := newTable()
	fmt.Fprintln(table, "OFF\tID\tSINCE\tACTOR\tREASON")
	for _, s := range controls.Off {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", s.Kind, s.ID, s.Since.UTC().Format(time.RFC3339), s.Actor, s.Reason)
	}
	return table.Flush()
}
