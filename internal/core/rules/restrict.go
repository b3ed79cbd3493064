package rules

import (
	"cmp"
	"time"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.PlayerRestrict]{
		about: "Stops all of the player's commands, or their transfers, or lifts that.",
		event: "satchel.player.restricted",
		since: format.Two,
		staff: true,
		parse: func(o intake.Object) commands.PlayerRestrict {
			c := commands.PlayerRestrict{
				Scope: intake.OneOf(o, "scope", commands.ScopeAll, commands.ScopeTransfers, commands.ScopeNone), Until: o.OptionalTime("until"),
			}
			if c.Scope == commands.ScopeNone && !c.Until.IsZero() {
				o.Refuse("until", "cannot be given with the scope none")
			}
			return c
		},
		loads: func(f *forecast, _ commands.PlayerRestrict) {
			f.want(state.KindStanding, f.playerID)
			f.broadcasts()
		},
		rule: (*draft).playerRestrict,
	})
}

func (d *draft) playerRestrict(c commands.PlayerRestrict) error {
	old, next := d.restriction(), state.Restriction{Scope: c.Scope, Since: d.Now}
	if old != nil {
		next.Since = old.Since
	}
	switch until := c.Until.Truncate(time.Millisecond); {
	case old.IsClosed():
		return restricted(d.request.PlayerID, old)
	case c.Scope == commands.ScopeNone && !old.InForce(d.Now):
		return nil
	case c.Scope == commands.ScopeNone:
		next.Scope, next.Until = old.Scope, new(d.Now)
	case c.Until.IsZero():
	case !until.After(d.Now):
		return reject(events.NotAllowed, events.Details{Field: "payload.until"}, "%s has passed", until.Format(time.RFC3339))
	default:
		next.Until = &until
	}
	// Since reaches back to the first restriction, and must not revive a broadcast that expired after that one.
	if err := d.markBroadcasts(""); err != nil {
		return err
	}
	return d.setRestriction(&next)
}

func (d *draft) restriction() *state.Restriction {
	return cmp.Or(d.effects.Restriction, d.player.Profile().Restriction)
}

func (d *draft) setRestriction(r *state.Restriction) error {
	found, err := d.lookup(state.KindStanding, d.request.PlayerID)
	if err != nil {
		return err
	}
	standing, _ := found.(*state.Standing)
	standing = edit(d, cmp.Or(standing, &state.Standing{ID: d.request.PlayerID}))
	d.effects.Restriction, standing.Restriction, standing.ExpiresAt = r, r, nil
	if r.Closing {
		standing.ExpiresAt = new(d.Now)
	}
	return nil
}

// restrictionOf returns any player's, in force or not.
func (d *draft) restrictionOf(playerID string) (*state.Restriction, error) {
	if playerID == d.request.PlayerID || d.Format < format.Two {
		return d.restriction(), nil
	}
	found, err := d.lookup(state.KindStanding, playerID)
	if standing, ok := found.(*state.Standing); ok {
		return standing.Restriction, nil
	}
	return nil, err
}

func restricted(playerID string, r *state.Restriction) error {
	details, what := events.Details{ID: playerID, ReadyAt: r.Until}, "is restricted"
	switch {
	case r.Closed:
		what = "has closed their account"
	case r.Scope == commands.ScopeTransfers:
		what = "is restricted from transfers"
	}
	return reject(events.Restricted, details, "player %q %s", playerID, what)
}

// checkRestriction refuses a step that the player's own restriction stops.
func (d *draft) checkRestriction(payload commands.Payload) error {
	r := d.restriction()
	if !r.InForce(d.Now) || definitionOf(payload).Staff {
		return nil
	}
	stopped := r.Scope == commands.ScopeAll
	switch payload.(type) {
	case commands.Batch, intake.Expire:
		stopped = false
	case commands.MailGrant:
		stopped = r.Closed
	case commands.MailSend, commands.TradeOffer, commands.TradeAccept, commands.MarketList, commands.MarketBuy, commands.MarketBid,
		commands.GuildDeposit, commands.GuildWithdraw:
		stopped = true
	}
	if stopped {
		return restricted(d.request.PlayerID, r)
	}
	return nil
}

// checkUnrestricted refuses to take what another player offers while they are restricted.
func (d *draft) checkUnrestricted(playerID string) error {
	r, err := d.restrictionOf(playerID)
	if r.InForce(d.Now) {
		return restricted(playerID, r)
	}
	return err
}

// checkUnclosed refuses to address another player whose account has ended.
func (d *draft) checkUnclosed(playerID string) error {
	r, err := d.restrictionOf(playerID)
	if r.IsClosed() {
		return restricted(playerID, r)
	}
	return err
}

// claimable is live, or true of the player's own mail whose deadline the sweeper is about to lift.
func (d *draft) claimable(mail *state.Escrow) bool {
	return d.live(mail) || mail.Status == state.Open && d.restriction().Spares(mail.CreatedAt, *mail.ExpiresAt)
}

// withheld is true of another player's mail while the player may take no transfers.
func (d *draft) withheld(mail *state.Mail) bool {
	return mail.From != "" && d.restriction().InForce(d.Now)
}

// standings asks for those of other players.
func (f *forecast) standings(playerIDs ...string) {
	for _, id := range playerIDs {
		if id != "" && id != f.playerID {
			f.want(state.KindStanding, id)
		}
	}
}
