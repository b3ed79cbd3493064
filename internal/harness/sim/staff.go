package sim

import (
	"fmt"

	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// inventStaff returns what staff might do in the middle of a theme's race.
func (s *simulation) inventStaff(player string, theme int, goods commands.Goods) commands.Command {
	c := &s.clients
	// The request may be another player's, or still on its way.
	request := fmt.Sprint("r", c.sent)
	if moved := c.moved[player]; moved != nil && !s.oneIn(4) {
		request = pick(s, moved[max(0, len(moved)-2):])
	}
	shortfall := pick(s, []commands.Shortfall{commands.ShortfallReject, commands.ShortfallForgive, commands.ShortfallDebt, commands.ShortfallDebt})
	choices := []commands.Payload{
		commands.AdminReverse{RequestID: request, Shortfall: shortfall},
		commands.AdminRevoke{Goods: pick(s, []commands.Goods{goods, gold(300)}), Shortfall: shortfall},
	}
	seize := commands.AdminSeize{Goods: goods, Shortfall: commands.ShortfallForgive}
	switch theme {
	case 1:
		seize.MailID = latest(c.mail)
	case 2, 3:
		seize.OrderID = latest(c.orders)
	case 4:
		seize.TradeID = latest(c.trades)
	default:
		seize.GuildID = guildID
	}
	if choices = append(choices, seize); seize.GuildID == "" {
		choices = append(choices, commands.AdminClose{MailID: seize.MailID, TradeID: seize.TradeID, OrderID: seize.OrderID})
	}
	return commands.Command{PlayerID: player, Payload: pick(s, choices), Actor: "gm", Reason: "ticket"}
}

// checkTakingBack holds a command to one reversal, and a debtor to holding nothing that they owe.
func (m *model) checkTakingBack(event *events.Event) {
	for _, step := range event.Data.Steps {
		if step.RequestID == "" {
			continue
		}
		original := m.requests[request{event.Subject, step.RequestID}]
		if original == nil || original.event == nil || original.event.Status != events.Applied || original.reversed {
			m.failf("once", "request %q of %s was reversed, and had nothing to undo", step.RequestID, event.Subject)
			continue
		}
		original.reversed = true
		for _, key := range original.counted {
			m.bought[key.purchase] -= key.count
		}
	}
	debtor := "player:" + event.Subject
	for _, posting := range event.Data.Postings {
		if posting.From == events.SourceDebt {
			m.owed.add(debtor, posting.Asset, posting.Amount)
		}
		if posting.To == events.SinkDebt {
			m.owed.add(debtor, posting.Asset, -posting.Amount)
		}
	}
	for _, posting := range event.Data.Postings {
		if key := (holding{debtor, posting.Asset}); m.owed[key] < 0 || m.owed[key] > 0 && m.books[key] > 0 {
			m.failf("conserved", "%s owes %d %s, and holds %d", event.Subject, m.owed[key], posting.Asset, m.books[key])
		}
	}
}
