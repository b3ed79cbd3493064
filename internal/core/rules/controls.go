package rules

import (
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// forNamespace reports whether the request is addressed to the namespace, and so to no player.
func (d *draft) forNamespace() bool {
	return d.request.PlayerID == commands.NamespacePlayerID && d.Format >= format.Two
}

// checkAddress keeps the namespace's commands in one order, and goods away from its id.
func (d *draft) checkAddress(definition *Definition) error {
	switch {
	case definition.Global == d.forNamespace() || definition.Type == "system.expire":
		return nil
	case definition.Global:
		return reject(events.NotAllowed, events.Details{}, "%s is for the whole namespace: send it with playerId %q", definition.Type, commands.NamespacePlayerID)
	}
	return refuse(events.NotAllowed, commands.NamespacePlayerID, "%q is no player, and takes only commands for the whole namespace")
}

func (f *forecast) controls() { f.want(state.KindControls, state.ControlsKey.ID) }

// editControls returns the next image of the controls as they are stored. Setting.Controls may be older.
func (d *draft) editControls() (*state.Controls, error) {
	document, err := d.lookup(state.KindControls, state.ControlsKey.ID)
	if err != nil {
		return nil, err
	}
	controls, exists := document.(*state.Controls)
	if !exists {
		controls = new(state.Controls)
	}
	return edit(d, controls), nil
}

// without copies a list but for one entry. An empty one is nil, as decoding its event would make it.
func without[T any](list []T, i int) []T { return append(append([]T(nil), list[:i]...), list[i+1:]...) }
