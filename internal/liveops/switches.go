package liveops

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Switch sets all the switches or none. It sends them whatever the database shows, since a command
// that is still in the log may say otherwise. An asset's id may be given without its kind.
func Switch(ctx context.Context, db CatalogStore, sender Sender, action Action, switches ...commands.AdminSwitch) error {
	if err := RequireFormat(ctx, db, "a switch"); err != nil {
		return err
	}
	var batch commands.Batch
	for _, s := range switches {
		if s.Kind == commands.SwitchAsset {
			var err error
			if s.ID, err = assetNamed(ctx, db, s.ID); err != nil {
				return err
			}
		}
		batch.Commands = append(batch.Commands, s)
	}
	var payload commands.Payload = batch
	if len(batch.Commands) == 1 {
		payload = batch.Commands[0]
	}
	err := action.control(ctx, sender, payload)
	if errors.Is(err, events.UnknownDefinition) {
		err = fmt.Errorf("no switch was changed: %w", err)
	}
	return err
}

func assetNamed(ctx context.Context, db CatalogStore, name string) (string, error) {
	currency, item := "currency:"+name, "item:"+name
	if strings.HasPrefix(name, "currency:") || strings.HasPrefix(name, "item:") {
		return name, nil
	}
	inUse, err := ReadInUse(ctx, db, new(catalog.Catalog))
	if err != nil {
		return "", err
	}
	isCurrency := inUse.Catalog.Currencies[name] != nil || inUse.Catalog.Pools[name] != nil || inUse.Controls.IsOff(commands.SwitchAsset, currency)
	switch isItem := inUse.Catalog.Items[name] != nil || inUse.Controls.IsOff(commands.SwitchAsset, item); {
	case isCurrency && isItem:
		return "", fmt.Errorf("%q is both a currency and an item: say %q or %q", name, currency, item)
	case isCurrency:
		return currency, nil
	case isItem:
		return item, nil
	}
	return "", fmt.Errorf("the catalog has no currency or item %q; name a removed one as %q or %q", name, currency, item)
}

// control sends a command that changes the controls, and returns once every lane would heed it.
func (a Action) control(ctx context.Context, sender Sender, payload commands.Payload) error {
	if _, err := a.Send(ctx, sender, commands.NamespacePlayerID, payload); err != nil {
		return err
	}
	_ = clock.System{}.Sleep(ctx, store.ControlsMaxAge) // the command has applied either way
	return nil
}
