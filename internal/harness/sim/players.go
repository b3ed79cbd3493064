package sim

import (
	"time"

	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// inventForPlayers returns what staff do to players, and the claims that race with it. A broadcast
// gives an amount of its own, by which the model knows it.
func (s *simulation) inventForPlayers(player string) commands.Command {
	command := commands.Command{PlayerID: player, Actor: "gm", Reason: "sim", MustExist: s.oneIn(2)}
	switch s.rng.IntN(8) {
	case 0, 1:
		command.PlayerID, command.MustExist = commands.NamespacePlayerID, false
		command.Payload = commands.AdminBroadcast{Goods: gold(int64(s.clients.sent)), ExpiresInSeconds: pick(s, []int64{0, 1})}
	case 2:
		command.PlayerID, command.MustExist = commands.NamespacePlayerID, false
		command.Payload = commands.AdminWithdraw{BroadcastID: latest(s.clients.mail)}
	case 3:
		command.Payload = commands.PlayerClose{}
	case 4, 5:
		command.Payload = commands.PlayerRestrict{Scope: pick(s, []commands.Scope{commands.ScopeAll, commands.ScopeTransfers}), Until: s.now.Add(2 * time.Second)}
	default:
		command.Payload = commands.MailClaim{}
	}
	return command
}

// checkPlayers holds an applied event to the promises about broadcasts and closed accounts.
func (m *model) checkPlayers(event *events.Event) {
	account := "player:" + event.Subject
	for _, posting := range event.Data.Postings {
		if posting.From == "source:broadcast" {
			claim := broadcastClaim{event.Subject, posting.Amount}
			if m.claimed[claim] {
				m.failf("once", "%s claimed the broadcast of %d twice", event.Subject, posting.Amount)
			}
			m.claimed[claim] = true
		}
	}
	m.closed[account] = m.closed[account] || event.Type == events.TypePlayerClosed
	for held := range m.books {
		if m.closed[held.account] {
			m.failf("conserved", "%s is closed and holds %s", held.account, held.asset)
		}
	}
}

type broadcastClaim struct {
	player string
	amount int64
}
