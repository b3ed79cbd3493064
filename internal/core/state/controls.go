package state

// KindControls is the kind of Controls.
const KindControls Kind = "controls"

// ControlsKey names a namespace's one Controls.
var ControlsKey = Key{KindControls, "namespace"}

// Controls is what staff have set for the whole namespace. Each lane keeps a copy and each event
// that changes it carries it whole, so every list in it has a limit. The zero value sets nothing.
type Controls struct {
	Stamp `bson:",inline"`
}

// Key implements Document.
func (*Controls) Key() Key { return ControlsKey }
