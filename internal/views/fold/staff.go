package fold

import (
	"strings"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// staffLog is the history that also gets a copy of all that staff do to players.
const staffLog = commands.NamespacePlayerID

// isStaffs goes by labels too: staff's tools always give both, and a service token's actor says that it is one.
func isStaffs(e *events.Event) bool {
	d := &e.Data
	if d.Actor != "" && d.Reason != "" && !strings.HasPrefix(d.Actor, intake.ServicePrefix) {
		return true
	}
	staffOnly := intake.ForStaff(d.Command)
	for _, step := range d.Steps {
		staffOnly = staffOnly || intake.ForStaff(step.Command)
	}
	return staffOnly
}
