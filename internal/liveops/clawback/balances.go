package clawback

import (
	"context"
	"errors"
	"slices"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
)

const playersPerRead = 500

// openingBalances works back from what players and vaults hold now to what they held before the script,
// which spares reading the history before it.
func (s *survey) openingBalances(ctx context.Context, h *history) (map[holding]int64, error) {
	balances := s.changes
	for held, change := range balances {
		balances[held] = -change
	}
	credit := func(account name, asset string, amount int64) {
		if held := (holding{account, s.known[asset]}); held.asset != 0 {
			if _, moved := balances[held]; moved {
				balances[held] += amount
			}
		}
	}
	for account, goods := range s.vaults {
		for asset, amount := range assetsOf(goods) {
			credit(account, asset, amount)
		}
	}
	var players []string
	for account := range s.reached {
		if s.is(account, playerKind) {
			players = append(players, idOf(s.texts[account]))
		}
	}
	// ahead has the version that was read of each player who has acted since the script's end.
	ahead := map[string]int64{}
	for ids := range slices.Chunk(players, playersPerRead) {
		found, err := store.Inspect(ctx, s.db, store.Tx.Players, ids)
		if err != nil {
			return nil, err
		}
		for _, owned := range found {
			account := s.player(owned.Profile.PlayerID)
			if owned.Profile.Version > s.reached[account] {
				ahead[owned.Profile.PlayerID] = owned.Profile.Version
			}
			if owned.Profile.Restriction.IsClosed() {
				s.closed[owned.Profile.PlayerID] = true
			}
			for id, amount := range owned.Profile.Currencies {
				credit(account, "currency:"+id, amount)
			}
			for _, chunk := range owned.Chunks {
				for _, slot := range chunk.Slots {
					credit(account, "item:"+slot.TemplateID, slot.Quantity)
				}
			}
		}
	}
	return balances, catchUp(ctx, s.db, h, ahead, func(e *state.Event) {
		self := playerKind + ":" + e.Subject
		for _, p := range e.Data.Postings {
			if p.From == self {
				credit(s.of(self), p.Asset, p.Amount)
			} else if p.To == self {
				credit(s.of(self), p.Asset, -p.Amount)
			}
		}
	})
}

// catchUp reads on, and visits the events that brought each player to a version.
func catchUp(ctx context.Context, db Database, h *history, versions map[string]int64, visit func(*state.Event)) error {
	// A transaction may see a commit a moment before other reads do.
	for tries := 0; len(versions) > 0; tries++ {
		if tries == 100 {
			return errors.New("the state of some players is ahead of the ledger: plan again, or run satchel verify")
		}
		partitions, err := db.Partitions(ctx)
		if err != nil {
			return err
		}
		for _, p := range partitions {
			h.ends[p.Number] = p.Position
		}
		err = h.each(ctx, func(e *state.Event) error {
			if version, wanted := versions[e.Subject]; wanted {
				if visit(e); e.Data.Version >= version {
					delete(versions, e.Subject)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
