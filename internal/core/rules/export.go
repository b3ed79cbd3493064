package rules

import (
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/pkg/commands"
)

func init() {
	define(command[commands.AdminExport]{
		about:  "Records that staff took a copy of a player's data. It changes nothing.",
		event:  "satchel.player.exported",
		since:  format.Two,
		staff:  true,
		global: true,
		parse:  func(o intake.Object) commands.AdminExport { return commands.AdminExport{PlayerID: o.ID("playerId")} },
		rule:   func(*draft, commands.AdminExport) error { return nil },
	})
}
